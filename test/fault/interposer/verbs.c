/* Wrappers for libibverbs: its functions, and those that go through a context's table. */
#include "test/fault/interposer/rdma.h"
#include "test/fault/interposer/wrap.h"

#undef ibv_reg_mr

struct quirks quirks;
struct sightings sightings;

static struct ibv_context_ops driver;
static __typeof__(((struct verbs_context *)NULL)->query_port) driver_query_port;
static int extra_registrations;

/*
 * As on a device that has been removed, the object goes although the call fails. The driver then
 * leaves its memory alone.
 */
#define DESTROYER(name, type, kind, real)                                                          \
	int name(type *object)                                                                     \
	{                                                                                          \
		bool fails = FAILS(EIO);                                                           \
		int error;                                                                         \
                                                                                                   \
		retire(object);                                                                    \
		spare_block(fails ? object : NULL);                                                \
		error = real(object);                                                              \
		spare_block(NULL);                                                                 \
		if (error)                                                                         \
			hold(kind, object, CALLER);                                                \
		return fails ? EIO : error;                                                        \
	}
#define OPERATION(name, parameters, arguments)                                                     \
	static int name parameters                                                                 \
	{                                                                                          \
		return FAILS(ENOMEM) ? ENOMEM : driver.name arguments;                             \
	}

/* clang-format off */
MAKER(struct ibv_pd *, ibv_alloc_pd, (struct ibv_context *context), (context), ENOMEM, HELD_PD)
MAKER(struct ibv_comp_channel *, ibv_create_comp_channel, (struct ibv_context *context),
      (context), EMFILE, HELD_CHANNEL)
MAKER(struct ibv_srq *, ibv_create_srq, (struct ibv_pd *pd, struct ibv_srq_init_attr *attr),
      (pd, attr), ENOMEM, HELD_SRQ)
MAKER(struct ibv_ah *, ibv_create_ah, (struct ibv_pd *pd, struct ibv_ah_attr *attr), (pd, attr),
      ENOMEM, HELD_AH)

FALLIBLE(int, ibv_query_device, (struct ibv_context *context, struct ibv_device_attr *attr),
	 (context, attr), ENOMEM, ENOMEM)
FALLIBLE(int, ibv_resize_cq, (struct ibv_cq *cq, int size), (cq, size), ENOMEM, ENOMEM)
FALLIBLE(int, ibv_modify_srq, (struct ibv_srq *srq, struct ibv_srq_attr *attr, int mask),
	 (srq, attr, mask), ENOMEM, ENOMEM)
FALLIBLE(int, ibv_get_cq_event,
	 (struct ibv_comp_channel *channel, struct ibv_cq **cq, void **context),
	 (channel, cq, context), EINTR, -1)

DESTROYER(ibv_close_device, struct ibv_context, HELD_CONTEXT, REAL(ibv_close_device))
DESTROYER(ibv_dealloc_pd, struct ibv_pd, HELD_PD, REAL(ibv_dealloc_pd))
DESTROYER(ibv_destroy_comp_channel, struct ibv_comp_channel, HELD_CHANNEL,
	  REAL(ibv_destroy_comp_channel))
DESTROYER(ibv_destroy_cq, struct ibv_cq, HELD_CQ, REAL(ibv_destroy_cq))
DESTROYER(ibv_destroy_qp, struct ibv_qp, HELD_QP, REAL(ibv_destroy_qp))
DESTROYER(ibv_destroy_srq, struct ibv_srq, HELD_SRQ, REAL(ibv_destroy_srq))
DESTROYER(ibv_destroy_ah, struct ibv_ah, HELD_AH, REAL(ibv_destroy_ah))
static DESTROYER(dealloc_mw, struct ibv_mw, HELD_MW, driver.dealloc_mw)

OPERATION(bind_mw, (struct ibv_qp *qp, struct ibv_mw *mw, struct ibv_mw_bind *bind),
	  (qp, mw, bind))
OPERATION(req_notify_cq, (struct ibv_cq *cq, int solicited), (cq, solicited))
OPERATION(post_recv, (struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **refused),
	  (qp, wr, refused))
OPERATION(post_srq_recv,
	  (struct ibv_srq *srq, struct ibv_recv_wr *wr, struct ibv_recv_wr **refused),
	  (srq, wr, refused))

static int post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **refused)
/* clang-format on */
{
	if (wr->send_flags & IBV_SEND_INLINE)
		sightings.inline_posts++;
	if (quirks.lists_are_cut && wr->next) {
		struct ibv_send_wr first = *wr;

		first.next = NULL;
		driver.post_send(qp, &first, refused);
		*refused = wr->next;
		return ENOMEM;
	}
	*refused = wr;
	if (quirks.binds_are_refused && (wr->next ? wr->next : wr)->opcode == IBV_WR_BIND_MW)
		return ENOMEM;
	return FAILS(ENOMEM) ? ENOMEM : driver.post_send(qp, wr, refused);
}

static int poll_cq(struct ibv_cq *cq, int count, struct ibv_wc *completions)
{
	return quirks.polls_fail || FAILS(EIO) ? -1 : driver.poll_cq(cq, count, completions);
}

static struct ibv_mw *alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type)
{
	return FAILS(ENOMEM) ? NULL : hold(HELD_MW, driver.alloc_mw(pd, type), CALLER);
}

static int query_port(struct ibv_context *context, uint8_t port, struct ibv_port_attr *attr,
		      size_t size)
{
	return FAILS(ENOMEM) ? ENOMEM : driver_query_port(context, port, attr, size);
}

struct ibv_context *ibv_open_device(struct ibv_device *device)
{
	struct ibv_context *context = FAILS(EMFILE) ? NULL : REAL(ibv_open_device)(device);

	if (!context || !is_ours(CALLER))
		return context;
	driver = context->ops;
	driver_query_port = verbs_get_ctx(context)->query_port;
	verbs_get_ctx(context)->query_port = query_port;
	context->ops.alloc_mw = driver.alloc_mw ? alloc_mw : NULL;
	context->ops.bind_mw = bind_mw;
	context->ops.dealloc_mw = dealloc_mw;
	context->ops.poll_cq = poll_cq;
	context->ops.req_notify_cq = req_notify_cq;
	context->ops.post_srq_recv = post_srq_recv;
	context->ops.post_send = post_send;
	context->ops.post_recv = post_recv;
	return hold(HELD_CONTEXT, context, CALLER);
}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int size, void *owner,
			     struct ibv_comp_channel *channel, int vector)
{
	struct ibv_cq *cq;

	if (FAILS(ENOMEM))
		return NULL;
	cq = REAL(ibv_create_cq)(context, quirks.cqs_overflow ? 1 : size, owner, channel, vector);
	if (cq && quirks.cqs_overflow)
		cq->cqe = size;
	return hold(HELD_CQ, cq, CALLER);
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr)
{
	if (quirks.deepest_qp && (attr->cap.max_send_wr > quirks.deepest_qp ||
				  attr->cap.max_recv_wr > quirks.deepest_qp)) {
		errno = EINVAL;
		return NULL;
	}
	return FAILS(ENOMEM) ? NULL : hold(HELD_QP, REAL(ibv_create_qp)(pd, attr), CALLER);
}

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask)
{
	if (mask & IBV_QP_AV)
		sightings.path = attr->ah_attr;
	return FAILS(ENOMEM) ? ENOMEM : REAL(ibv_modify_qp)(qp, attr, mask);
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *address, size_t length, int access)
{
	if (FAILS(ENOMEM))
		return NULL;
	if (!quirks.regions_are_shared)
		return hold(HELD_MR, REAL(ibv_reg_mr)(pd, address, length, access), CALLER);
	extra_registrations++;
	return newest(HELD_MR);
}

/* This one fails with the region still there, since dat_lmr_free() can be called again. */
int ibv_dereg_mr(struct ibv_mr *mr)
{
	int error;

	if (FAILS(ENOMEM))
		return ENOMEM;
	if (extra_registrations && mr == newest(HELD_MR)) {
		extra_registrations--;
		return 0;
	}
	let_go(mr);
	error = REAL(ibv_dereg_mr)(mr);
	if (error)
		hold(HELD_MR, mr, CALLER);
	return error;
}
