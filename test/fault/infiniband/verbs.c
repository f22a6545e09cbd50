/* The model's side of libibverbs. */
#include <endian.h>
#include <errno.h>
#include <stdatomic.h>

#include "test/fault/infiniband/model.h"
#include "test/fault/interposer/real.h"

#undef ibv_query_port

enum {
	SOFT_ROCE_QP_NUMBERS = 1 << 20,
	NOBODYS_QP_NUMBER = 0xfffffe,
	SM_LID = 1,
	UCM_QKEY = 0x78654321,
};

static __typeof__(((struct verbs_context *)NULL)->query_port) driver_query_port;
static __typeof__(((struct ibv_context_ops *)NULL)->post_send) driver_post_send;
static uint8_t pkey_indexes[SOFT_ROCE_QP_NUMBERS];
static bool has_ucm_qkey[SOFT_ROCE_QP_NUMBERS];
static long drop_percent, drop_seed;

static void describe_port(struct ibv_context *context, uint8_t port, struct ibv_port_attr *attr)
{
	union ibv_gid gid;

	roce_gid(context, port, &gid);
	attr->link_layer = IBV_LINK_LAYER_INFINIBAND;
	attr->lid = lid_of(&gid);
	attr->sm_lid = SM_LID;
	attr->pkey_tbl_len = PKEY_TABLE_LENGTH;
	attr->flags = subnet.needs_grh ? IBV_QPF_GRH_REQUIRED : 0;
}

static int query_port(struct ibv_context *context, uint8_t port, struct ibv_port_attr *attr,
		      size_t size)
{
	int error = driver_query_port(context, port, attr, size);

	if (!error)
		describe_port(context, port, attr);
	return error;
}

/* Programs that were built with older headers call this one. */
int ibv_query_port(struct ibv_context *context, uint8_t port, struct _compat_ibv_port_attr *attr)
{
	int error = REAL(ibv_query_port)(context, port, attr);

	if (!error)
		describe_port(context, port, (struct ibv_port_attr *)attr);
	return error;
}

int ibv_query_pkey(struct ibv_context *context, uint8_t port, int index, __be16 *pkey)
{
	(void)context, (void)port;
	if (index < 0 || index >= PKEY_TABLE_LENGTH) {
		errno = ENOENT;
		return -1;
	}
	*pkey = htobe16(subnet.pkeys[index]);
	return 0;
}

/* The seed and the count of datagrams so far decide it, through SplitMix64. */
static bool is_dropped(void)
{
	static _Atomic uint64_t sent;
	uint64_t bits = (((uint64_t)drop_seed << 32) + ++sent) * 0x9e3779b97f4a7c15;

	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
	return (long)((bits ^ bits >> 31) % 100) < drop_percent;
}

/* A lost datagram still completes, so it is sent, but to nobody. */
static int post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **refused)
{
	if (qp->qp_type != IBV_QPT_UD)
		return driver_post_send(qp, wr, refused);
	for (; wr; wr = wr->next) {
		struct ibv_send_wr one = *wr;
		int error;

		one.next = NULL;
		if (is_dropped())
			one.wr.ud.remote_qpn = NOBODYS_QP_NUMBER;
		error = driver_post_send(qp, &one, refused);
		if (error) {
			*refused = wr;
			return error;
		}
	}
	return 0;
}

struct ibv_context *ibv_open_device(struct ibv_device *device)
{
	struct ibv_context *context = REAL(ibv_open_device)(device);

	if (!context)
		return NULL;
	driver_query_port = verbs_get_ctx(context)->query_port;
	verbs_get_ctx(context)->query_port = query_port;
	drop_percent = model_setting("IB_MODEL_DROP_PERCENT", 0);
	drop_seed = model_setting("IB_MODEL_SEED", 1);
	driver_post_send = context->ops.post_send;
	if (drop_percent)
		context->ops.post_send = post_send;
	return context;
}

/* The index may be any in the table until the QP starts to take packets. */
static bool check_partition(const struct ibv_qp *qp, const struct ibv_qp_attr *attr, int mask)
{
	uint8_t *index = &pkey_indexes[qp->qp_num % SOFT_ROCE_QP_NUMBERS];

	if (mask & IBV_QP_PKEY_INDEX) {
		if (attr->pkey_index >= PKEY_TABLE_LENGTH)
			return refuse("the partition table has no index %u", attr->pkey_index);
		*index = attr->pkey_index;
	}
	if (mask & IBV_QP_QKEY)
		has_ucm_qkey[qp->qp_num % SOFT_ROCE_QP_NUMBERS] = attr->qkey == UCM_QKEY;
	/* ucm's own messages go in the first partition, if its members can talk. */
	if (qp->qp_type == IBV_QPT_UD && has_ucm_qkey[qp->qp_num % SOFT_ROCE_QP_NUMBERS] &&
	    !*index && subnet.pkeys[0] > PARTITION_MASK)
		return true;
	if (mask & IBV_QP_STATE && attr->qp_state == IBV_QPS_RTR && *index != partition_index())
		return refuse("index %u is not that of partition %#x", *index, subnet.pkey);
	return true;
}

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *given, int mask)
{
	struct ibv_qp_attr attr = *given;

	if (mask & STRAY_MASK_BITS) {
		refuse("the mask %#x has bits for RoCE", mask);
		return EINVAL;
	}
	if (!check_partition(qp, &attr, mask) ||
	    (mask & IBV_QP_AV && !path_to_roce(qp->context, &attr.ah_attr)))
		return EINVAL;
	attr.pkey_index = 0;
	return REAL(ibv_modify_qp)(qp, &attr, mask);
}

struct ibv_ah *ibv_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *given)
{
	struct ibv_ah_attr path = *given;

	return path_to_roce(pd->context, &path) ? REAL(ibv_create_ah)(pd, &path) : NULL;
}
