/* Creating, changing and freeing EVDs. */
#include "dapl/event/evd.h"

#include "dapl/event/agent.h"
#include "dapl/event/cno.h"
#include "dapl/event/queue.h"
#include "dapl/event/waiter.h"
#include "dapl/object/ia.h"
#include "dat/common/log.h"

enum {
	ALL_EVD_FLAGS = DAT_EVD_SOFTWARE_FLAG | DAT_EVD_DEFAULT_FLAG
};

struct evd *evd_new(struct ia *ia, DAT_COUNT length, DAT_EVD_FLAGS flags)
{
	struct evd *evd = object_new(ia->object.device, ia, DAT_HANDLE_TYPE_EVD, sizeof(*evd));

	if (!evd)
		return NULL;
	fifo_init(&evd->events);
	list_init(&evd->ready);
	/* Programs compare this status with ==, so it has no error class. */
	evd->if_empty = DAT_QUEUE_EMPTY;
	evd->length = evd_record(evd)->length = length;
	evd->flags = flags;
	evd_record(evd)->flags = flags;
	if (flags & DAT_EVD_ASYNC_FLAG) {
		evd->object.sees_deferred = true;
		store_release(&evd->object.group_if_evd, NULL);
	}
	return evd;
}

struct evd *evd_in(const struct ia *ia, DAT_EVD_HANDLE handle, unsigned flags)
{
	struct evd *evd = object_in(ia, handle, DAT_HANDLE_TYPE_EVD);

	return evd && (evd->flags & flags) ? evd : NULL;
}

DAT_RETURN evd_open_cq(struct evd *evd)
{
	struct transport_cq *cq;
	DAT_RETURN ret;

	if (evd->cq)
		return DAT_SUCCESS;
	ret = transport_cq_create(evd->object.device->transport, evd, evd->length, &cq);
	if (ret)
		return ret;
	evd->cq = cq;
	if (evd->notify_users)
		transport_cq_notify(evd->cq, true);
	/* A waiter that went to sleep before there was a CQ must start again. */
	if (evd->waiter)
		waiter_wake(evd->waiter);
	return DAT_SUCCESS;
}

static void abort_waiter(struct evd *evd, DAT_RETURN abort_status)
{
	if (evd->waiter)
		waiter_abort(evd->waiter, abort_status);
}

static DAT_RETURN check_length(const struct object *object, DAT_COUNT length)
{
	if (length <= 0)
		return bad_argument(2);
	return length > object->device->info.limits.max_evd_qlen ? out_of(TEVD) : DAT_SUCCESS;
}

DAT_RETURN evd_create(DAT_IA_HANDLE handle, DAT_COUNT length, DAT_CNO_HANDLE cno_handle,
		      DAT_EVD_FLAGS flags, DAT_EVD_HANDLE *result)
{
	struct ia *ia LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_IA);
	struct cno *cno;
	struct evd *evd;
	DAT_RETURN ret;

	if (!ia)
		return bad_handle(IA);
	ret = check_length(&ia->object, length);
	if (ret)
		return ret;
	cno = object_in(ia, cno_handle, DAT_HANDLE_TYPE_CNO);
	if (cno_handle && !cno)
		return bad_handle(CNO);
	if (!flags || (flags & ~(unsigned)ALL_EVD_FLAGS))
		return bad_argument(4);
	if (!result)
		return bad_argument(5);
	evd = evd_new(ia, length, flags);
	if (!evd)
		return out_of(MEMORY);
	ret = cno ? objects_join(&cno->object, &evd->object) : DAT_SUCCESS;
	if (ret) {
		object_free(&evd->object);
		return ret;
	}
	if (cno)
		cno_attach(cno, evd);
	*result = evd;
	return DAT_SUCCESS;
}

DAT_RETURN evd_query(DAT_EVD_HANDLE handle, DAT_EVD_PARAM_MASK mask, DAT_EVD_PARAM *param)
{
	struct evd *evd LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_EVD);
	DAT_RETURN ret = check_query(mask, DAT_EVD_FIELD_ALL, param);

	if (!evd)
		return bad_first_handle();
	if (ret || !param)
		return ret;
	*param = (DAT_EVD_PARAM){
		.ia_handle = evd->object.ia,
		.evd_qlen = evd->length,
		.evd_state = (evd->disabled ? DAT_EVD_STATE_DISABLED : DAT_EVD_STATE_ENABLED) |
			     (evd->unwaitable ? DAT_EVD_STATE_UNWAITABLE : DAT_EVD_STATE_WAITABLE),
		.cno_handle = evd->cno,
		.evd_flags = evd->flags,
	};
	return DAT_SUCCESS;
}

DAT_RETURN evd_modify_cno(DAT_EVD_HANDLE handle, DAT_CNO_HANDLE cno_handle)
{
	struct evd *evd LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_EVD);
	struct cno *cno;
	DAT_RETURN ret;

	if (!evd)
		return bad_first_handle();
	cno = object_in(evd->object.ia, cno_handle, DAT_HANDLE_TYPE_CNO);
	if (cno_handle && !cno)
		return bad_handle(CNO);
	if (cno == evd->cno)
		return DAT_SUCCESS;
	ret = cno ? objects_join(&cno->object, &evd->object) : DAT_SUCCESS;
	if (ret)
		return ret;
	cno_detach(evd);
	if (cno)
		cno_attach(cno, evd);
	return DAT_SUCCESS;
}

static DAT_RETURN set_disabled(DAT_EVD_HANDLE handle, bool disabled)
{
	struct evd *evd LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_EVD);

	if (!evd)
		return bad_first_handle();
	evd->disabled = disabled;
	evd_update_watchers(evd);
	return DAT_SUCCESS;
}

DAT_RETURN evd_enable(DAT_EVD_HANDLE handle)
{
	return set_disabled(handle, false);
}

DAT_RETURN evd_disable(DAT_EVD_HANDLE handle)
{
	return set_disabled(handle, true);
}

static DAT_RETURN set_unwaitable(DAT_EVD_HANDLE handle, bool unwaitable)
{
	struct evd *evd LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_EVD);

	if (!evd)
		return bad_first_handle();
	evd->unwaitable = unwaitable;
	if (unwaitable)
		abort_waiter(evd, bad_state(EVD_UNWAITABLE));
	return DAT_SUCCESS;
}

DAT_RETURN evd_set_unwaitable(DAT_EVD_HANDLE handle)
{
	return set_unwaitable(handle, true);
}

DAT_RETURN evd_clear_unwaitable(DAT_EVD_HANDLE handle)
{
	return set_unwaitable(handle, false);
}

DAT_RETURN evd_resize(DAT_EVD_HANDLE handle, DAT_COUNT length)
{
	struct evd *evd LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_EVD);
	DAT_RETURN ret;

	if (!evd)
		return bad_first_handle();
	ret = check_length(&evd->object, length);
	if (ret)
		return ret;
	if (length < evd->length) {
		if (evd->cq)
			transport_drain(evd->cq);
		if (length < evd_count(evd))
			return bad_state(EVD_IN_USE);
	}
	evd->length = evd_record(evd)->length = length;
	return DAT_SUCCESS;
}

DAT_RETURN evd_post_se(DAT_EVD_HANDLE handle, const DAT_EVENT *posted)
{
	struct evd *evd LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_EVD);
	struct event *event;
	unsigned agent_calls;

	if (!evd || !(evd->flags & DAT_EVD_SOFTWARE_FLAG))
		return bad_first_handle();
	if (!posted || posted->event_number != DAT_SOFTWARE_EVENT)
		return bad_argument(2);
	if (evd_count(evd) >= evd->length)
		return failure(DAT_QUEUE_FULL, DAT_NO_SUBTYPE);
	event = event_new(evd->object.device);
	if (!event)
		return out_of(MEMORY);
	event->dat.event_number = DAT_SOFTWARE_EVENT;
	event->dat.event_data.software_event_data = posted->event_data.software_event_data;
	agent_calls = evd->object.ia->agents.queued;
	event_post(event, evd, &evd->object);
	agents_await(evd->object.ia, agent_calls);
	return DAT_SUCCESS;
}

static void discard_first_event(struct evd *evd)
{
	struct wqe *entry = evd->events.first;
	struct event *event = entry->flags & WQE_EVENT ? event_of(entry) : NULL;

	if (event && event->subject && event->discard) {
		/* This withdraws the event. */
		event->discard(event->subject);
		return;
	}
	fifo_pop(&evd->events);
	if (event_is_withdrawn(entry))
		evd->withdrawn--;
	else
		evd_record(evd)->count--;
	if (event)
		event_free(evd->object.device, event);
	else
		wqe_release(entry);
}

void evd_end_waits(struct evd *evd)
{
	object_enter(&evd->object);
	cno_lose_evd(evd);
	abort_waiter(evd, failure(DAT_ABORT, DAT_NO_SUBTYPE));
	evd->dying = true;
}

void evd_destroy(struct object *object)
{
	struct evd *evd = (struct evd *)object;
	struct transport_cq *cq = evd->cq;

	evd_end_waits(evd);
	/* The data path may run while the CQ is destroyed. */
	evd->cq = NULL;
	if (cq)
		transport_cq_destroy(cq);
	while (evd->events.first)
		discard_first_event(evd);
	object_free_with_events(object);
}

DAT_RETURN evd_free(DAT_EVD_HANDLE handle)
{
	struct evd *evd LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_EVD);
	unsigned agent_calls;

	if (!evd)
		return bad_first_handle();
	if (evd->object.users)
		return bad_state(EVD_IN_USE);
	agent_calls = evd->object.ia->agents.queued;
	evd_destroy(&evd->object);
	agents_await(evd->object.ia, agent_calls);
	return DAT_SUCCESS;
}
