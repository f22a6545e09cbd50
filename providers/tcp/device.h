/* An open adapter: what its connections share. */
#ifndef REDAPL_TCP_DEVICE_H
#define REDAPL_TCP_DEVICE_H

#include "dapl/list.h"
#include "providers/tcp/batch.h"
#include "providers/tcp/engine.h"
#include "providers/tcp/input.h"
#include "providers/tcp/interface.h"
#include "providers/tcp/keys.h"
#include "providers/tcp/lease.h"

#define MESSAGE_MAX (UINT32_C(1) << 31)

struct transport {
	struct device *device;
	struct loop *loop;
	union address address;
	struct keys keys;
	struct engine engine;
	struct lease lease;
	struct interface interface;

	struct list deferred; /* links with frames kept back: see pace.h */
	struct timer deferral_timer;
	struct list watched; /* links under the watchdog */
	struct timer watchdog_timer;
	struct list lingering; /* sockets that have outlived their links */
	struct list open_node; /* see exit.h */

	/* In use only within one call, so one of each serves every link. */
	struct batch batch;
	uint8_t staging[STAGING_SIZE];
};

#endif
