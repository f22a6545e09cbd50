/* The epoll set of an adapter's connected sockets. Whoever has the lease, or else the loop, runs
 * it. */
#ifndef REDAPL_TCP_ENGINE_H
#define REDAPL_TCP_ENGINE_H

#include "dapl/transport.h"

struct engine {
	struct watch watch;
	struct transport_link *hot;	  /* the last to have had input */
	unsigned hot_turns;		  /* polls that may still go to it alone */
	unsigned calm;			  /* looks at the set since another link needed one */
	struct transport_link *withdrawn; /* the hot link, while it is out of the set */
	unsigned polls;			  /* since anyone last had to rely on the set */
	struct timer spin_timer;
	uint64_t spin_until;
};

DAT_RETURN engine_open(struct transport *transport);
void engine_close(struct transport *transport);

/* False if the link has ended instead. */
bool engine_add(struct transport_link *link);
void engine_remove(struct transport_link *link);
/* Follows any change in what the link waits for. */
void engine_update(struct transport_link *link);

/* Serves the sockets that are ready. False if none was. */
bool engine_run(struct transport *transport);
/* The same for a sleeper that the set has woken: mostly it just reads the hot socket. */
void engine_run_woken(struct transport *transport);
/* The same for a poller, which will soon be back: mostly it just looks at the hot socket. */
void engine_poll_in_set(struct transport *transport);
/*
 * For a poller that has the engine to itself. In time the hot socket leaves the set, which spares
 * each packet epoll's callback. engine_restore() must then precede any wait on the set.
 */
void engine_poll(struct transport *transport);
void engine_restore(struct transport *transport);

#endif
