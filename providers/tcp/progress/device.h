/* An open adapter: what its connections share. The control lock covers it. */
#ifndef REDAPL_TCP_PROGRESS_DEVICE_H
#define REDAPL_TCP_PROGRESS_DEVICE_H

#include "dapl/os/exit.h"
#include "providers/tcp/memory/keys.h"
#include "providers/tcp/progress/interface.h"

#define MESSAGE_MAX (UINT32_C(1) << 31)

enum {
	SILENT_CALLERS_MAX = 64
};

/* See cm/rendezvous.h. */
struct rendezvous {
	uint64_t name; /* 0 until the first offer, with no listener */
	int listener;
	struct list offers;
	int silent[SILENT_CALLERS_MAX]; /* accepted sockets, the oldest first */
	unsigned silent_count;
};

struct transport {
	struct device *device;
	struct loop *loop;
	union address address;
	struct keys keys;
	struct interface interface;
	struct list qps;
	struct list lingering; /* sockets that have outlived their QPs */
	struct rendezvous rendezvous;
	struct exit_hook exit_hook;
};

#endif
