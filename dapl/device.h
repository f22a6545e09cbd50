/* One local address: the transport, progress thread and lock that its open IAs share. */
#ifndef REDAPL_DEVICE_H
#define REDAPL_DEVICE_H

#include "dapl/list.h"
#include "dapl/transport.h"

enum {
	OBJECT_TYPES = DAT_HANDLE_TYPE_CSP + 1,
	SPARE_WAKE_FDS = 8
};

struct pool {
	struct list objects; /* longest freed first */
	unsigned count;
};

/* A thread's settings, from before it entered. */
struct cancellation {
	int state, type;
};

struct device {
	/* Covers the device, every object on it and its transport. */
	struct lock lock;
	struct cancellation holder_cancellation;
	struct device *next;
	union address address;
	struct list ias;
	struct pool pools[OBJECT_TYPES];

	/* While it is open. */
	struct loop *loop;
	struct transport *transport;
	struct transport_info info;
	bool port_down;
	struct notice *spare_notices;
	int spare_wake_fds[SPARE_WAKE_FDS];
	int spare_wake_count;

	const struct cno *agent_running;
	atomic_uint agent_returned;
};

/* The one device with this address, open or not. NULL without memory. */
struct device *device_find(const union address *address);

/* Takes the lock with cancellation off. Fails in a forked child, on its parent's devices. */
bool device_enter(struct device *device);
void device_leave(struct device *device);

/* Whatever the result, device_close_if_unused() follows. */
DAT_RETURN device_open(struct device *device);
/* Gives the loop to pass to device_join() after leaving, or NULL. */
struct loop *device_close_if_unused(struct device *device);
void device_join(struct loop *loop);

#endif
