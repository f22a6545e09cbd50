/* Binding an RMR, which is a request on an endpoint. */
#include "dapl/memory/rmr.h"
#include "dapl/object/ia.h"
#include "dapl/transfer/ep_state.h"
#include "dapl/transfer/send.h"

enum {
	REMOTE_RIGHTS = DAT_MEM_PRIV_REMOTE_READ_FLAG | DAT_MEM_PRIV_REMOTE_WRITE_FLAG |
			DAT_IB_MEM_PRIV_REMOTE_ATOMIC,
};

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
	if (!object_is(&lmr->object, DAT_HANDLE_TYPE_LMR))
		return bad_handle(LMR); /* another thread is freeing it */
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
	struct send_wr request = { .opcode = OP_BIND, .bind = bind };
	DAT_RETURN ret;

	if (!rmr->mw) {
		ret = transport_mw_alloc(rmr->pz->pd, rmr->scope, &rmr->mw);
		if (ret)
			return ret;
	}
	bind->mw = rmr->mw;
	if (!lmr && !rmr->lmr)
		request = (struct send_wr){ .opcode = OP_WRITE }; /* only to complete in its turn */
	else if (!lmr && rmr->scope == DAT_RMR_SCOPE_EP)
		request.opcode = OP_INVALIDATE;
	else
		bind->mr = lmr ? lmr->mr : rmr->lmr->mr;

	if (!lmr || !rmr->lmr || rmr->scope != DAT_RMR_SCOPE_EP)
		return post_bind(ep, rmr, &request, cookie, flags);
	return post_rebind(ep, rmr, &request, cookie, flags);
}

/* Until its unbind has run, a window belongs to that endpoint's QP, and would outlive it. */
static bool bound_elsewhere(const struct rmr *rmr, const struct ep *ep)
{
	if (rmr->scope != DAT_RMR_SCOPE_EP || !rmr->set || rmr->set->ep == &ep->object)
		return false;
	if (rmr->unconfirmed_binds)
		connection_drain_cqs((struct ep *)rmr->set->ep);
	return rmr->lmr || rmr->unconfirmed_binds;
}

DAT_RETURN rmr_bind(DAT_RMR_HANDLE handle, DAT_LMR_HANDLE lmr_handle, const DAT_LMR_TRIPLET *range,
		    DAT_MEM_PRIV_FLAGS rights, DAT_VA_TYPE va_type, DAT_EP_HANDLE ep_handle,
		    DAT_RMR_COOKIE cookie, DAT_COMPLETION_FLAGS flags, DAT_RMR_CONTEXT *key)
{
	struct rmr *rmr LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_RMR);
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
		ret = check_send_allowed(ep, OP_BIND, flags, bad_argument(8));
	if (ret)
		return ret;
	if (ep->pz != rmr->pz)
		return failure(DAT_PROTECTION_VIOLATION, DAT_NO_SUBTYPE);
	if (!ep->qp)
		return post_bind(ep, rmr, &(struct send_wr){ .opcode = OP_BIND }, cookie, flags);
	if (bound_elsewhere(rmr, ep))
		return failure(DAT_INVALID_STATE, DAT_NO_SUBTYPE);

	if (lmr)
		bind = (struct window_bind){ .address = range->virtual_address,
					     .length = range->segment_length,
					     .rights = rights & REMOTE_RIGHTS };
	ret = post_window_change(rmr, ep, lmr, &bind, cookie, flags);
	if (ret)
		return ret;
	rmr_move(rmr, &ep->connection->rmrs);
	if (lmr) {
		lmr->object.users++;
		rmr->lmr = lmr;
		rmr->range = *range;
		rmr->rights = rights;
		rmr->key = bind.key;
		table_add(&rmr->object.ia->rmrs_by_key, &rmr->by_key, rmr->key);
		table_add(&rmr->set->by_key, &rmr->by_key_in_set, rmr->key);
	}
	if (key)
		*key = rmr->key;
	return DAT_SUCCESS;
}
