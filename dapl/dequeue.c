/* Taking events off an EVD, by polling or by waiting. */
#include <string.h>

#include "dapl/evd.h"
#include "dapl/notice.h"
#include "dapl/post.h"
#include "dapl/sleep.h"

#define EXTENSION(operation) [(operation)-DAT_DTO_EXTENSION_BASE]

static const DAT_IB_EXT_TYPE extension_types[] = {
	EXTENSION(DAT_IB_DTO_RDMA_WRITE_IMMED) = DAT_IB_RDMA_WRITE_IMMED,
	EXTENSION(DAT_IB_DTO_RECV_IMMED) = DAT_IB_RDMA_WRITE_IMMED_DATA,
	EXTENSION(DAT_IB_DTO_FETCH_ADD) = DAT_IB_FETCH_AND_ADD,
	EXTENSION(DAT_IB_DTO_CMP_SWAP) = DAT_IB_CMP_AND_SWAP,
	EXTENSION(DAT_IB_DTO_RECV_MSG_IMMED) = DAT_IB_RECV_IMMED_DATA,
	EXTENSION(DAT_IB_DTO_SEND_UD) = DAT_IB_UD_SEND,
	EXTENSION(DAT_IB_DTO_RECV_UD) = DAT_IB_UD_RECV,
};

static inline void describe_success(const struct work *work, DAT_EP_HANDLE ep, DAT_EVENT *event)
{
	event->event_number = DAT_DTO_COMPLETION_EVENT;
	event->event_data.dto_completion_event_data = (DAT_DTO_COMPLETION_EVENT_DATA){
		.ep_handle = ep,
		.user_cookie = work->cookie,
		.status = DAT_DTO_SUCCESS,
		.transfered_length = work->length,
		.operation = work->operation,
	};
}

static void describe_extension(const struct work *work, DAT_EVENT *event)
{
	DAT_IB_EXTENSION_EVENT_DATA extension = {
		.type = extension_types[work->operation - DAT_DTO_EXTENSION_BASE],
		.status = DAT_OP_SUCCESS,
		.val.immed.data = work->data,
	};

	event->event_number = (DAT_EVENT_NUMBER)DAT_IB_DTO_EVENT;
	memcpy(event->event_extension_data, &extension, sizeof(extension));
}

static void describe_work(const struct work *work, DAT_EVENT *event)
{
	struct object *owner = work->queue->owner;

	if (work->flags & WORK_BINDS) {
		event->event_number = DAT_RMR_BIND_COMPLETION_EVENT;
		event->event_data.rmr_completion_event_data = (DAT_RMR_BIND_COMPLETION_EVENT_DATA){
			.rmr_handle = work->rmr, .user_cookie = work->cookie, .status = work->status
		};
		return;
	}
	if (owner->pool_type == DAT_HANDLE_TYPE_SRQ)
		owner = (struct object *)((const struct shared_work *)work)->taker;
	describe_success(work, owner, event);
	event->event_data.dto_completion_event_data.status = work->status;
	if (work->operation == DAT_DTO_RECEIVE_WITH_INVALIDATE)
		event->event_data.dto_completion_event_data.rmr_context = work->data;
	if (work->operation >= DAT_DTO_EXTENSION_BASE && work->status == DAT_DTO_SUCCESS)
		describe_extension(work, event);
}

static OUT_OF_LINE void deliver(struct evd *evd, struct work *entry, DAT_EVENT *event)
{
	if (entry->flags & WORK_NOTICE) {
		struct notice *notice = container_of(entry, struct notice, entry);

		*event = notice->event;
		notice_free(evd->object.device, notice);
	} else {
		describe_work(entry, event);
		work_release(entry);
	}
	if (!evd->count)
		evd_rewatch(evd);
}

static inline void deliver_plainly(struct work *work, DAT_EVENT *event)
{
	describe_success(work, work->queue->owner, event);
	queue_return_slot(work->queue, work);
}

static inline void take_first(struct evd *evd, DAT_EVENT *event)
{
	struct work *work = fifo_pop(&evd->events);

	evd->count--;
	event->evd_handle = evd;
	if (unlikely(work->flags || work->queue->unusual || evd->watched))
		deliver(evd, work, event);
	else
		deliver_plainly(work, event);
}

/* A lone completion goes straight to the consumer, without a visit to the EVD's queue. */
static inline bool poll_into(struct evd *evd, DAT_EVENT *event)
{
	uint32_t length = 0;
	struct work *work = transport_poll(evd->cq, &length);

	if (!work)
		return false;
	if (!work_finish_plainly(work, length)) {
		work_finish_with_care(work, length);
		return false;
	}
	event->evd_handle = evd;
	deliver_plainly(work, event);
	return true;
}

HOT_PATH DAT_RETURN evd_dequeue(DAT_EVD_HANDLE handle, DAT_EVENT *event)
{
	struct evd *evd HELD_BRIEFLY = hold_briefly(handle, DAT_HANDLE_TYPE_EVD);

	if (unlikely(!evd))
		return bad_first_handle();
	if (unlikely(!event))
		return bad_argument(2);
	if (unlikely(evd->waiter))
		return bad_state(EVD_WAITER);
	if (evd->count || !evd->cq || !poll_into(evd, event)) {
		if (!evd->count) {
			evd->counters[DCNT_EVD_DEQUEUE_NOT_FOUND]++;
			/* Programs compare this one with the bare value. */
			return DAT_QUEUE_EMPTY;
		}
		take_first(evd, event);
	}
	evd->counters[DCNT_EVD_DEQUEUE_FOUND]++;
	return DAT_SUCCESS;
}

static void stop_waiting(struct sleeper *sleeper)
{
	struct evd *evd = sleeper->target;

	evd->waiter = NULL;
	evd_rewatch(evd);
}

static DAT_RETURN conclude_wait(struct evd *evd, DAT_COUNT threshold, DAT_RETURN otherwise,
				DAT_EVENT *event, DAT_COUNT *more)
{
	bool met = evd->count >= threshold;

	if (met)
		take_first(evd, event);
	if (more)
		*more = evd->count;
	return met ? DAT_SUCCESS : otherwise;
}

static DAT_RETURN sleep_for_events(struct evd *evd, DAT_TIMEOUT timeout, DAT_COUNT threshold,
				   DAT_EVENT *event, DAT_COUNT *more)
{
	struct sleeper sleeper SLEEPER = { .device = evd->object.device, .leave = stop_waiting };
	DAT_RETURN ret = sleeper_start(&sleeper, evd, timeout);

	if (ret)
		return ret;
	evd->counters[DCNT_EVD_WAIT_BLOCKED]++;
	evd->waiter = &sleeper;
	evd->threshold = threshold;
	evd_rewatch(evd);
	do {
		sleeper.transport.cq = evd->cq;
		sleeper.transport.solicited_only =
			evd->solicited_streams && evd->solicited_streams == evd->streams;
		ret = sleeper_sleep(&sleeper);
		if (!sleeper.target)
			return ret;
	} while (!ret && evd->count < threshold);

	if (!ret)
		evd->counters[DCNT_EVD_WAIT_NOTIFY]++;
	else if (evd->cq)
		transport_drain(evd->cq);
	return conclude_wait(evd, threshold, ret, event, more);
}

DAT_RETURN evd_wait(DAT_EVD_HANDLE handle, DAT_TIMEOUT timeout, DAT_COUNT threshold,
		    DAT_EVENT *event, DAT_COUNT *more)
{
	struct evd *evd HELD = hold(handle, DAT_HANDLE_TYPE_EVD);

	if (!evd)
		return bad_first_handle();
	if (threshold <= 0 || threshold > evd->length)
		return bad_argument(3);
	if (!event)
		return bad_argument(4);
	if (evd->waiter)
		return bad_state(EVD_WAITER);
	if (evd->unwaitable)
		return bad_state(EVD_UNWAITABLE);
	if (threshold > 1 && evd->selective_streams)
		return evd->solicited_streams ? bad_state(EVD_CONFIG_SOLICITED)
					      : bad_state(EVD_CONFIG_NOTIFY);
	evd->counters[DCNT_EVD_WAIT]++;
	if (evd->count < threshold && timeout)
		return sleep_for_events(evd, timeout, threshold, event, more);
	if (evd->count < threshold && evd->cq)
		transport_drain(evd->cq);
	return conclude_wait(evd, threshold, DAT_TIMEOUT_EXPIRED, event, more);
}
