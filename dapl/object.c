/* Making, checking and recycling objects. */
#include "dapl/object.h"

#include <stdlib.h>
#include <string.h>

#include "dapl/ia.h"
#include "dapl/notice.h"
#include "dat/common/handle.h"

/* A freed handle stays invalid until this many more of its type have been freed. */
enum {
	QUARANTINE = 64
};

static struct object *take_from_pool(struct device *device, DAT_HANDLE_TYPE type, size_t size)
{
	struct pool *pool = &device->pools[type];
	size_t kept = offsetof(struct object, type);
	struct object *object;

	if (pool->count <= QUARANTINE) {
		object = calloc(1, size);
		if (object)
			*object = (struct object){ .provider = &provider_table, .device = device };
		return object;
	}
	object = container_of(pool->objects.next, struct object, siblings);
	list_remove(&object->siblings);
	pool->count--;
	memset((char *)object + kept, 0, size - kept);
	return object;
}

void *object_new(struct device *device, struct ia *ia, DAT_HANDLE_TYPE type, size_t size)
{
	struct object *object = take_from_pool(device, type, size);

	if (!object)
		return NULL;
	object->type = object->pool_type = (uint8_t)type;
	object->pins = 1;
	object->ia = ia ? ia : (struct ia *)object;
	list_append(ia ? &ia->objects[type] : &device->ias, &object->siblings);
	if (ia)
		counters_note_creation(ia->counters, type);
	return object;
}

void object_free(struct object *object)
{
	notices_withdraw(object);
	counters_note_freeing(object->ia->counters, object->type);
	list_remove(&object->siblings);
	object->type = OBJECT_FREED;
	object_unpin(object);
}

void object_unpin(struct object *object)
{
	struct pool *pool = &object->device->pools[object->pool_type];

	if (--object->pins)
		return;
	list_append(&pool->objects, &object->siblings);
	pool->count++;
}

void *object_on_device(const struct device *device, DAT_HANDLE handle, DAT_HANDLE_TYPE type)
{
	struct object *object = handle;

	if (is_near_null(handle) || (uintptr_t)handle % _Alignof(struct object))
		return NULL;
	if (object->provider != &provider_table || object->device != device)
		return NULL;
	return object_is(object, type) ? object : NULL;
}

void *object_in(const struct ia *ia, DAT_HANDLE handle, DAT_HANDLE_TYPE type)
{
	struct object *object = object_on_device(ia->object.device, handle, type);

	return object && object->ia == ia ? object : NULL;
}

struct object *hold_any(DAT_HANDLE handle)
{
	struct object *object = handle;

	if (!device_enter(object->device))
		return NULL;
	if (object->type != OBJECT_FREED)
		return object;
	device_leave(object->device);
	return NULL;
}

void *hold(DAT_HANDLE handle, DAT_HANDLE_TYPE type)
{
	struct object *object = hold_any(handle);

	if (!object || object_is(object, type))
		return object;
	device_leave(object->device);
	return NULL;
}

void release(void *held)
{
	struct object *object;

	memcpy(&object, held, sizeof(struct object *));
	if (object)
		device_leave(object->device);
}

DAT_RETURN check_query(uint64_t mask, uint64_t all, const void *result)
{
	if (mask & ~all)
		return bad_argument(2);
	return mask && !result ? bad_argument(3) : DAT_SUCCESS;
}

DAT_RETURN object_set_context(DAT_HANDLE handle, DAT_CONTEXT context)
{
	struct object *object HELD = hold_any(handle);

	if (!object)
		return bad_first_handle();
	object->context = context;
	return DAT_SUCCESS;
}

DAT_RETURN object_get_context(DAT_HANDLE handle, DAT_CONTEXT *context)
{
	struct object *object HELD = hold_any(handle);

	if (!object)
		return bad_first_handle();
	if (!context)
		return bad_argument(2);
	*context = object->context;
	return DAT_SUCCESS;
}

DAT_RETURN object_get_type(DAT_HANDLE handle, DAT_HANDLE_TYPE *type)
{
	struct object *object HELD = hold_any(handle);

	if (!object)
		return bad_first_handle();
	if (!type)
		return bad_argument(2);
	*type = object->type;
	return DAT_SUCCESS;
}
