/* Opening and closing an IA, and with the first and the last, its device. */
#include "dapl/object/ia.h"

#include <stdio.h>
#include <string.h>

#include "dapl/connection/cr.h"
#include "dapl/connection/ep.h"
#include "dapl/connection/sp.h"
#include "dapl/event/agent.h"
#include "dapl/event/cno.h"
#include "dapl/event/queue.h"
#include "dapl/event/waiter.h"
#include "dapl/ia/adapter.h"
#include "dapl/ia/attributes.h"
#include "dapl/memory/pz.h"
#include "dapl/memory/rmr.h"
#include "dapl/transfer/srq.h"
#include "dat/common/call.h"

/* Each type comes before those that it depends on. */
static const struct {
	DAT_HANDLE_TYPE type;
	void (*destroy)(struct object *object);
} teardown[] = {
	{ DAT_HANDLE_TYPE_CR, cr_destroy },   { DAT_HANDLE_TYPE_PSP, sp_destroy },
	{ DAT_HANDLE_TYPE_RSP, sp_destroy },  { DAT_HANDLE_TYPE_CSP, sp_destroy },
	{ DAT_HANDLE_TYPE_EP, ep_destroy },   { DAT_HANDLE_TYPE_RMR, rmr_destroy },
	{ DAT_HANDLE_TYPE_SRQ, srq_destroy }, { DAT_HANDLE_TYPE_LMR, lmr_destroy },
	{ DAT_HANDLE_TYPE_EVD, evd_destroy }, { DAT_HANDLE_TYPE_CNO, cno_destroy },
	{ DAT_HANDLE_TYPE_PZ, pz_destroy },
};

/* Whatever the result, device_close_if_unused() follows. */
static DAT_RETURN device_open(struct device *device)
{
	DAT_RETURN ret;

	if (device->loop)
		return DAT_SUCCESS;
	ret = loop_start(&device->control, &device->loop);
	if (!ret)
		ret = wake_fds_open(device);
	if (ret)
		return ret;
	memset(&device->info, 0, sizeof(device->info));
	ret = transport_open(device, device->loop, &device->key, &device->info, &device->transport);
	device->port_down = device->info.port_down;
	/* Last, so that it takes no descriptor that the rest needs. */
	if (!ret)
		arena_show(&device->arena);
	return ret;
}

/* Gives the loop to pass to device_join() after leaving, or NULL. */
static struct loop *device_close_if_unused(struct device *device)
{
	struct loop *loop = device->loop;

	if (!loop || !list_empty(&device->ias))
		return NULL;
	if (device->transport)
		transport_close(device->transport);
	device->transport = NULL;
	arena_hide(&device->arena);
	wake_fds_close(device);
	events_free_spares(device);
	loop_disarm(loop, &device->deferred_timer);
	loop_stop(loop);
	device->loop = NULL;
	return loop;
}

static void device_join(struct loop *loop)
{
	if (!loop)
		return;
	call_begin();
	loop_join(loop);
	call_end();
}

static DAT_RETURN choose_async_evd(struct ia *ia, DAT_EVD_HANDLE wanted, DAT_COUNT length)
{
	struct device *device = ia->object.device;
	struct evd *evd;

	if (!wanted) {
		ia->async_evd = evd_new(ia, length, DAT_EVD_ASYNC_FLAG);
		if (!ia->async_evd)
			return out_of(MEMORY);
		ia->async_evd->made_by_provider = true;
		return DAT_SUCCESS;
	}
	if (wanted == DAT_EVD_ASYNC_EXISTS)
		evd = object_of(device->ias.next, struct ia)->async_evd;
	else
		evd = object_on_device(device, wanted, DAT_HANDLE_TYPE_EVD);
	if (!evd || !(evd->flags & DAT_EVD_ASYNC_FLAG))
		return bad_handle(EVD_ASYNC);
	ia->async_evd = evd;
	return DAT_SUCCESS;
}

static void fill_record(const struct ia *ia)
{
	const struct device *device = ia->object.device;
	struct ia_record *record = ia_record(ia);

	snprintf(record->name, sizeof(record->name), "%s", ia->name);
	snprintf(record->provider, sizeof(record->provider), "%s",
		 transport_identity.provider_name);
	snprintf(record->device, sizeof(record->device), "%s", device->info.device_name);
	record->address = device->info.address;
	record->second_address = device->info.second_address;
	record->port_down = device->port_down;
}

static DAT_RETURN ia_new(struct device *device, const char *name, DAT_COUNT async_length,
			 DAT_EVD_HANDLE *async_evd, DAT_IA_HANDLE *result)
{
	struct ia *ia = object_new(device, NULL, DAT_HANDLE_TYPE_IA, sizeof(*ia));
	DAT_RETURN ret;

	if (!ia)
		return out_of(MEMORY);
	for (int type = 0; type < OBJECT_TYPES; type++)
		list_init(&ia->objects[type]);
	list_init(&ia->zones);
	ret = choose_async_evd(ia, *async_evd, async_length);
	if (ret) {
		object_free(&ia->object);
		return ret;
	}
	ia->async_evd->object.users++;
	snprintf(ia->name, sizeof(ia->name), "%s", name);
	ia->address = device->info.address;
	ia_name_attributes(ia);
	fill_record(ia);
	*async_evd = ia->async_evd;
	*result = ia;
	return DAT_SUCCESS;
}

DAT_RETURN ia_open(DAT_NAME_PTR name, DAT_COUNT async_length, DAT_EVD_HANDLE *async_evd,
		   DAT_IA_HANDLE *result)
{
	const struct adapter *adapter = adapter_find(name);
	struct device_key key = { 0 };
	struct device *device;
	struct loop *stopped;
	DAT_RETURN ret;

	if (!async_evd)
		return bad_argument(3);
	if (!*async_evd && async_length <= 0)
		return bad_argument(2);
	if (!result)
		return bad_argument(4);
	if (!adapter)
		return failure(DAT_PROVIDER_NOT_FOUND, DAT_NAME_NOT_REGISTERED);
	call_begin();
	ret = transport_locate(name, adapter->parameter, &key);
	call_end();
	if (ret)
		return ret;
	device = device_find(adapter->provider, &key);
	if (!device || !device_lock(device))
		return out_of(MEMORY);
	ret = device_open(device);
	if (!ret)
		ret = ia_new(device, name, async_length, async_evd, result);
	stopped = device_close_if_unused(device);
	device_unlock(device);
	device_join(stopped);
	return ret;
}

static bool made_by_consumer(const struct object *object)
{
	if (object_is(object, DAT_HANDLE_TYPE_EVD))
		return !((const struct evd *)object)->made_by_provider;
	if (object_is(object, DAT_HANDLE_TYPE_EP))
		return ((const struct ep *)object)->state !=
		       DAT_EP_STATE_TENTATIVE_CONNECTION_PENDING;
	return !object_is(object, DAT_HANDLE_TYPE_CR);
}

static bool in_use(struct ia *ia)
{
	for (int type = 0; type < OBJECT_TYPES; type++)
		list_each(node, &ia->objects[type])
			if (made_by_consumer(object_of(node, struct object)))
				return true;
	return false;
}

/* An asynchronous EVD that another IA shares passes to that IA. */
static void transfer_async_evds(struct ia *ia)
{
	list_each(node, &ia->object.device->ias) {
		struct ia *heir = object_of(node, struct ia);
		struct evd *evd = heir->async_evd;

		if (heir == ia || evd->object.ia != ia)
			continue;
		object_enter(&evd->object);
		cno_detach(evd);
		evd->made_by_provider = true;
		evd->object.ia = heir;
		evd_record(evd)->head.ia = (uintptr_t)heir;
		list_remove(&evd->object.siblings);
		list_append(&heir->objects[DAT_HANDLE_TYPE_EVD], &evd->object.siblings);
	}
}

/* Other IAs may share the device, so their data path goes on between the steps. */
static void destroy_objects(struct ia *ia)
{
	/* First, so that waiters are not woken by the flushes. */
	list_each(node, &ia->objects[DAT_HANDLE_TYPE_EVD])
		evd_end_waits(object_of(node, struct evd));
	for (size_t i = 0; i < ARRAY_SIZE(teardown); i++) {
		struct list *objects = &ia->objects[teardown[i].type];

		while (!list_empty(objects)) {
			struct object *object = object_of(objects->next, struct object);

			groups_leave(&ia->object.device->control);
			object_enter(object);
			teardown[i].destroy(object);
		}
	}
}

static DAT_RETURN destroy_ia(DAT_IA_HANDLE handle, DAT_CLOSE_FLAGS flags, struct loop **stopped)
{
	struct ia *ia LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_IA);

	if (!ia || ia->closing)
		return bad_handle(IA);
	if (flags != DAT_CLOSE_ABRUPT_FLAG && flags != DAT_CLOSE_GRACEFUL_FLAG)
		return bad_argument(2);
	if (flags == DAT_CLOSE_GRACEFUL_FLAG && in_use(ia))
		return bad_state(IA_IN_USE);

	ia->closing = true;
	while (ia->long_calls)
		control_await(&ia->object.device->control, &ia->long_calls_ended,
			      ia->long_calls_ended, NULL);
	transfer_async_evds(ia);
	ia->async_evd->object.users--;
	ia->async_evd = NULL;
	destroy_objects(ia);
	object_free_with_events(&ia->object);
	*stopped = device_close_if_unused(ia->object.device);
	agents_stop(ia);
	return DAT_SUCCESS;
}

DAT_RETURN ia_close(DAT_IA_HANDLE handle, DAT_CLOSE_FLAGS flags)
{
	struct loop *stopped = NULL;
	DAT_RETURN ret = destroy_ia(handle, flags, &stopped);

	device_join(stopped);
	return ret;
}
