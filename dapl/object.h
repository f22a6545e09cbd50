/*
 * What a handle points at. Objects and devices are recycled but never returned to the heap, so the
 * first two members of any handle, however stale, lead to the lock under which the rest is checked.
 */
#ifndef REDAPL_OBJECT_H
#define REDAPL_OBJECT_H

#include "dapl/device.h"

#include <dat2/dat_registry.h>

struct object {
	const DAT_PROVIDER *provider;
	struct device *device;
	uint8_t type;	   /* a DAT_HANDLE_TYPE, or OBJECT_FREED */
	uint8_t pool_type; /* the type that it had */
	unsigned users;	   /* objects that depend on it, so that freeing it is refused */
	unsigned pins;	   /* references that outlast freeing, and only delay recycling */
	struct ia *ia;
	struct list siblings;	/* in its IA, or in the pool */
	struct notice *notices; /* unread events about it */
	DAT_CONTEXT context;
};

enum {
	OBJECT_FREED = UINT8_MAX
};

extern const DAT_PROVIDER provider_table;

/* Zeroed past the header. An IA passes NULL for @ia. */
void *object_new(struct device *device, struct ia *ia, DAT_HANDLE_TYPE type, size_t size);
/* Its handle becomes invalid, and its unread notices are withdrawn. */
void object_free(struct object *object);
void object_unpin(struct object *object);

static inline bool object_is(const struct object *object, DAT_HANDLE_TYPE type)
{
	return object->type == type;
}

/* A further handle in a call: NULL unless it is a live object of @type on @device, or in @ia. */
void *object_on_device(const struct device *device, DAT_HANDLE handle, DAT_HANDLE_TYPE type);
void *object_in(const struct ia *ia, DAT_HANDLE handle, DAT_HANDLE_TYPE type);

/*
 * A call's first handle, which the registry has already followed to our table:
 *
 *	struct ep *ep HELD = hold(handle, DAT_HANDLE_TYPE_EP);
 *
 * gives NULL, or the object with its device locked and cancellation off until the scope ends.
 */
#define HELD __attribute__((cleanup(release)))

void *hold(DAT_HANDLE handle, DAT_HANDLE_TYPE type);
struct object *hold_any(DAT_HANDLE handle);
void release(void *held);

/*
 * The same for post and poll, which cannot afford to turn cancellation off. Should a driver act on
 * it, unwinding releases the lock.
 */
#define HELD_BRIEFLY __attribute__((cleanup(release_briefly)))

/*
 * It comes in two halves, so that the usual post can run straight through and leave all else to
 * another function. @claimed is the result of the first half.
 */
static inline bool claim(DAT_HANDLE handle)
{
	return lock_claim(&((struct object *)handle)->device->lock);
}

static inline void *hold_claimed(DAT_HANDLE handle, DAT_HANDLE_TYPE type, bool claimed)
{
	struct object *object = handle;

	if (!claimed && !lock_wait_turn(&object->device->lock))
		return NULL;
	if (likely(object_is(object, type)))
		return object;
	lock_release(&object->device->lock);
	return NULL;
}

static inline void *hold_briefly(DAT_HANDLE handle, DAT_HANDLE_TYPE type)
{
	return hold_claimed(handle, type, claim(handle));
}

static inline void release_briefly(void *held)
{
	struct object *object;

	__builtin_memcpy(&object, held, sizeof(struct object *));
	if (object)
		lock_release(&object->device->lock);
}

/* The rule of every query with its mask second and its result third. */
DAT_RETURN check_query(uint64_t mask, uint64_t all, const void *result);

DAT_RETURN object_set_context(DAT_HANDLE handle, DAT_CONTEXT context);
DAT_RETURN object_get_context(DAT_HANDLE handle, DAT_CONTEXT *context);
DAT_RETURN object_get_type(DAT_HANDLE handle, DAT_HANDLE_TYPE *type);

#endif
