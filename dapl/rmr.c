/* Remote memory regions, which are memory windows. An RMR shows the last bind that was posted. */
#include "dapl/connection.h"
#include "dapl/ia.h"
#include "dapl/memory.h"
#include "dapl/post.h"

enum {
	REMOTE_RIGHTS = DAT_MEM_PRIV_REMOTE_READ_FLAG | DAT_MEM_PRIV_REMOTE_WRITE_FLAG |
			DAT_IB_MEM_PRIV_REMOTE_ATOMIC,
};

static void unbind(struct rmr *rmr)
{
	if (rmr->lmr)
		rmr->lmr->object.users--;
	rmr->lmr = NULL;
	rmr->range = (DAT_LMR_TRIPLET){ 0 };
	rmr->rights = 0;
	rmr->key = 0;
}

static void drop_window(struct rmr *rmr)
{
	if (rmr->mw)
		transport_mw_free(rmr->mw);
	rmr->mw = NULL;
	rmr->unconfirmed_binds = 0;
	unbind(rmr);
}

void rmrs_invalidate(struct list *rmrs, DAT_RMR_CONTEXT key)
{
	list_each(node, rmrs) {
		struct rmr *rmr = container_of(node, struct rmr, in_connection);

		if (rmr->key == key)
			unbind(rmr);
	}
}

/* After a bind that failed or may yet, only a freed window is sure to grant nothing. */
void rmrs_disconnect(struct list *rmrs)
{
	list_each(node, rmrs) {
		struct rmr *rmr = container_of(node, struct rmr, in_connection);

		list_remove(node);
		if (rmr->scope == DAT_RMR_SCOPE_EP || rmr->unconfirmed_binds > 0)
			drop_window(rmr);
	}
}

DAT_RETURN rmr_locate(const struct pz *pz, const DAT_RMR_TRIPLET *range, DAT_LMR_TRIPLET *segment)
{
	struct ia *ia = pz->object.ia;

	*segment = (DAT_LMR_TRIPLET){ .virtual_address = range->virtual_address,
				      .segment_length = range->segment_length };
	list_each(node, &ia->objects[DAT_HANDLE_TYPE_RMR]) {
		const struct rmr *rmr = object_of(node, struct rmr);

		if (!rmr->lmr || rmr->key != range->rmr_context)
			continue;
		segment->lmr_context = rmr->lmr->keys.local;
		return range_holds(rmr->range.virtual_address, rmr->range.segment_length,
				   range->virtual_address, range->segment_length)
			       ? DAT_SUCCESS
			       : bad_argument(2);
	}
	list_each(node, &ia->objects[DAT_HANDLE_TYPE_LMR]) {
		const struct lmr *lmr = object_of(node, struct lmr);

		segment->lmr_context = lmr->keys.local;
		if (lmr->keys.remote == range->rmr_context)
			return DAT_SUCCESS;
	}
	return failure(DAT_PRIVILEGES_VIOLATION, DAT_PRIVILEGES_WRITE);
}

static DAT_RETURN create(DAT_PZ_HANDLE handle, DAT_RMR_SCOPE scope, DAT_RMR_HANDLE *result)
{
	struct pz *pz HELD = hold(handle, DAT_HANDLE_TYPE_PZ);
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
	list_init(&rmr->in_connection);
	ret = transport_mw_alloc(pz->pd, scope, &rmr->mw);
	if (ret)
		rmr_destroy(&rmr->object);
	else
		*result = rmr;
	return ret;
}

DAT_RETURN rmr_create(DAT_PZ_HANDLE handle, DAT_RMR_HANDLE *result)
{
	return create(handle, DAT_RMR_SCOPE_PZ, result);
}

DAT_RETURN rmr_create_for_ep(DAT_PZ_HANDLE handle, DAT_RMR_HANDLE *result)
{
	return create(handle, DAT_RMR_SCOPE_EP, result);
}

DAT_RETURN rmr_query(DAT_RMR_HANDLE handle, DAT_RMR_PARAM_MASK mask, DAT_RMR_PARAM *param)
{
	struct rmr *rmr HELD = hold(handle, DAT_HANDLE_TYPE_RMR);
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

/* DAT 1.2 has no LMR handle here, so without one the range's key decides. */
static DAT_RETURN find_lmr(const struct rmr *rmr, DAT_LMR_HANDLE handle,
			   const DAT_LMR_TRIPLET *range, unsigned rights, struct lmr **result)
{
	struct lmr *lmr = object_in(rmr->object.ia, handle, DAT_HANDLE_TYPE_LMR);

	if (handle && !lmr)
		return bad_handle(LMR);
	if (!lmr)
		lmr = pz_find_lmr(rmr->pz, range, 0);
	if (!lmr)
		return segment_fault(rmr->pz, range, 0);
	if (lmr->pz != rmr->pz)
		return failure(DAT_PROTECTION_VIOLATION, DAT_NO_SUBTYPE);
	if (!range_holds(lmr->address, lmr->length, range->virtual_address, range->segment_length))
		return bad_argument(3);
	if ((rights & DAT_MEM_PRIV_REMOTE_READ_FLAG) &&
	    !(lmr->rights & DAT_MEM_PRIV_LOCAL_READ_FLAG))
		return failure(DAT_PRIVILEGES_VIOLATION, DAT_PRIVILEGES_RDMA_READ);
	if ((rights & (DAT_MEM_PRIV_REMOTE_WRITE_FLAG | DAT_IB_MEM_PRIV_REMOTE_ATOMIC)) &&
	    !(lmr->rights & DAT_MEM_PRIV_LOCAL_WRITE_FLAG))
		return failure(DAT_PRIVILEGES_VIOLATION, DAT_PRIVILEGES_RDMA_WRITE);
	*result = lmr;
	return DAT_SUCCESS;
}

/* With no @lmr, it unbinds. */
static DAT_RETURN post_window_change(struct rmr *rmr, struct ep *ep, const struct lmr *lmr,
				     struct window_bind *bind, DAT_RMR_COOKIE cookie,
				     DAT_COMPLETION_FLAGS flags)
{
	struct request request = { .opcode = OP_BIND, .bind = bind };
	DAT_RETURN ret;

	if (!rmr->mw) {
		ret = transport_mw_alloc(rmr->pz->pd, rmr->scope, &rmr->mw);
		if (ret)
			return ret;
	}
	bind->mw = rmr->mw;
	if (!lmr && !rmr->lmr)
		request = (struct request){ .opcode = OP_WRITE }; /* only to complete in its turn */
	else if (!lmr && rmr->scope == DAT_RMR_SCOPE_EP)
		request.opcode = OP_INVALIDATE;
	else
		bind->mr = lmr ? lmr->mr : rmr->lmr->mr;

	if (!lmr || !rmr->lmr || rmr->scope != DAT_RMR_SCOPE_EP)
		return post_bind(ep, rmr, &request, cookie, flags);
	ret = post_invalidate_before_bind(ep, bind);
	if (ret)
		return ret;
	unbind(rmr);
	ret = post_bind(ep, rmr, &request, cookie, flags);
	/* Nothing will confirm the invalidation, so the window stays with this connection. */
	if (ret)
		rmr->unconfirmed_binds++;
	return ret;
}

/* Until its unbind has run, a window belongs to that endpoint's QP, and would outlive it. */
static bool bound_elsewhere(const struct rmr *rmr, const struct ep *ep)
{
	if (rmr->scope != DAT_RMR_SCOPE_EP || rmr->binder == ep)
		return false;
	if (rmr->unconfirmed_binds)
		connection_collect(rmr->binder);
	return rmr->lmr || rmr->unconfirmed_binds;
}

DAT_RETURN rmr_bind(DAT_RMR_HANDLE handle, DAT_LMR_HANDLE lmr_handle, const DAT_LMR_TRIPLET *range,
		    DAT_MEM_PRIV_FLAGS rights, DAT_VA_TYPE va_type, DAT_EP_HANDLE ep_handle,
		    DAT_RMR_COOKIE cookie, DAT_COMPLETION_FLAGS flags, DAT_RMR_CONTEXT *key)
{
	struct rmr *rmr HELD = hold(handle, DAT_HANDLE_TYPE_RMR);
	struct window_bind bind = { 0 };
	struct lmr *lmr = NULL;
	struct ep *ep;
	DAT_RETURN ret;

	if (!rmr)
		return bad_handle(RMR);
	ep = object_in(rmr->object.ia, ep_handle, DAT_HANDLE_TYPE_EP);
	if (!ep)
		return bad_handle(EP);
	if (!range)
		return bad_argument(3);
	if (rights & ~(unsigned)ALL_MEMORY_RIGHTS)
		return bad_argument(4);
	ret = check_va_type(va_type, bad_argument(5));
	if (!ret && range->segment_length)
		ret = find_lmr(rmr, lmr_handle, range, rights, &lmr);
	if (!ret)
		ret = admit_request(ep, OP_BIND, flags, bad_argument(8));
	if (ret)
		return ret;
	if (ep->pz != rmr->pz)
		return failure(DAT_PROTECTION_VIOLATION, DAT_NO_SUBTYPE);
	if (!ep->link)
		return post_bind(ep, rmr, &(struct request){ .opcode = OP_BIND }, cookie, flags);
	if (bound_elsewhere(rmr, ep))
		return failure(DAT_INVALID_STATE, DAT_NO_SUBTYPE);

	if (lmr)
		bind = (struct window_bind){ .address = range->virtual_address,
					     .length = range->segment_length,
					     .rights = rights & REMOTE_RIGHTS };
	ret = post_window_change(rmr, ep, lmr, &bind, cookie, flags);
	if (ret)
		return ret;
	unbind(rmr);
	list_remove(&rmr->in_connection);
	list_append(&ep->connection->rmrs, &rmr->in_connection);
	rmr->binder = ep;
	if (lmr) {
		lmr->object.users++;
		rmr->lmr = lmr;
		rmr->range = *range;
		rmr->rights = rights;
		rmr->key = bind.key;
	}
	if (key)
		*key = rmr->key;
	return DAT_SUCCESS;
}

void rmr_destroy(struct object *object)
{
	struct rmr *rmr = (struct rmr *)object;

	drop_window(rmr);
	list_remove(&rmr->in_connection);
	rmr->pz->object.users--;
	object_free(object);
}

DAT_RETURN rmr_free(DAT_RMR_HANDLE handle)
{
	struct rmr *rmr HELD = hold(handle, DAT_HANDLE_TYPE_RMR);

	if (!rmr)
		return bad_handle(RMR);
	rmr_destroy(&rmr->object);
	return DAT_SUCCESS;
}
