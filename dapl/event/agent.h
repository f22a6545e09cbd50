/* Calling CNO agents. Each IA that has any calls them in turn, on a thread that does nothing else.
 */
#ifndef REDAPL_EVENT_AGENT_H
#define REDAPL_EVENT_AGENT_H

#include "dapl/object/object.h"

struct cno;

/* A CNO's call that has yet to begin. */
struct agent_call {
	struct list siblings;
	DAT_OS_WAIT_PROXY_AGENT agent;
	struct evd *evd;
	bool queued;
	bool triggered_again; /* with an agent that was set meanwhile */
};

/* Setting none also drops a call that has not begun. */
DAT_RETURN agent_set(struct cno *cno, DAT_OS_WAIT_PROXY_AGENT agent);
/* Uses up the CNO's agent, if it has one. @evd may be NULL. */
void agent_trigger(struct cno *cno, struct evd *evd);
/* @evd has left the CNO, so no call may name it. */
void agent_forget_evd(struct cno *cno, const struct evd *evd);

/*
 * Both release the control lock, so they come last. The first waits only if a call has been queued
 * since the thread's count was @queued_before. The second follows the freeing of @ia.
 */
void agents_await(struct ia *ia, unsigned queued_before);
void agents_stop(struct ia *ia);

#endif
