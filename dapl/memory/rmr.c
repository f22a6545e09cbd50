/* Remote memory regions, which are memory windows. An RMR shows the last bind that was posted. */
#include "dapl/memory/rmr.h"
#include "dapl/object/ia.h"

static void rmr_unbind(struct rmr *rmr)
{
	if (rmr->set) {
		object_enter(rmr->set->ep);
		table_remove(&rmr->set->by_key, &rmr->by_key_in_set);
	}
	rmr->invalidated = false;
	if (rmr->lmr)
		rmr->lmr->object.users--;
	table_remove(&rmr->object.ia->rmrs_by_key, &rmr->by_key);
	rmr->lmr = NULL;
	rmr->range = (DAT_LMR_TRIPLET){ 0 };
	rmr->rights = 0;
	rmr->key = 0;
}

void rmr_move(struct rmr *rmr, struct rmr_set *set)
{
	rmr_unbind(rmr);
	list_remove(&rmr->in_set);
	rmr->set = set;
	if (set)
		list_append(&set->rmrs, &rmr->in_set);
}

static void drop_window(struct rmr *rmr)
{
	if (rmr->mw)
		transport_mw_free(rmr->mw);
	rmr->mw = NULL;
	rmr->unconfirmed_binds = 0;
	rmr_unbind(rmr);
}

static struct rmr *find_bound(struct ia *ia, DAT_RMR_CONTEXT key)
{
	struct table_node *node = table_find(&ia->rmrs_by_key, key);

	return node ? container_of(node, struct rmr, by_key) : NULL;
}

static void unbind_if_invalidated(struct object *object)
{
	struct rmr *rmr = (struct rmr *)object;

	if (rmr->set)
		object_enter(rmr->set->ep);
	if (rmr->invalidated)
		rmr_unbind(rmr);
}

void rmr_invalidate(struct rmr_set *set, DAT_RMR_CONTEXT key)
{
	struct table_node *node = table_find(&set->by_key, key);
	struct rmr *rmr = node ? container_of(node, struct rmr, by_key_in_set) : NULL;

	if (!rmr)
		return;
	rmr->invalidated = true;
	object_defer(&rmr->object, unbind_if_invalidated);
}

/* After a bind that failed or may yet, only a freed window is sure to grant nothing. */
void rmrs_disconnect(struct rmr_set *set)
{
	list_each(node, &set->rmrs) {
		struct rmr *rmr = container_of(node, struct rmr, in_set);

		if (rmr->scope == DAT_RMR_SCOPE_EP || rmr->unconfirmed_binds > 0)
			drop_window(rmr);
		table_remove(&set->by_key, &rmr->by_key_in_set);
		list_remove(node);
		rmr->set = NULL;
	}
}

DAT_RETURN rmr_locate(const struct pz *pz, const DAT_RMR_TRIPLET *range, DAT_LMR_TRIPLET *segment)
{
	const struct rmr *rmr = find_bound(pz->object.ia, range->rmr_context);
	struct table_node *lmr = table_find(&pz->object.ia->lmrs_by_remote_key, range->rmr_context);

	if (!rmr && !lmr)
		return failure(DAT_PRIVILEGES_VIOLATION, DAT_PRIVILEGES_WRITE);
	if (rmr && !range_holds(rmr->range.virtual_address, rmr->range.segment_length,
				range->virtual_address, range->segment_length))
		return bad_argument(2);
	*segment = (DAT_LMR_TRIPLET){
		.virtual_address = range->virtual_address,
		.segment_length = range->segment_length,
		.lmr_context =
			(rmr ? rmr->lmr : container_of(lmr, struct lmr, by_remote_key))->keys.local,
	};
	return DAT_SUCCESS;
}

static DAT_RETURN create_rmr(DAT_PZ_HANDLE handle, DAT_RMR_SCOPE scope, DAT_RMR_HANDLE *result)
{
	struct pz *pz LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_PZ);
	const struct transport_info *info;
	struct rmr *rmr;
	DAT_RETURN ret;

	if (!pz)
		return bad_handle(PZ);
	if (!result)
		return bad_argument(2);
	info = &pz->object.device->info;
	if (!(scope == DAT_RMR_SCOPE_EP ? info->ep_windows : info->pz_windows))
		return not_supported();
	rmr = object_new(pz->object.device, pz->object.ia, DAT_HANDLE_TYPE_RMR, sizeof(*rmr));
	if (!rmr)
		return out_of(MEMORY);
	rmr->pz = pz;
	pz->object.users++;
	rmr->scope = scope;
	list_init(&rmr->in_set);
	ret = transport_mw_alloc(pz->pd, scope, &rmr->mw);
	if (ret)
		rmr_destroy(&rmr->object);
	else
		*result = rmr;
	return ret;
}

DAT_RETURN rmr_create(DAT_PZ_HANDLE handle, DAT_RMR_HANDLE *result)
{
	return create_rmr(handle, DAT_RMR_SCOPE_PZ, result);
}

DAT_RETURN rmr_create_for_ep(DAT_PZ_HANDLE handle, DAT_RMR_HANDLE *result)
{
	return create_rmr(handle, DAT_RMR_SCOPE_EP, result);
}

DAT_RETURN rmr_query(DAT_RMR_HANDLE handle, DAT_RMR_PARAM_MASK mask, DAT_RMR_PARAM *param)
{
	struct rmr *rmr LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_RMR);
	DAT_RETURN ret = check_query(mask, DAT_RMR_FIELD_ALL, param);

	if (!rmr)
		return bad_handle(RMR);
	if (ret || !param)
		return ret;
	*param = (DAT_RMR_PARAM){
		.ia_handle = rmr->object.ia,
		.pz_handle = rmr->pz,
		.lmr_triplet = rmr->range,
		.mem_priv = rmr->rights,
		.rmr_context = rmr->key,
		.rmr_scope = rmr->scope,
		.va_type = DAT_VA_TYPE_VA,
	};
	return DAT_SUCCESS;
}

void rmr_destroy(struct object *object)
{
	struct rmr *rmr = (struct rmr *)object;

	drop_window(rmr);
	rmr_move(rmr, NULL);
	rmr->pz->object.users--;
	object_free(object);
}

DAT_RETURN rmr_free(DAT_RMR_HANDLE handle)
{
	struct rmr *rmr LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_RMR);

	if (!rmr)
		return bad_handle(RMR);
	rmr_destroy(&rmr->object);
	return DAT_SUCCESS;
}
