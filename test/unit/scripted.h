/* A transport that does nothing by itself: it records the core's calls, and a test answers. */
#ifndef REDAPL_UNIT_SCRIPTED_H
#define REDAPL_UNIT_SCRIPTED_H

#include "dapl/transport.h"

enum {
	SCRIPT_LENGTH = 64
};

struct script {
	struct lock *lock;
	struct device *device;
	struct ep *ep;	 /* of the newest link */
	struct evd *evd; /* of the newest CQ */
	struct srq *srq;
	struct work *requests[SCRIPT_LENGTH], *receives[SCRIPT_LENGTH];
	bool signalled[SCRIPT_LENGTH];
	int request_count, receive_count, open_links;
	struct work *unpolled; /* has succeeded, and is reported by the next drain */
	bool peer_reached;
	DAT_RETURN post_result;
};

extern struct script script;

/* Makes the adapter that the fixture opens a scripted one. */
void use_scripted_adapter(void);

/* Makes calls as a transport would, under the device's lock. */
#define AS_DEVICE(...) (lock_acquire(script.lock), __VA_ARGS__, lock_release(script.lock))

#endif
