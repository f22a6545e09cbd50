/*
 * An LD_PRELOAD library that makes the RDMA device a poor one: small limits, queues of exactly the
 * size asked, and no inline data, atomics, windows or resizing. It refuses what a real device would
 * refuse, and aborts where one would overflow a CQ.
 */
#include <errno.h>
#include <infiniband/verbs.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "test/fault/interposer/real.h"
#include "test/fault/small_device.h"

#undef ibv_reg_mr

struct cq_record {
	struct cq_record *next;
	struct ibv_cq *cq;
	int count;
	struct ibv_wc entries[SMALL_CQ_DEPTH + 1];
};

struct qp_record {
	struct qp_record *next;
	struct ibv_qp *qp;
	struct ibv_qp_cap cap;
	uint32_t receives, requests;
	uint64_t request_ids[SMALL_QUEUE_DEPTH];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct cq_record *cqs;
static struct qp_record *qps;
static struct ibv_context_ops driver;

/* These two give the link to the record of an object, which must have one. */
static struct cq_record **find_cq(const struct ibv_cq *cq)
{
	struct cq_record **link = &cqs;

	while ((*link)->cq != cq)
		link = &(*link)->next;
	return link;
}

static struct qp_record **find_qp(const struct ibv_qp *qp)
{
	struct qp_record **link = &qps;

	while ((*link)->qp != qp)
		link = &(*link)->next;
	return link;
}

static void take_lock(void)
{
	pthread_mutex_lock(&lock);
}

static void drop_lock(void)
{
	pthread_mutex_unlock(&lock);
}

static __attribute__((constructor)) void survive_forks(void)
{
	pthread_atfork(take_lock, drop_lock, drop_lock);
}

static void *refuse(int error)
{
	errno = error;
	return NULL;
}

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *attr)
{
	int error = REAL(ibv_query_device)(context, attr);

	attr->max_sge = attr->max_srq_sge = SMALL_SEGMENTS;
	attr->max_sge_rd = SMALL_READ_SEGMENTS;
	attr->max_qp_wr = attr->max_srq_wr = SMALL_QUEUE_DEPTH;
	attr->max_cqe = SMALL_CQ_DEPTH;
	attr->max_qp_rd_atom = attr->max_qp_init_rd_atom = SMALL_READS;
	attr->max_mw = 0;
	attr->atomic_cap = IBV_ATOMIC_NONE;
	attr->device_cap_flags &= ~(IBV_DEVICE_MEM_WINDOW | IBV_DEVICE_MEM_WINDOW_TYPE_2A |
				    IBV_DEVICE_MEM_WINDOW_TYPE_2B | IBV_DEVICE_SRQ_RESIZE);
	return error;
}

struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *address, size_t length, uint64_t iova,
				unsigned access)
{
	if (access & (IBV_ACCESS_MW_BIND | IBV_ACCESS_REMOTE_ATOMIC))
		return refuse(EINVAL);
	return REAL(ibv_reg_mr_iova2)(pd, address, length, iova, access);
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *address, size_t length, int access)
{
	return ibv_reg_mr_iova2(pd, address, length, (uintptr_t)address, access);
}

/* The real one is larger, so that an overflow can be seen. */
struct ibv_cq *ibv_create_cq(struct ibv_context *context, int size, void *owner,
			     struct ibv_comp_channel *channel, int vector)
{
	struct cq_record *record;
	struct ibv_cq *cq;

	if (size < 1 || size > SMALL_CQ_DEPTH)
		return refuse(EINVAL);
	cq = REAL(ibv_create_cq)(context, size + 1, owner, channel, vector);
	if (!cq)
		return NULL;
	cq->cqe = size;
	record = calloc(1, sizeof(*record));
	record->cq = cq;
	take_lock();
	record->next = cqs;
	cqs = record;
	drop_lock();
	return cq;
}

int ibv_resize_cq(struct ibv_cq *cq, int size)
{
	(void)cq, (void)size;
	return EOPNOTSUPP;
}

int ibv_destroy_cq(struct ibv_cq *cq)
{
	struct cq_record **link, *gone;

	take_lock();
	link = find_cq(cq);
	gone = *link;
	*link = gone->next;
	drop_lock();
	free(gone);
	return REAL(ibv_destroy_cq)(cq);
}

struct ibv_srq *ibv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *init)
{
	struct ibv_srq_attr asked = init->attr;
	struct ibv_srq *srq;

	if (asked.max_wr > SMALL_QUEUE_DEPTH || asked.max_sge > SMALL_SEGMENTS)
		return refuse(EINVAL);
	srq = REAL(ibv_create_srq)(pd, init);
	init->attr = asked;
	return srq;
}

int ibv_modify_srq(struct ibv_srq *srq, struct ibv_srq_attr *attr, int mask)
{
	return mask & IBV_SRQ_MAX_WR ? EINVAL : REAL(ibv_modify_srq)(srq, attr, mask);
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *init)
{
	struct ibv_qp_cap cap = init->cap;
	struct qp_record *record;
	struct ibv_qp *qp;

	if (cap.max_send_wr > SMALL_QUEUE_DEPTH || cap.max_recv_wr > SMALL_QUEUE_DEPTH ||
	    cap.max_send_sge > SMALL_SEGMENTS || cap.max_recv_sge > SMALL_SEGMENTS ||
	    cap.max_inline_data)
		return refuse(EINVAL);
	qp = REAL(ibv_create_qp)(pd, init);
	if (!qp)
		return NULL;
	init->cap = cap;
	record = calloc(1, sizeof(*record));
	record->qp = qp;
	record->cap = cap;
	take_lock();
	record->next = qps;
	qps = record;
	drop_lock();
	return qp;
}

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask)
{
	if ((mask & IBV_QP_MAX_QP_RD_ATOMIC && attr->max_rd_atomic > SMALL_READS) ||
	    (mask & IBV_QP_MAX_DEST_RD_ATOMIC && attr->max_dest_rd_atomic > SMALL_READS))
		return EINVAL;
	return REAL(ibv_modify_qp)(qp, attr, mask);
}

int ibv_destroy_qp(struct ibv_qp *qp)
{
	struct qp_record **link, *gone;

	take_lock();
	link = find_qp(qp);
	gone = *link;
	*link = gone->next;
	drop_lock();
	free(gone);
	return REAL(ibv_destroy_qp)(qp);
}

static int judge_request(const struct qp_record *record, const struct ibv_send_wr *wr)
{
	if (wr->next || wr->send_flags & IBV_SEND_INLINE ||
	    wr->num_sge > (int)record->cap.max_send_sge ||
	    (wr->opcode == IBV_WR_RDMA_READ && wr->num_sge > SMALL_READ_SEGMENTS) ||
	    wr->opcode == IBV_WR_ATOMIC_CMP_AND_SWP || wr->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD)
		return EINVAL;
	return record->requests == record->cap.max_send_wr ? ENOMEM : 0;
}

static int post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **refused)
{
	struct qp_record *own;
	int error;

	take_lock();
	own = *find_qp(qp);
	error = judge_request(own, wr);
	if (!error)
		error = driver.post_send(qp, wr, refused);
	if (!error)
		own->request_ids[own->requests++] = wr->wr_id;
	drop_lock();
	return error;
}

static int post_recv(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **refused)
{
	struct qp_record *own;
	int error;

	take_lock();
	own = *find_qp(qp);
	if (wr->next || wr->num_sge > (int)own->cap.max_recv_sge)
		error = EINVAL;
	else if (own->receives == own->cap.max_recv_wr)
		error = ENOMEM;
	else
		error = driver.post_recv(qp, wr, refused);
	own->receives += !error;
	drop_lock();
	return error;
}

/* A request keeps its slot until its completion, or a later request's, has been polled. */
static void free_slots(const struct ibv_wc *wc)
{
	struct qp_record *own = qps;

	while (own && own->qp->qp_num != wc->qp_num)
		own = own->next;
	if (!own)
		return;
	for (uint32_t done = 1; done <= own->requests; done++) {
		if (own->request_ids[done - 1] == wc->wr_id) {
			own->requests -= done;
			memmove(own->request_ids, own->request_ids + done,
				own->requests * sizeof(wc->wr_id));
			return;
		}
	}
	own->receives -= !own->qp->srq;
}

static int poll_cq(struct ibv_cq *cq, int most, struct ibv_wc *completions)
{
	struct cq_record *own;
	int count;

	take_lock();
	own = *find_cq(cq);
	own->count += driver.poll_cq(cq, cq->cqe + 1 - own->count, own->entries + own->count);
	if (own->count > cq->cqe) {
		fprintf(stderr, "small device: a CQ of %d entries has overflowed\n", cq->cqe);
		abort();
	}
	count = own->count < most ? own->count : most;
	own->count -= count;
	memcpy(completions, own->entries, count * sizeof(*completions));
	memmove(own->entries, own->entries + count, own->count * sizeof(*completions));
	for (int i = 0; i < count; i++)
		free_slots(&completions[i]);
	drop_lock();
	return count;
}

struct ibv_context *ibv_open_device(struct ibv_device *device)
{
	struct ibv_context *context = REAL(ibv_open_device)(device);

	if (!context)
		return NULL;
	driver = context->ops;
	context->ops.alloc_mw = NULL;
	context->ops.poll_cq = poll_cq;
	context->ops.post_send = post_send;
	context->ops.post_recv = post_recv;
	return context;
}
