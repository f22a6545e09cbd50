/* Consumer notification objects: one place to wait for any of several EVDs. */
#ifndef REDAPL_CNO_H
#define REDAPL_CNO_H

#include "dapl/evd.h"

struct cno {
	struct object object; /* its users are the attached EVDs */
	struct list ready;    /* EVDs with events, in the order of their turns */
	struct list sleepers;
	int fd; /* readable while any EVD is ready, or -1 */
	DAT_OS_WAIT_PROXY_AGENT agent;
	struct list agent_calls;
	bool deserted; /* its last EVD has left, and the agent has yet to hear */
	struct timer agent_timer;
};

void cno_destroy(struct object *object);
void cno_attach(struct cno *cno, struct evd *evd);
void cno_detach(struct evd *evd);

/* @evd has a new event for its CNO, or no longer has any. */
void cno_announce(struct evd *evd);
void cno_retract(struct evd *evd);

/* Before an abrupt close, without the lock: each agent is called a last time, with no EVD. */
void cno_dismiss_agents(DAT_IA_HANDLE ia_handle);

DAT_RETURN cno_create(DAT_IA_HANDLE handle, DAT_OS_WAIT_PROXY_AGENT agent, DAT_CNO_HANDLE *result);
DAT_RETURN cno_fd_create(DAT_IA_HANDLE handle, DAT_FD *fd, DAT_CNO_HANDLE *result);
DAT_RETURN cno_modify_agent(DAT_CNO_HANDLE handle, DAT_OS_WAIT_PROXY_AGENT agent);
DAT_RETURN cno_query(DAT_CNO_HANDLE handle, DAT_CNO_PARAM_MASK mask, DAT_CNO_PARAM *param);
DAT_RETURN cno_wait(DAT_CNO_HANDLE handle, DAT_TIMEOUT timeout, DAT_EVD_HANDLE *evd);
DAT_RETURN cno_trigger(DAT_CNO_HANDLE handle, DAT_EVD_HANDLE *evd);
DAT_RETURN cno_free(DAT_CNO_HANDLE handle);

#endif
