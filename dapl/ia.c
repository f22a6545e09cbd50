/* Opening and closing an IA. */
#include "dapl/ia.h"

#include <stdio.h>

#include "dapl/adapter.h"
#include "dapl/cno.h"
#include "dapl/ep.h"
#include "dapl/memory.h"
#include "dapl/sp.h"
#include "dapl/srq.h"

/* Each type comes before those that it depends on. */
static const struct {
	DAT_HANDLE_TYPE type;
	void (*destroy)(struct object *object);
} teardown[] = {
	{ DAT_HANDLE_TYPE_CR, cr_destroy },   { DAT_HANDLE_TYPE_PSP, sp_destroy },
	{ DAT_HANDLE_TYPE_RSP, sp_destroy },  { DAT_HANDLE_TYPE_CSP, sp_destroy },
	{ DAT_HANDLE_TYPE_EP, ep_destroy },   { DAT_HANDLE_TYPE_RMR, rmr_destroy },
	{ DAT_HANDLE_TYPE_LMR, lmr_destroy }, { DAT_HANDLE_TYPE_SRQ, srq_destroy },
	{ DAT_HANDLE_TYPE_EVD, evd_destroy }, { DAT_HANDLE_TYPE_CNO, cno_destroy },
	{ DAT_HANDLE_TYPE_PZ, pz_destroy },
};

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

static DAT_RETURN ia_new(struct device *device, const char *name, DAT_COUNT async_length,
			 DAT_EVD_HANDLE *async_evd, DAT_IA_HANDLE *result)
{
	struct ia *ia = object_new(device, NULL, DAT_HANDLE_TYPE_IA, sizeof(*ia));
	DAT_RETURN ret;

	if (!ia)
		return out_of(MEMORY);
	for (int type = 0; type < OBJECT_TYPES; type++)
		list_init(&ia->objects[type]);
	ret = choose_async_evd(ia, *async_evd, async_length);
	if (ret) {
		object_free(&ia->object);
		return ret;
	}
	ia->async_evd->object.users++;
	snprintf(ia->name, sizeof(ia->name), "%s", name);
	ia->address = device->address;
	ia_name_attributes(ia);
	*async_evd = ia->async_evd;
	*result = ia;
	return DAT_SUCCESS;
}

DAT_RETURN ia_open(DAT_NAME_PTR name, DAT_COUNT async_length, DAT_EVD_HANDLE *async_evd,
		   DAT_IA_HANDLE *result)
{
	union address address;
	struct device *device;
	struct loop *stopped;
	DAT_RETURN ret;

	if (!async_evd)
		return bad_argument(3);
	if (!*async_evd && async_length <= 0)
		return bad_argument(2);
	if (!result)
		return bad_argument(4);
	ret = adapter_address(name, &address);
	if (ret)
		return ret;
	device = device_find(&address);
	if (!device || !device_enter(device))
		return out_of(MEMORY);
	ret = device_open(device);
	if (!ret)
		ret = ia_new(device, name, async_length, async_evd, result);
	stopped = device_close_if_unused(device);
	device_leave(device);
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
static void bequeath_async_evds(struct ia *ia)
{
	list_each(node, &ia->object.device->ias) {
		struct ia *heir = object_of(node, struct ia);
		struct evd *evd = heir->async_evd;

		if (heir == ia || evd->object.ia != ia)
			continue;
		cno_detach(evd);
		evd->made_by_provider = true;
		evd->object.ia = heir;
		list_remove(&evd->object.siblings);
		list_append(&heir->objects[DAT_HANDLE_TYPE_EVD], &evd->object.siblings);
	}
}

static DAT_RETURN destroy(DAT_IA_HANDLE handle, DAT_CLOSE_FLAGS flags, struct loop **stopped)
{
	struct ia *ia HELD = hold(handle, DAT_HANDLE_TYPE_IA);

	if (!ia)
		return bad_handle(IA);
	if (flags != DAT_CLOSE_ABRUPT_FLAG && flags != DAT_CLOSE_GRACEFUL_FLAG)
		return bad_argument(2);
	if (flags == DAT_CLOSE_GRACEFUL_FLAG && in_use(ia))
		return bad_state(IA_IN_USE);

	bequeath_async_evds(ia);
	ia->async_evd->object.users--;
	ia->async_evd = NULL;
	for (size_t i = 0; i < ARRAY_SIZE(teardown); i++) {
		struct list *objects = &ia->objects[teardown[i].type];

		while (!list_empty(objects))
			teardown[i].destroy(object_of(objects->next, struct object));
	}
	object_free(&ia->object);
	*stopped = device_close_if_unused(ia->object.device);
	return DAT_SUCCESS;
}

DAT_RETURN ia_close(DAT_IA_HANDLE handle, DAT_CLOSE_FLAGS flags)
{
	struct loop *stopped = NULL;
	DAT_RETURN ret;

	if (flags == DAT_CLOSE_ABRUPT_FLAG)
		cno_dismiss_agents(handle);
	ret = destroy(handle, flags, &stopped);
	device_join(stopped);
	return ret;
}
