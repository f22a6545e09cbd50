/* Shared receive queues and their low watermark. */
#include "dapl/transfer/srq.h"

#include "dapl/event/queue.h"
#include "dapl/memory/segments.h"
#include "dapl/object/ia.h"
#include "dapl/transfer/ep.h"

static void report_low_watermark(struct object *srq)
{
	if (object_is(srq, DAT_HANDLE_TYPE_SRQ))
		async_report(srq, DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR,
			     DAT_SRQ_LOW_WATERMARK_EVENT);
}

static void check_watermark(struct srq *srq)
{
	if (!srq->watermark_armed || srq_record(srq)->available >= srq->low_watermark)
		return;
	srq->watermark_armed = false;
	object_defer(&srq->object, report_low_watermark);
}

void srq_note_taken(struct srq *srq, struct wqe *wqe, struct work_queue *taker)
{
	container_of(wqe, struct srq_wqe, wqe)->taker = taker;
	taker->used++;
	srq_record(srq)->available--;
	check_watermark(srq);
}

/* Brings the count of available buffers up to date. */
static void drain_srq_cqs(const struct srq *srq)
{
	list_each(node, &srq->object.ia->objects[DAT_HANDLE_TYPE_EVD]) {
		const struct evd *evd = object_of(node, struct evd);

		if (evd->object.group == srq->object.group && evd->cq)
			transport_drain(evd->cq);
	}
}

void srq_destroy(struct object *object)
{
	struct srq *srq = (struct srq *)object;

	if (srq->transport)
		transport_srq_destroy(srq->transport);
	/* Buffers that nobody took have no endpoint to complete on. */
	srq->queue.used -= srq_record(srq)->available;
	wq_retire(&srq->queue);
	srq->pz->object.users--;
	object_free_with_events(object);
}

DAT_RETURN srq_create(DAT_IA_HANDLE handle, DAT_PZ_HANDLE pz_handle, DAT_SRQ_ATTR *attr,
		      DAT_SRQ_HANDLE *result)
{
	struct ia *ia LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_IA);
	const DAT_IA_ATTR *limits;
	struct srq *srq;
	struct pz *pz;
	DAT_RETURN ret;

	if (!ia)
		return bad_handle(IA);
	pz = object_in(ia, pz_handle, DAT_HANDLE_TYPE_PZ);
	if (!pz)
		return bad_handle(PZ);
	limits = &ia->object.device->info.limits;
	if (!limits->max_srqs)
		return not_supported();
	/* An empty queue would be below any watermark at once. */
	if (!attr || attr->max_recv_dtos <= 0 || attr->max_recv_dtos > limits->max_recv_per_srq ||
	    attr->max_recv_iov <= 0 || attr->max_recv_iov > limits->max_iov_segments_per_dto ||
	    attr->low_watermark != DAT_SRQ_LW_DEFAULT)
		return bad_argument(3);
	if (!result)
		return bad_argument(4);

	srq = object_new(ia->object.device, ia, DAT_HANDLE_TYPE_SRQ, sizeof(*srq));
	if (!srq)
		return out_of(MEMORY);
	srq->pz = pz;
	pz->object.users++;
	srq->depth = srq_record(srq)->depth = srq->capacity = attr->max_recv_dtos;
	wq_init(&srq->queue, &srq->object, true);
	srq->queue.segments = attr->max_recv_iov;
	ret = wq_reserve(&srq->queue, srq->depth);
	if (!ret)
		ret = transport_srq_create(pz->pd, srq, srq->depth, srq->queue.segments,
					   &srq->transport);
	if (ret)
		srq_destroy(&srq->object);
	else
		*result = srq;
	return ret;
}

HOT_PATH DAT_RETURN srq_post_recv(DAT_SRQ_HANDLE handle, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
				  DAT_DTO_COOKIE cookie)
{
	struct srq *srq LOCKED_FAST = handle_lock_fast(handle, DAT_HANDLE_TYPE_SRQ);
	struct wqe *wqe;
	struct checked_segments checked;
	DAT_RETURN ret;

	if (!srq)
		return bad_handle(SRQ);
	if (srq->failed)
		return bad_state(SRQ_ERROR);
	if (srq->queue.used >= srq->depth)
		return out_of(CREDITS);
	ret = check_segments(srq->pz, segments, count, srq->queue.segments,
			     DAT_MEM_PRIV_LOCAL_WRITE_FLAG, &checked);
	if (ret)
		return ret;
	wqe = wq_get_wqe(&srq->queue);
	wqe->cookie = cookie;
	srq_record(srq)->available++;
	ret = transport_srq_post(srq->transport, wqe, checked.list, checked.count);
	if (ret) {
		srq_record(srq)->available--;
		wq_put_wqe(&srq->queue, wqe);
	}
	return ret;
}

DAT_RETURN srq_query(DAT_SRQ_HANDLE handle, DAT_SRQ_PARAM_MASK mask, DAT_SRQ_PARAM *param)
{
	struct srq *srq LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_SRQ);
	DAT_RETURN ret = check_query(mask, DAT_SRQ_FIELD_ALL, param);

	if (!srq)
		return bad_handle(SRQ);
	if (ret || !param)
		return ret;
	drain_srq_cqs(srq);
	*param = (DAT_SRQ_PARAM){
		.ia_handle = srq->object.ia,
		.srq_state = srq->failed ? DAT_SRQ_STATE_ERROR : DAT_SRQ_STATE_OPERATIONAL,
		.pz_handle = srq->pz,
		.max_recv_dtos = srq->depth,
		.max_recv_iov = srq->queue.segments,
		.low_watermark = srq->low_watermark,
		.available_dto_count = srq_record(srq)->available,
		.outstanding_dto_count = srq->queue.used,
	};
	return DAT_SUCCESS;
}

static DAT_RETURN set_capacity(struct srq *srq, int capacity)
{
	DAT_RETURN ret = transport_srq_grow(srq->transport, capacity);

	if (!ret)
		srq->capacity = capacity;
	return ret;
}

/* A device copies the whole queue, so it is asked for half as much again if it has the room. */
static DAT_RETURN grow_srq(struct srq *srq, DAT_COUNT depth)
{
	const struct transport_info *info = &srq->object.device->info;
	int ample = srq->capacity +
		    MIN(srq->capacity / 2, info->limits.max_recv_per_srq - srq->capacity);

	if (!info->srq_resize)
		return not_supported();
	return ample > depth && !set_capacity(srq, ample) ? DAT_SUCCESS : set_capacity(srq, depth);
}

/* The device's queue only grows; a smaller size is kept by counting. */
DAT_RETURN srq_resize(DAT_SRQ_HANDLE handle, DAT_COUNT depth)
{
	struct srq *srq LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_SRQ);
	DAT_RETURN ret;

	if (!srq)
		return bad_handle(SRQ);
	if (depth <= 0 || depth > srq->object.device->info.limits.max_recv_per_srq)
		return bad_argument(2);
	if (depth < srq->queue.used || depth < srq->low_watermark)
		return bad_state(SRQ_IN_USE);
	ret = depth > srq->capacity ? grow_srq(srq, depth) : DAT_SUCCESS;
	if (!ret)
		ret = wq_reserve(&srq->queue, depth);
	if (!ret)
		srq->depth = srq_record(srq)->depth = depth;
	return ret;
}

DAT_RETURN srq_set_lw(DAT_SRQ_HANDLE handle, DAT_COUNT watermark)
{
	struct srq *srq LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_SRQ);

	if (!srq)
		return bad_handle(SRQ);
	if (watermark < 0 || watermark > srq->depth)
		return bad_argument(2);
	srq->low_watermark = watermark;
	srq->watermark_armed = true;
	transport_srq_alert(srq->transport, watermark);
	drain_srq_cqs(srq);
	check_watermark(srq);
	return DAT_SUCCESS;
}

DAT_RETURN srq_free(DAT_SRQ_HANDLE handle)
{
	struct srq *srq LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_SRQ);

	if (!srq)
		return bad_handle(SRQ);
	if (srq->object.users)
		return bad_state(SRQ_IN_USE);
	srq_destroy(&srq->object);
	return DAT_SUCCESS;
}
