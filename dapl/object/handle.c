/* Locking handles, and the calls that take one of any type. */
#include "dapl/object/handle.h"

#include "dat/common/call.h"

static bool is_valid(const struct object *object, DAT_HANDLE_TYPE type)
{
	return type == ANY_TYPE ? load_acquire(&object->type) != OBJECT_FREED
				: object_is(object, type);
}

bool device_lock(struct device *device)
{
	call_begin();
	if (!control_lock(&device->control, LOCK_NORMAL)) {
		call_end();
		return false;
	}
	objects_run_deferred(device);
	return true;
}

void device_unlock(struct device *device)
{
	objects_run_deferred(device);
	control_unlock(&device->control);
	call_end();
}

void *handle_lock(DAT_HANDLE handle, DAT_HANDLE_TYPE type)
{
	struct object *object = handle;

	if (!device_lock(object->device))
		return NULL;
	if (!is_valid(object, type)) {
		device_unlock(object->device);
		return NULL;
	}
	group_enter(object->group);
	return object;
}

void handle_unlock(void *variable)
{
	struct object *object = object_in_variable(variable);

	if (object)
		device_unlock(object->device);
}

/* NULL only in a forked child. */
static struct group *lock_current_group(struct object *object, struct group *claimed,
					enum lock_priority priority)
{
	for (;; claimed = NULL) {
		struct group *group = claimed ? claimed : load_acquire(&object->group);

		if ((claimed || !lock_claim(&group->lock)) && !group_wait(group, priority))
			return NULL;
		if (load_acquire(&object->group) == group)
			return group;
		lock_release(&group->lock);
	}
}

static struct object *lock_if_valid(DAT_HANDLE handle, DAT_HANDLE_TYPE type, struct group *claimed)
{
	struct object *object = handle;
	struct group *group = lock_current_group(
		object, claimed, type == DAT_HANDLE_TYPE_EVD ? LOCK_POLL : LOCK_NORMAL);

	/* A freed object may be given out again, in another group, between these two tests. */
	if (group && is_valid(object, type) && load_acquire(&object->group) == group)
		return object;
	if (group)
		lock_release(&group->lock);
	return NULL;
}

OUT_OF_LINE void *handle_lock_slow(DAT_HANDLE handle, DAT_HANDLE_TYPE type, struct group *claimed)
{
	struct object *object = lock_if_valid(handle, type, claimed);

	if (!object || !object->sees_deferred || !object->device->deferred_count)
		return object;
	/* A post or a poll has deferred an event that the consumer may now be looking for. */
	lock_release(&object->group->lock);
	if (device_lock(object->device))
		device_unlock(object->device);
	return lock_if_valid(handle, type, NULL);
}

void object_relock_group(struct object *object)
{
	lock_current_group(object, NULL, LOCK_NORMAL);
}

void *handle_lock_group(DAT_HANDLE handle, DAT_HANDLE_TYPE type)
{
	struct object *object;

	call_begin();
	object = handle_lock_slow(handle, type, NULL);
	if (object)
		object->pins++;
	else
		call_end();
	return object;
}

void handle_unlock_group(void *variable)
{
	struct object *object = object_in_variable(variable);

	if (!object)
		return;
	lock_release(&object->group->lock);
	object_unpin(object);
	call_end();
}

DAT_RETURN set_consumer_context(DAT_HANDLE handle, DAT_CONTEXT context)
{
	struct object *object GROUP_LOCKED = handle_lock_group(handle, ANY_TYPE);

	if (!object)
		return bad_first_handle();
	object->context = context;
	return DAT_SUCCESS;
}

DAT_RETURN get_consumer_context(DAT_HANDLE handle, DAT_CONTEXT *context)
{
	struct object *object GROUP_LOCKED = handle_lock_group(handle, ANY_TYPE);

	if (!object)
		return bad_first_handle();
	if (!context)
		return bad_argument(2);
	*context = object->context;
	return DAT_SUCCESS;
}

DAT_RETURN get_handle_type(DAT_HANDLE handle, DAT_HANDLE_TYPE *type)
{
	struct object *object GROUP_LOCKED = handle_lock_group(handle, ANY_TYPE);

	if (!object)
		return bad_first_handle();
	if (!type)
		return bad_argument(2);
	*type = object->pool_type;
	return DAT_SUCCESS;
}
