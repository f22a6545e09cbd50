/* Local memory regions. Nothing is cached: each registration sees the mapping of its moment. */
#include <string.h>

#include "dapl/memory/pz.h"
#include "dapl/object/ia.h"
#include "dat/common/call.h"
#include "dat/common/log.h"

static DAT_RETURN locate_region(const struct ia *ia, DAT_MEM_TYPE type,
				const DAT_REGION_DESCRIPTION *description, uint64_t *address,
				DAT_VLEN *length)
{
	const struct lmr *original;

	switch (type) {
	case DAT_MEM_TYPE_VIRTUAL:
		*address = (uintptr_t)description->for_va;
		break;
	case DAT_MEM_TYPE_SHARED_VIRTUAL:
		/* Linux pins shared pages once anyway, so the cookie is not needed. */
		*address = (uintptr_t)description->for_shared_memory.virtual_address;
		break;
	case DAT_MEM_TYPE_LMR:
		original = object_in(ia, description->for_lmr_handle, DAT_HANDLE_TYPE_LMR);
		if (!original)
			return bad_handle(LMR);
		*address = original->address;
		*length = original->length;
		break;
	default:
		return bad_argument(2);
	}
	if (!*length)
		return failure(DAT_LENGTH_ERROR, DAT_INVALID_ARG4);
	if (!*address)
		return bad_argument(3);
	return *length > UINTPTR_MAX - *address ? bad_argument(4) : DAT_SUCCESS;
}

DAT_RETURN check_va_type(DAT_VA_TYPE va_type, DAT_RETURN if_unknown)
{
	if (va_type == DAT_VA_TYPE_VA)
		return DAT_SUCCESS;
	return va_type == DAT_VA_TYPE_ZB ? not_supported() : if_unknown;
}

static void keep_description(struct lmr *lmr, DAT_MEM_TYPE type, DAT_REGION_DESCRIPTION description)
{
	DAT_LMR_COOKIE *cookie = &lmr->description.for_shared_memory.shared_memory_id;

	lmr->type = type;
	lmr->description = description;
	if (type == DAT_MEM_TYPE_SHARED_VIRTUAL && *cookie) {
		memcpy(lmr->cookie, *cookie, sizeof(lmr->cookie));
		*cookie = &lmr->cookie;
	}
}

/* Pinning takes time in proportion to the size, so it runs under no lock. A close waits for it. */
static void begin_pinning(struct ia *ia)
{
	ia->long_calls++;
	if (ia->object.device->info.pins_memory)
		control_unlock(&ia->object.device->control);
}

static void end_pinning(struct ia *ia)
{
	if (ia->object.device->info.pins_memory)
		control_lock(&ia->object.device->control, LOCK_NORMAL);
	if (!--ia->long_calls && ia->closing)
		counter_advance(&ia->long_calls_ended);
}

static DAT_RETURN lmr_new(struct pz *pz, uint64_t address, uint64_t length, unsigned rights,
			  struct lmr **result)
{
	struct ia *ia = pz->object.ia;
	struct memory_keys keys;
	struct transport_mr *mr;
	struct lmr *lmr;
	DAT_RETURN ret;

	pz->object.users++;
	begin_pinning(ia);
	ret = transport_mr_register(pz->pd, (void *)(uintptr_t)address, (size_t)length, rights,
				    &keys, &mr);
	end_pinning(ia);
	pz->object.users--;
	if (ret)
		return ret;
	lmr = object_new(ia->object.device, ia, DAT_HANDLE_TYPE_LMR, sizeof(*lmr));
	if (!lmr) {
		transport_mr_deregister(mr);
		transport_mr_free(mr);
		return out_of(MEMORY);
	}
	lmr->keys = keys;
	lmr->mr = mr;
	lmr->pz = pz;
	lmr->address = address;
	lmr->length = length;
	lmr->rights = rights;
	ia_record(ia)->registered.count++;
	ia_record(ia)->registered.bytes += length;
	pz_add_lmr(pz, lmr);
	table_add(&pz->object.ia->lmrs_by_remote_key, &lmr->by_remote_key, lmr->keys.remote);
	*result = lmr;
	return DAT_SUCCESS;
}

DAT_RETURN lmr_create(DAT_IA_HANDLE handle, DAT_MEM_TYPE type, DAT_REGION_DESCRIPTION description,
		      DAT_VLEN length, DAT_PZ_HANDLE pz_handle, DAT_MEM_PRIV_FLAGS rights,
		      DAT_VA_TYPE va_type, DAT_LMR_HANDLE *result, DAT_LMR_CONTEXT *local_key,
		      DAT_RMR_CONTEXT *remote_key, DAT_VLEN *registered_length,
		      DAT_VADDR *registered_address)
{
	struct ia *ia LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_IA);
	struct lmr *lmr = NULL;
	uint64_t address = 0;
	struct pz *pz;
	DAT_RETURN ret;

	if (!ia || ia->closing)
		return bad_handle(IA);
	pz = object_in(ia, pz_handle, DAT_HANDLE_TYPE_PZ);
	if (!pz)
		return bad_handle(PZ);
	if (rights & ~(unsigned)ALL_MEMORY_RIGHTS)
		return bad_argument(6);
	if (!result)
		return bad_argument(8);
	ret = check_va_type(va_type, bad_argument(7));
	if (!ret)
		ret = locate_region(ia, type, &description, &address, &length);
	if (!ret)
		ret = lmr_new(pz, address, length, rights, &lmr);
	if (ret)
		return ret;

	keep_description(lmr, type, description);
	*result = lmr;
	if (local_key)
		*local_key = lmr->keys.local;
	if (remote_key)
		*remote_key = lmr->keys.remote;
	if (registered_length)
		*registered_length = length;
	if (registered_address)
		*registered_address = address;
	return DAT_SUCCESS;
}

DAT_RETURN lmr_query(DAT_LMR_HANDLE handle, DAT_LMR_PARAM_MASK mask, DAT_LMR_PARAM *param)
{
	struct lmr *lmr LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_LMR);
	DAT_RETURN ret = check_query(mask, DAT_LMR_FIELD_ALL, param);

	if (!lmr)
		return bad_handle(LMR);
	if (ret || !param)
		return ret;
	*param = (DAT_LMR_PARAM){
		.ia_handle = lmr->object.ia,
		.mem_type = lmr->type,
		.region_desc = lmr->description,
		.length = lmr->length,
		.pz_handle = lmr->pz,
		.mem_priv = lmr->rights,
		.va_type = DAT_VA_TYPE_VA,
		.lmr_context = lmr->keys.local,
		.rmr_context = lmr->keys.remote,
		.registered_size = lmr->length,
		.registered_address = lmr->address,
	};
	return DAT_SUCCESS;
}

static bool is_registered(struct ia *ia, const DAT_LMR_TRIPLET *segment)
{
	list_each(node, &ia->objects[DAT_HANDLE_TYPE_PZ])
		if (pz_find_lmr(object_of(node, struct pz), segment, 0))
			return true;
	return false;
}

/* Linux keeps registered memory coherent, so only the arguments are left to check. */
DAT_RETURN lmr_sync_rdma_read(DAT_IA_HANDLE handle, const DAT_LMR_TRIPLET *segments, DAT_VLEN count)
{
	struct ia *ia LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_IA);

	if (!ia)
		return bad_handle(IA);
	for (DAT_VLEN i = 0; i < count; i++)
		if (!segments || !is_registered(ia, &segments[i]))
			return bad_argument(2);
	return DAT_SUCCESS;
}

static void forget_lmr(struct lmr *lmr)
{
	struct transport_mr *mr = lmr->mr;

	lmr->mr = NULL;
	ia_record(lmr->object.ia)->registered.count--;
	ia_record(lmr->object.ia)->registered.bytes -= lmr->length;
	pz_remove_lmr(lmr->pz, lmr);
	groups_quiesce(&lmr->object.device->control);
	table_remove(&lmr->object.ia->lmrs_by_remote_key, &lmr->by_remote_key);
	object_free(&lmr->object);
	transport_mr_free(mr);
}

/* Makes the handle invalid, and may leave the rest to @deferred. Needs no lock from its caller. */
static DAT_RETURN begin_freeing(struct object *object, void (*deferred)(struct object *object))
{
	struct control *control = &object->device->control;
	DAT_RETURN ret = bad_handle(LMR);

	if (control->lock.disabled)
		return ret;
	lock_acquire(&control->leaf);
	if (object_is(object, DAT_HANDLE_TYPE_LMR))
		ret = object->users ? bad_state(LMR_IN_USE) : DAT_SUCCESS;
	if (!ret)
		store_release(&object->type, OBJECT_FREED);
	if (!ret && deferred)
		object_queue_deferred(object, deferred);
	lock_release(&control->leaf);
	return ret;
}

static DAT_RETURN end_freeing(struct lmr *lmr, DAT_RETURN deregistration)
{
	if (deregistration)
		store_release(&lmr->object.type, DAT_HANDLE_TYPE_LMR);
	else
		forget_lmr(lmr);
	return deregistration;
}

void lmr_destroy(struct object *object)
{
	struct lmr *lmr = (struct lmr *)object;

	begin_freeing(object, NULL);
	transport_mr_deregister(lmr->mr);
	forget_lmr(lmr);
}

/* It keeps the control lock, so that no call can find the region half freed. */
static void finish_nested_free(struct object *object)
{
	struct lmr *lmr = (struct lmr *)object;

	groups_leave(&object->device->control);
	if (lmr->mr && end_freeing(lmr, object->users ? bad_state(LMR_IN_USE)
						      : transport_mr_deregister(lmr->mr)))
		log_error(
			"%s: a region that was freed from inside free() is still in use, and stays",
			object->ia->name);
}

static DAT_RETURN free_lmr(DAT_LMR_HANDLE handle)
{
	struct lmr *lmr LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_LMR);
	DAT_RETURN ret = lmr && !lmr->object.ia->closing ? begin_freeing(&lmr->object, NULL)
							 : bad_handle(LMR);

	if (ret)
		return ret;
	begin_pinning(lmr->object.ia);
	ret = transport_mr_deregister(lmr->mr);
	end_pinning(lmr->object.ia);
	return end_freeing(lmr, ret);
}

/* Registration caches call this from their hook in free(), perhaps under any of our locks. */
DAT_RETURN lmr_free(DAT_LMR_HANDLE handle)
{
	return call_is_nested() ? begin_freeing(handle, finish_nested_free) : free_lmr(handle);
}
