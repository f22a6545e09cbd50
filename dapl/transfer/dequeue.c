/* Taking events off an EVD, by polling or by waiting. */
#include <string.h>

#include "dapl/event/evd.h"
#include "dapl/event/queue.h"
#include "dapl/event/waiter.h"
#include "dapl/transfer/completion.h"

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

static inline void describe_success(const struct wqe *wqe, DAT_EP_HANDLE ep, DAT_EVENT *event)
{
	event->event_number = DAT_DTO_COMPLETION_EVENT;
	event->event_data.dto_completion_event_data = (DAT_DTO_COMPLETION_EVENT_DATA){
		.ep_handle = ep,
		.user_cookie = wqe->cookie,
		.status = DAT_DTO_SUCCESS,
		.transfered_length = wqe->length,
		.operation = wqe->operation,
	};
}

static void describe_extension(const struct wqe *wqe, DAT_EVENT *event)
{
	DAT_IB_EXTENSION_EVENT_DATA extension = {
		.type = extension_types[wqe->operation - DAT_DTO_EXTENSION_BASE],
		.status = DAT_OP_SUCCESS,
		.val.immed.data = wqe->data,
	};

	event->event_number = (DAT_EVENT_NUMBER)DAT_IB_DTO_EVENT;
	memcpy(event->event_extension_data, &extension, sizeof(extension));
}

static void describe_wqe(const struct wqe *wqe, DAT_EVENT *event)
{
	struct object *owner = wqe->queue->owner;

	if (wqe->flags & WQE_BINDS) {
		event->event_number = DAT_RMR_BIND_COMPLETION_EVENT;
		event->event_data.rmr_completion_event_data = (DAT_RMR_BIND_COMPLETION_EVENT_DATA){
			.rmr_handle = wqe->rmr, .user_cookie = wqe->cookie, .status = wqe->status
		};
		return;
	}
	if (owner->pool_type == DAT_HANDLE_TYPE_SRQ)
		owner = ((const struct srq_wqe *)wqe)->taker->owner;
	describe_success(wqe, owner, event);
	event->event_data.dto_completion_event_data.status = wqe->status;
	if (wqe->operation == DAT_DTO_RECEIVE_WITH_INVALIDATE)
		event->event_data.dto_completion_event_data.rmr_context = wqe->data;
	if (wqe->operation >= DAT_DTO_EXTENSION_BASE && wqe->status == DAT_DTO_SUCCESS)
		describe_extension(wqe, event);
}

static OUT_OF_LINE void deliver_slow(struct evd *evd, struct wqe *entry, DAT_EVENT *event)
{
	for (; event_is_withdrawn(entry); entry = fifo_pop(&evd->events)) {
		event_free(evd->object.device, event_of(entry));
		evd->withdrawn--;
	}
	if (entry->flags & WQE_EVENT) {
		*event = event_of(entry)->dat;
		event_free(evd->object.device, event_of(entry));
	} else {
		describe_wqe(entry, event);
		wqe_release(entry);
	}
	if (!evd_count(evd))
		evd_update_watchers(evd);
}

static inline void deliver_fast(struct wqe *wqe, DAT_EVENT *event)
{
	describe_success(wqe, wqe->queue->owner, event);
	wq_put_wqe(wqe->queue, wqe);
}

static inline void take_first(struct evd *evd, DAT_EVENT *event)
{
	struct wqe *wqe = fifo_pop(&evd->events);

	evd_record(evd)->count--;
	event->evd_handle = evd;
	if (unlikely(wqe->flags | evd->watched))
		deliver_slow(evd, wqe, event);
	else
		deliver_fast(wqe, event);
}

/* A lone completion goes straight to the consumer, without a visit to the EVD's queue. */
static inline bool poll_into(struct evd *evd, DAT_EVENT *event)
{
	uint32_t length = 0;
	struct wqe *wqe = transport_poll(evd->cq, &length);

	if (!wqe)
		return false;
	if (!wqe_complete_fast(wqe, length)) {
		wqe_complete_slow(wqe, length);
		return false;
	}
	event->evd_handle = evd;
	deliver_fast(wqe, event);
	return true;
}

HOT_PATH DAT_RETURN evd_dequeue(DAT_EVD_HANDLE handle, DAT_EVENT *event)
{
	struct evd *evd LOCKED_FAST = handle_lock_fast(handle, DAT_HANDLE_TYPE_EVD);

	if (unlikely(!evd))
		return bad_first_handle();
	if (unlikely(!event))
		return bad_argument(2);
	if (unlikely(evd->watched) && evd->waiter)
		return bad_state(EVD_WAITER);
	if (evd_count(evd) || !evd->cq || !poll_into(evd, event)) {
		if (!evd_count(evd)) {
			evd_record(evd)->counters[DCNT_EVD_DEQUEUE_NOT_FOUND]++;
			return evd->if_empty;
		}
		take_first(evd, event);
	}
	evd_record(evd)->counters[DCNT_EVD_DEQUEUE_FOUND]++;
	return DAT_SUCCESS;
}

static void stop_waiting(struct waiter *waiter)
{
	struct evd *evd = (struct evd *)waiter->object;

	evd->waiter = NULL;
	evd_update_watchers(evd);
}

static bool is_unreadable(const struct evd *evd)
{
	return evd->if_empty != DAT_QUEUE_EMPTY;
}

/* Programs do not expect a signal to end a wait, unless it does so on OFA. */
static bool is_interruptible(const struct evd *evd)
{
	return (evd->flags & (DAT_EVD_DTO_FLAG | DAT_EVD_RMR_BIND_FLAG)) && !evd->cno;
}

static DAT_RETURN conclude_wait(struct evd *evd, DAT_COUNT threshold, DAT_RETURN otherwise,
				DAT_EVENT *event, DAT_COUNT *more)
{
	bool met = evd_count(evd) >= threshold;

	if (met)
		take_first(evd, event);
	if (more)
		*more = evd_count(evd);
	if (met)
		return DAT_SUCCESS;
	return is_unreadable(evd) ? evd->if_empty : otherwise;
}

static DAT_RETURN sleep_for_events(struct evd *evd, DAT_TIMEOUT timeout, DAT_COUNT threshold,
				   DAT_EVENT *event, DAT_COUNT *more)
{
	struct waiter waiter WAITER = { .object = &evd->object, .leave = stop_waiting };
	DAT_RETURN ret = waiter_start(&waiter, timeout);

	if (ret)
		return ret;
	evd_record(evd)->counters[DCNT_EVD_WAIT_BLOCKED]++;
	evd->waiter = &waiter;
	evd->threshold = threshold;
	evd_update_watchers(evd);
	waiter.interruptible = is_interruptible(evd);
	waiter.transport.solicited_only = !evd_counts_quiet_events(evd);
	do {
		waiter.transport.cq = evd->cq;
		ret = waiter_sleep(&waiter);
		if (waiter.left)
			return ret;
	} while (!ret && evd_count(evd) < threshold && !is_unreadable(evd));

	if (!ret)
		evd_record(evd)->counters[DCNT_EVD_WAIT_NOTIFY]++;
	else if (evd->cq)
		transport_drain(evd->cq);
	return conclude_wait(evd, threshold, ret, event, more);
}

DAT_RETURN evd_wait(DAT_EVD_HANDLE handle, DAT_TIMEOUT timeout, DAT_COUNT threshold,
		    DAT_EVENT *event, DAT_COUNT *more)
{
	struct evd *evd GROUP_LOCKED = handle_lock_group(handle, DAT_HANDLE_TYPE_EVD);

	if (!evd || evd->dying)
		return bad_first_handle();
	if (threshold <= 0 || threshold > evd->length)
		return bad_argument(3);
	if (!event)
		return bad_argument(4);
	if (evd->waiter)
		return bad_state(EVD_WAITER);
	if (evd->unwaitable)
		return bad_state(EVD_UNWAITABLE);
	evd_record(evd)->counters[DCNT_EVD_WAIT]++;
	/* A sleep begins by polling too, but does not end for an unsolicited receive or an old
	 * failure. */
	if (evd_count(evd) < threshold && evd->cq &&
	    (!timeout || evd->solicited_streams || is_unreadable(evd)))
		transport_drain(evd->cq);
	if (evd_count(evd) < threshold && timeout && !is_unreadable(evd))
		return sleep_for_events(evd, timeout, threshold, event, more);
	return conclude_wait(evd, threshold, DAT_TIMEOUT_EXPIRED, event, more);
}
