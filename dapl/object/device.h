/* One port or local address: the transport, progress thread and locks that its open IAs share. */
#ifndef REDAPL_OBJECT_DEVICE_H
#define REDAPL_OBJECT_DEVICE_H

#include "dapl/object/api.h"
#include "dapl/object/arena.h"
#include "dapl/os/list.h"
#include "dapl/transport.h"

enum {
	OBJECT_TYPES = DAT_HANDLE_TYPE_CSP + 1,
	SPARE_WAKE_FDS = 256
};

/* Linked by the objects' own addresses, so that a leak checker can follow it. */
struct pool {
	struct object *oldest, *newest;
	unsigned count;
};

struct device {
	struct control control;
	struct group *common_group; /* of the objects that have no part in the data path */
	struct device *next;
	const DAT_PROVIDER *provider;
	struct device_key key;
	struct list ias;
	struct arena arena;

	/* While it is open. */
	struct loop *loop;
	struct transport *transport;
	struct transport_info info;
	bool port_down;

	/* Under the leaf lock. */
	struct pool pools[OBJECT_TYPES];
	struct object *deferred;    /* see object_defer() */
	atomic_uint deferred_count; /* with the one that is being carried out */
	struct timer deferred_timer;
	struct event *spare_events;
	bool keeps_wake_fds;
	int spare_wake_fds[SPARE_WAKE_FDS];
	int spare_wake_count;
};

/* The one device with this key, open or not. NULL without memory. */
struct device *device_find(const DAT_PROVIDER *provider, const struct device_key *key);

#endif
