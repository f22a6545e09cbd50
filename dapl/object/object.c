/* Making, checking and recycling objects. */
#include "dapl/object/object.h"

#include <stdlib.h>
#include <string.h>

#include "dapl/object/ia.h"

/* A freed handle stays invalid until this many more of its type have been freed. */
enum {
	QUARANTINE = 64
};

static const struct {
	bool counted;
	DAT_IA_COUNTERS created, freed;
} lifetimes[OBJECT_TYPES] = {
	[DAT_HANDLE_TYPE_PZ] = { true, DCNT_IA_PZ_CREATE, DCNT_IA_PZ_FREE },
	[DAT_HANDLE_TYPE_LMR] = { true, DCNT_IA_LMR_CREATE, DCNT_IA_LMR_FREE },
	[DAT_HANDLE_TYPE_RMR] = { true, DCNT_IA_RMR_CREATE, DCNT_IA_RMR_FREE },
	[DAT_HANDLE_TYPE_PSP] = { true, DCNT_IA_PSP_CREATE, DCNT_IA_PSP_FREE },
	[DAT_HANDLE_TYPE_RSP] = { true, DCNT_IA_RSP_CREATE, DCNT_IA_RSP_FREE },
	[DAT_HANDLE_TYPE_EVD] = { true, DCNT_IA_EVD_CREATE, DCNT_IA_EVD_FREE },
	[DAT_HANDLE_TYPE_EP] = { true, DCNT_IA_EP_CREATE, DCNT_IA_EP_FREE },
	[DAT_HANDLE_TYPE_SRQ] = { true, DCNT_IA_SRQ_CREATE, DCNT_IA_SRQ_FREE },
};

/* The other types have none. */
static const struct {
	enum record_kind kind;
	size_t size;
} records[OBJECT_TYPES] = {
	[DAT_HANDLE_TYPE_IA] = { RECORD_IA, sizeof(struct ia_record) },
	[DAT_HANDLE_TYPE_PSP] = { RECORD_SP, sizeof(struct sp_record) },
	[DAT_HANDLE_TYPE_RSP] = { RECORD_SP, sizeof(struct sp_record) },
	[DAT_HANDLE_TYPE_CSP] = { RECORD_SP, sizeof(struct sp_record) },
	[DAT_HANDLE_TYPE_EP] = { RECORD_EP, sizeof(struct ep_record) },
	[DAT_HANDLE_TYPE_EVD] = { RECORD_EVD, sizeof(struct evd_record) },
	[DAT_HANDLE_TYPE_CNO] = { RECORD_CNO, sizeof(struct cno_record) },
	[DAT_HANDLE_TYPE_SRQ] = { RECORD_SRQ, sizeof(struct srq_record) },
};

static bool is_on_data_path(DAT_HANDLE_TYPE type)
{
	return type == DAT_HANDLE_TYPE_EP || type == DAT_HANDLE_TYPE_EVD ||
	       type == DAT_HANDLE_TYPE_SRQ || type == DAT_HANDLE_TYPE_CNO;
}

static struct object *take_from_pool(struct device *device, DAT_HANDLE_TYPE type)
{
	struct pool *pool = &device->pools[type];
	struct object *object = NULL;

	lock_acquire(&device->control.leaf);
	if (pool->count > QUARANTINE) {
		object = pool->oldest;
		pool->oldest = object->next_in_pool;
		pool->count--;
	}
	lock_release(&device->control.leaf);
	return object;
}

static struct object *allocate(struct device *device, DAT_HANDLE_TYPE type, size_t size)
{
	size_t kept = offsetof(struct object, pool_type);
	struct object *object = take_from_pool(device, type);

	if (!object) {
		object = records[type].kind
				 ? arena_alloc(&device->arena, MAX(size, records[type].size))
				 : alloc_cache_lines(size);
		if (!object)
			return NULL;
		*object = (struct object){ .provider = device->provider, .device = device };
	}
	memset((char *)object + kept, 0, size - kept);
	return object;
}

static void set_group(struct object *object, struct group *group)
{
	store_release(&object->group, group);
	if (object->pool_type == DAT_HANDLE_TYPE_EP)
		store_release(&object->group_if_ep, group);
	if (object->pool_type == DAT_HANDLE_TYPE_EVD && !object->sees_deferred)
		store_release(&object->group_if_evd, group);
	list_append(&group->members, &object->in_group);
	group->size++;
}

static void start_record(const struct object *object)
{
	struct record *record = record_of(object);

	memset(record + 1, 0, records[object->pool_type].size - sizeof(*record));
	record->handle = (uintptr_t)object;
	record->ia = (uintptr_t)object->ia;
	store_release(&record->kind, (uint16_t)records[object->pool_type].kind);
}

void *object_new(struct device *device, struct ia *ia, DAT_HANDLE_TYPE type, size_t size)
{
	struct group *group =
		is_on_data_path(type) ? group_new(&device->control) : device->common_group;
	struct object *object = group ? allocate(device, type, size) : NULL;

	if (!object) {
		if (group && is_on_data_path(type))
			group_recycle(group);
		return NULL;
	}
	group_enter(group);
	object->pool_type = (uint8_t)type;
	set_group(object, group);
	store_release(&object->type, (uint8_t)type);
	object->pins = 1;
	object->ia = ia ? ia : (struct ia *)object;
	list_append(ia ? &ia->objects[type] : &device->ias, &object->siblings);
	object->ia->counters[lifetimes[type].created] += lifetimes[type].counted;
	if (records[type].kind)
		start_record(object);
	return object;
}

void object_free(struct object *object)
{
	DAT_HANDLE_TYPE type = object->pool_type;
	struct group *group = object->group;

	group_enter(group);
	object->ia->counters[lifetimes[type].freed] += lifetimes[type].counted;
	list_remove(&object->siblings);
	if (records[type].kind)
		((struct record *)record_of(object))->kind = RECORD_FREE;
	store_release(&object->type, OBJECT_FREED);
	store_release(&object->group_if_ep, NULL);
	store_release(&object->group_if_evd, NULL);
	list_remove(&object->in_group);
	if (!--group->size && is_on_data_path(type)) {
		transport_group_clear(group);
		group_recycle(group);
	}
	object_unpin(object);
}

OUT_OF_LINE void object_unpin(struct object *object)
{
	struct device *device = object->device;
	struct pool *pool = &device->pools[object->pool_type];

	if (--object->pins)
		return;
	lock_acquire(&device->control.leaf);
	*(pool->count++ ? &pool->newest->next_in_pool : &pool->oldest) = object;
	pool->newest = object;
	lock_release(&device->control.leaf);
}

void object_enter(const struct object *object)
{
	if (control_is_held(&object->device->control))
		group_enter(object->group);
}

struct group *core_group_of(const struct evd *evd)
{
	return ((const struct object *)evd)->group;
}

void objects_regroup(struct group *into, struct group *from)
{
	list_each(node, &from->members) {
		list_remove(node);
		set_group(container_of(node, struct object, in_group), into);
	}
	from->size = 0;
	group_recycle(from);
}

void objects_run_deferred(struct device *device)
{
	while (load_acquire(&device->deferred)) {
		void (*action)(struct object * object);
		struct object *object;

		lock_acquire(&device->control.leaf);
		object = device->deferred;
		store_release(&device->deferred, object->next_deferred);
		action = object->deferred;
		object->deferred = NULL;
		lock_release(&device->control.leaf);
		group_enter(object->group);
		action(object);
		device->deferred_count--;
		object_unpin(object);
		groups_leave(&device->control);
	}
}

static void deferred_timer_expired(struct timer *timer)
{
	objects_run_deferred(container_of(timer, struct device, deferred_timer));
}

void object_queue_deferred(struct object *object, void (*action)(struct object *object))
{
	struct device *device = object->device;

	if (object->deferred)
		return;
	object->pins++;
	device->deferred_count++;
	object->deferred = action;
	object->next_deferred = device->deferred;
	store_release(&device->deferred, object);
	if (!device->deferred_timer.expired)
		device->deferred_timer.expired = deferred_timer_expired;
	loop_arm(device->loop, &device->deferred_timer, 0);
}

RARE void object_defer(struct object *object, void (*action)(struct object *object))
{
	struct control *control = &object->device->control;

	if (control_is_held(control)) {
		action(object);
		return;
	}
	lock_acquire(&control->leaf);
	object_queue_deferred(object, action);
	lock_release(&control->leaf);
}

void *object_on_device(const struct device *device, DAT_HANDLE handle, DAT_HANDLE_TYPE type)
{
	struct object *object = handle;

	if (is_near_null(handle) || (uintptr_t)handle % _Alignof(struct object))
		return NULL;
	if (object->provider != device->provider || object->device != device)
		return NULL;
	if (!object_is(object, type))
		return NULL;
	group_enter(object->group);
	return object;
}

void *object_in(const struct ia *ia, DAT_HANDLE handle, DAT_HANDLE_TYPE type)
{
	struct object *object = object_on_device(ia->object.device, handle, type);

	return object && object->ia == ia ? object : NULL;
}

DAT_RETURN check_query(uint64_t mask, uint64_t all, const void *result)
{
	if (mask & ~all)
		return bad_argument(2);
	return mask && !result ? bad_argument(3) : DAT_SUCCESS;
}
