/*
 * What a handle points at. Objects, groups and devices are recycled but never returned to the heap,
 * so any handle, however stale, leads to the locks under which it is checked.
 */
#ifndef REDAPL_OBJECT_OBJECT_H
#define REDAPL_OBJECT_OBJECT_H

#include "dapl/object/api.h"
#include "dapl/object/device.h"

struct object {
	const DAT_PROVIDER *provider;
	struct device *device;
	/* These four are read under whichever group a stale handle leads to. */
	struct group *group;
	struct group *group_if_ep, *group_if_evd; /* the same while it is one, and else NULL */
	uint8_t type;				  /* a DAT_HANDLE_TYPE, or OBJECT_FREED */

	uint8_t pool_type;  /* the type that it had */
	bool sees_deferred; /* an EVD for asynchronous events, which stays off the fast path */
	atomic_uint users;  /* objects that depend on it, so that freeing it is refused */
	atomic_uint pins;   /* references that outlast freeing, and only delay recycling */
	struct ia *ia;
	struct list siblings; /* in its IA */
	struct list in_group;
	struct event *events; /* unread ones about it; under the leaf lock */
	void (*deferred)(struct object *object);
	struct object *next_deferred;
	union {
		DAT_CONTEXT context;
		struct object *next_in_pool;
	};
};

enum {
	OBJECT_FREED = UINT8_MAX
};

/* Zeroed past the header, as its record is, and entered. An IA passes NULL for @ia. */
void *object_new(struct device *device, struct ia *ia, DAT_HANDLE_TYPE type, size_t size);
/* Its handle becomes invalid. No unread event may name it. */
void object_free(struct object *object);
void object_unpin(struct object *object);

static inline bool object_is(const struct object *object, DAT_HANDLE_TYPE type)
{
	return load_acquire(&object->type) == type;
}

/* Enters its group, for the holder of the control lock. Any other caller has that group already. */
void object_enter(const struct object *object);
/* Puts every member of @from in @into. Both are entered, and nobody waits in @from. */
void objects_regroup(struct group *into, struct group *from);
/*
 * Calls @action under the control lock: at once if the caller has that, and else soon, before any
 * later call can look. By then the object may be freed. Each object has only one such action.
 */
void object_defer(struct object *object, void (*action)(struct object *object));
/* The same for a caller that has the leaf lock, and never at once. */
void object_queue_deferred(struct object *object, void (*action)(struct object *object));
void objects_run_deferred(struct device *device);

/* A further handle in a call: NULL unless it is a live object of @type on @device, or in @ia.
 * Its group is entered. */
void *object_on_device(const struct device *device, DAT_HANDLE handle, DAT_HANDLE_TYPE type);
void *object_in(const struct ia *ia, DAT_HANDLE handle, DAT_HANDLE_TYPE type);

/* The rule of every query with its mask second and its result third. */
DAT_RETURN check_query(uint64_t mask, uint64_t all, const void *result);

#endif
