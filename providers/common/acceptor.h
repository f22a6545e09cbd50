/* A listening TCP socket on the progress thread. */
#ifndef REDAPL_COMMON_ACCEPTOR_H
#define REDAPL_COMMON_ACCEPTOR_H

#include "dapl/os/loop.h"
#include "dat/common/address.h"

/* Zeroed, with the first three set, it is ready to open. */
struct acceptor {
	struct loop *loop;
	/* While it is, clients wait in the kernel's backlog. May be NULL. */
	bool (*is_full)(const struct acceptor *acceptor);
	void (*accepted)(struct acceptor *acceptor, int fd, const union address *peer);
	struct watch watch;
	struct timer pause;
	bool starved; /* and the log has said so */
};

/* With a *@port of 0, chooses one. */
DAT_RETURN acceptor_open(struct acceptor *acceptor, union address address, uint16_t *port);
void acceptor_close(struct acceptor *acceptor);

#endif
