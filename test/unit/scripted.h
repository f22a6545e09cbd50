/* A transport that does nothing by itself: it records the core's calls, and a test answers. */
#ifndef REDAPL_UNIT_SCRIPTED_H
#define REDAPL_UNIT_SCRIPTED_H

#include "dapl/transport.h"

enum {
	SCRIPT_LENGTH = 64
};

struct script {
	struct control *control;
	struct device *device;
	struct ep *ep;	 /* of the newest QP */
	struct evd *evd; /* of the newest CQ */
	struct srq *srq;
	struct wqe *requests[SCRIPT_LENGTH], *receives[SCRIPT_LENGTH];
	bool signalled[SCRIPT_LENGTH];
	int request_count, receive_count, open_qps;
	struct wqe *unpolled; /* has succeeded, and is reported by the next drain */
	bool peer_reached;
	DAT_RETURN post_result;
};

extern struct script script;

/* Makes the adapter that the fixture opens a scripted one. */
void use_scripted_adapter(void);

/* Makes calls as a transport would, under the control lock. */
#define AS_DEVICE(...)                                                                             \
	(control_lock(script.control, LOCK_NORMAL),                                                \
	 script.evd ? group_enter(core_group_of(script.evd)) : (void)0, __VA_ARGS__,               \
	 control_unlock(script.control))

#endif
