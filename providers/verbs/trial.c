/* Finding out what a device has by making one, when it is opened. */
#include "providers/verbs/trial.h"

#include <errno.h>

/* Several drivers claim windows that their libraries lack. A shortage is no sign of that. */
static bool has_window(struct ibv_pd *pd, enum ibv_mw_type type)
{
	struct ibv_mw *mw;

	errno = 0;
	mw = ibv_alloc_mw(pd, type);
	if (!mw)
		return errno == ENOMEM;
	ibv_dealloc_mw(mw);
	return true;
}

static void try_windows(const struct transport *transport, struct ibv_pd *pd,
			struct transport_info *info)
{
	unsigned flags = transport->limits.device_cap_flags;

	info->pz_windows = (flags & IBV_DEVICE_MEM_WINDOW) && has_window(pd, IBV_MW_TYPE_1);
	info->ep_windows =
		(flags & (IBV_DEVICE_MEM_WINDOW_TYPE_2A | IBV_DEVICE_MEM_WINDOW_TYPE_2B)) &&
		has_window(pd, IBV_MW_TYPE_2);
}

/* The library refuses a size before it allocates anything, so only the last try costs. */
static bool is_too_deep(struct ibv_pd *pd, struct ibv_cq *cq, int depth, int segments)
{
	struct ibv_qp_init_attr attr = {
		.send_cq = cq,
		.recv_cq = cq,
		.cap = { .max_send_wr = (uint32_t)depth,
			 .max_recv_wr = 1,
			 .max_send_sge = (uint32_t)segments,
			 .max_recv_sge = 1 },
		.qp_type = IBV_QPT_RC,
	};
	struct ibv_qp *qp;

	errno = EINVAL; /* not every driver sets it */
	qp = ibv_create_qp(pd, &attr);
	if (!qp)
		return errno == EINVAL;
	ibv_destroy_qp(qp);
	return false;
}

static DAT_RETURN try_depths(const struct transport *transport, struct ibv_pd *pd,
			     struct transport_info *info)
{
	struct ibv_cq *cq = ibv_create_cq(transport->verbs, 1, NULL, NULL, 0);

	if (!cq)
		return system_failure(errno, DAT_RESOURCE_TEVD, "create a completion queue");
	info->sure_segments = MIN(transport->quirks.sure_segments, transport->limits.max_sge);
	info->sure_depth = transport->limits.max_qp_wr;
	while (info->sure_depth > 1 && is_too_deep(pd, cq, info->sure_depth, info->sure_segments))
		info->sure_depth /= 2;
	ibv_destroy_cq(cq);
	return DAT_SUCCESS;
}

DAT_RETURN try_device(const struct transport *transport, struct transport_info *info)
{
	struct ibv_pd *pd = ibv_alloc_pd(transport->verbs);
	DAT_RETURN ret;

	if (!pd)
		return system_failure(errno, DAT_RESOURCE_PROTECTION_DOMAIN,
				      "allocate a protection domain");
	try_windows(transport, pd, info);
	ret = transport->quirks.sure_segments ? try_depths(transport, pd, info) : DAT_SUCCESS;
	ibv_dealloc_pd(pd);
	return ret;
}
