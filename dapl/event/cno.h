/* Consumer notification objects: one place to wait for any of several EVDs. */
#ifndef REDAPL_EVENT_CNO_H
#define REDAPL_EVENT_CNO_H

#include "dapl/event/agent.h"
#include "dapl/event/evd.h"

struct cno {
	struct object object; /* its users are the attached EVDs */
	struct list ready;    /* EVDs with events, in the order of their turns */
	struct list waiters;
	int fd;			       /* readable while any EVD is ready, or -1 */
	DAT_OS_WAIT_PROXY_AGENT agent; /* until it is triggered */
	struct agent_call call;
};

static inline struct evd *cno_first_ready(const struct cno *cno)
{
	return list_empty(&cno->ready) ? NULL : container_of(cno->ready.next, struct evd, ready);
}

void cno_destroy(struct object *object);
/* The two are in one group already. */
void cno_attach(struct cno *cno, struct evd *evd);
void cno_detach(struct evd *evd);
/* The same as @evd is freed, which an agent may hear of. */
void cno_lose_evd(struct evd *evd);

#endif
