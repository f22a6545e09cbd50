/* Checking and locking a call's first handle, which the registry has followed to our table. */
#ifndef REDAPL_OBJECT_HANDLE_H
#define REDAPL_OBJECT_HANDLE_H

#include "dapl/object/object.h"

/*
 *	struct ep *ep LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_EP);
 *
 * gives NULL, or the object, with the control lock held, its group entered and cancellation off
 * until the scope ends.
 */
#define LOCKED __attribute__((cleanup(handle_unlock)))

#define ANY_TYPE ((DAT_HANDLE_TYPE)OBJECT_TYPES)

void *handle_lock(DAT_HANDLE handle, DAT_HANDLE_TYPE type);
void handle_unlock(void *variable);
/* The same with no handle. Fails in a forked child, on its parent's devices. */
bool device_lock(struct device *device);
void device_unlock(struct device *device);

/* The same with only its group's lock, for waits. The object is pinned. */
#define GROUP_LOCKED __attribute__((cleanup(handle_unlock_group)))

void *handle_lock_group(DAT_HANDLE handle, DAT_HANDLE_TYPE type);
void handle_unlock_group(void *variable);
/* Takes the lock of whichever group a pinned object is in by now. */
void object_relock_group(struct object *object);

/*
 * The same for post and poll, which cannot afford to turn cancellation off. Should a driver act on
 * it, unwinding releases the lock.
 */
#define LOCKED_FAST __attribute__((cleanup(handle_unlock_fast)))

/* @claimed is a group on which the caller's lock_claim() has failed, or NULL. */
void *handle_lock_slow(DAT_HANDLE handle, DAT_HANDLE_TYPE type, struct group *claimed);

/*
 * True if @object is locked, alive, of @type and still in the group that it was in a moment ago.
 * Otherwise handle_lock_slow() must follow, with *@claimed.
 */
static inline bool handle_try_fast(struct object *object, DAT_HANDLE_TYPE type,
				   struct group **claimed)
{
	struct group *group = load_acquire(&object->group);
	bool valid;

	/* The compiler does not learn this from an atomic load, and would test it in each call. */
	if (!object)
		__builtin_unreachable();
	*claimed = group;
	if (!lock_claim(&group->lock))
		return false;
	if (type == DAT_HANDLE_TYPE_EP)
		valid = load_acquire(&object->group_if_ep) == group;
	else if (type == DAT_HANDLE_TYPE_EVD)
		valid = load_acquire(&object->group_if_evd) == group;
	else
		valid = object_is(object, type) && load_acquire(&object->group) == group;
	if (likely(valid))
		return true;
	lock_release(&group->lock);
	*claimed = NULL;
	return false;
}

static inline void *handle_lock_fast(DAT_HANDLE handle, DAT_HANDLE_TYPE type)
{
	struct group *claimed;

	return handle_try_fast(handle, type, &claimed) ? handle
						       : handle_lock_slow(handle, type, claimed);
}

/* What a variable of any object's type points at. */
static inline struct object *object_in_variable(const void *variable)
{
	struct object *object;

	__builtin_memcpy(&object, variable, sizeof(struct object *));
	return object;
}

static inline void handle_unlock_fast(void *variable)
{
	struct object *object = object_in_variable(variable);

	if (object)
		lock_release(&object->group->lock);
}

#endif
