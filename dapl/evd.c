/* Creating, changing and freeing EVDs, and telling those who watch one. */
#include "dapl/evd.h"

#include "dapl/cno.h"
#include "dapl/ia.h"
#include "dapl/notice.h"
#include "dapl/sleep.h"
#include "dapl/sp.h"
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
	list_init(&evd->agent_call);
	evd->length = length;
	evd->flags = flags;
	return evd;
}

struct evd *evd_in(const struct ia *ia, DAT_EVD_HANDLE handle, unsigned flags)
{
	struct evd *evd = object_in(ia, handle, DAT_HANDLE_TYPE_EVD);

	return evd && (evd->flags & flags) ? evd : NULL;
}

DAT_RETURN evd_open_cq(struct evd *evd)
{
	DAT_RETURN ret;

	if (evd->cq)
		return DAT_SUCCESS;
	ret = transport_cq_create(evd->object.device->transport, evd, evd->length, &evd->cq);
	if (ret)
		return ret;
	if (evd->attendants)
		transport_cq_attend(evd->cq, true);
	/* A waiter that went to sleep before there was a CQ must start again. */
	if (evd->waiter)
		sleeper_wake(evd->waiter);
	return DAT_SUCCESS;
}

void evd_attend(struct evd *evd, bool on)
{
	bool changes = on ? evd->attendants++ == 0 : --evd->attendants == 0;

	if (changes && evd->cq)
		transport_cq_attend(evd->cq, on);
}

void evd_report_overflow(struct evd *evd)
{
	if (evd->overflowed || evd == evd->object.ia->async_evd)
		return;
	evd->overflowed = evd->watched = true;
	log_warning("%s: an EVD of length %d is full; make it longer", evd->object.ia->name,
		    evd->length);
	async_report(&evd->object, DAT_ASYNC_ERROR_EVD_OVERFLOW, DAT_EVD_OVERFLOW_ERROR);
}

static bool feeds_cno(const struct evd *evd)
{
	return evd->cno && !evd->disabled && !evd->waiter;
}

OUT_OF_LINE void evd_notify(struct evd *evd)
{
	if (feeds_cno(evd))
		cno_announce(evd);
	else if (evd->waiter && evd->count >= evd->threshold)
		sleeper_wake(evd->waiter);
}

void evd_rewatch(struct evd *evd)
{
	if (!evd->count)
		evd->overflowed = false;
	evd->watched = evd->waiter || evd->cno || evd->overflowed;
	if (!evd->count || !feeds_cno(evd))
		cno_retract(evd);
	else if (list_empty(&evd->ready))
		cno_announce(evd);
}

void evd_withdraw(struct evd *evd, struct work *entry)
{
	fifo_remove(&evd->events, entry);
	if (!--evd->count)
		evd_rewatch(evd);
}

static void dismiss_waiter(struct evd *evd, DAT_RETURN verdict)
{
	if (evd->waiter)
		sleeper_dismiss(evd->waiter, verdict);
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
	struct ia *ia HELD = hold(handle, DAT_HANDLE_TYPE_IA);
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
	if (cno)
		cno_attach(cno, evd);
	*result = evd;
	return DAT_SUCCESS;
}

DAT_RETURN evd_query(DAT_EVD_HANDLE handle, DAT_EVD_PARAM_MASK mask, DAT_EVD_PARAM *param)
{
	struct evd *evd HELD = hold(handle, DAT_HANDLE_TYPE_EVD);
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
	struct evd *evd HELD = hold(handle, DAT_HANDLE_TYPE_EVD);
	struct cno *cno;

	if (!evd)
		return bad_first_handle();
	cno = object_in(evd->object.ia, cno_handle, DAT_HANDLE_TYPE_CNO);
	if (cno_handle && !cno)
		return bad_handle(CNO);
	if (cno == evd->cno)
		return DAT_SUCCESS;
	cno_detach(evd);
	if (cno)
		cno_attach(cno, evd);
	return DAT_SUCCESS;
}

static DAT_RETURN set_disabled(DAT_EVD_HANDLE handle, bool disabled)
{
	struct evd *evd HELD = hold(handle, DAT_HANDLE_TYPE_EVD);

	if (!evd)
		return bad_first_handle();
	evd->disabled = disabled;
	evd_rewatch(evd);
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
	struct evd *evd HELD = hold(handle, DAT_HANDLE_TYPE_EVD);

	if (!evd)
		return bad_first_handle();
	evd->unwaitable = unwaitable;
	if (unwaitable)
		dismiss_waiter(evd, bad_state(EVD_UNWAITABLE));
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
	struct evd *evd HELD = hold(handle, DAT_HANDLE_TYPE_EVD);
	DAT_RETURN ret;

	if (!evd)
		return bad_first_handle();
	ret = check_length(&evd->object, length);
	if (ret)
		return ret;
	if (length < evd->length) {
		if (evd->cq)
			transport_drain(evd->cq);
		if (length < evd->count)
			return bad_state(EVD_IN_USE);
	}
	evd->length = length;
	return DAT_SUCCESS;
}

DAT_RETURN evd_post_software_event(DAT_EVD_HANDLE handle, const DAT_EVENT *event)
{
	struct evd *evd HELD = hold(handle, DAT_HANDLE_TYPE_EVD);
	struct notice *notice;

	if (!evd || !(evd->flags & DAT_EVD_SOFTWARE_FLAG))
		return bad_first_handle();
	if (!event || event->event_number != DAT_SOFTWARE_EVENT)
		return bad_argument(2);
	if (evd->count >= evd->length)
		return failure(DAT_QUEUE_FULL, DAT_NO_SUBTYPE);
	notice = notice_new(evd->object.device);
	if (!notice)
		return out_of(MEMORY);
	notice->event.event_number = DAT_SOFTWARE_EVENT;
	notice->event.event_data.software_event_data = event->event_data.software_event_data;
	notice_post(notice, evd, &evd->object);
	return DAT_SUCCESS;
}

static void discard_first_event(struct evd *evd)
{
	struct work *entry = evd->events.first;
	struct notice *notice;

	if (!(entry->flags & WORK_NOTICE)) {
		evd_withdraw(evd, entry);
		work_release(entry);
		return;
	}
	notice = container_of(entry, struct notice, entry);
	if (object_is(notice->subject, DAT_HANDLE_TYPE_CR)) {
		/* Nobody else will ever learn its handle. This withdraws the notice. */
		cr_destroy(notice->subject);
		return;
	}
	evd_withdraw(evd, entry);
	notice_free(evd->object.device, notice);
}

void evd_destroy(struct object *object)
{
	struct evd *evd = (struct evd *)object;

	cno_detach(evd);
	dismiss_waiter(evd, failure(DAT_ABORT, DAT_NO_SUBTYPE));
	while (evd->events.first)
		discard_first_event(evd);
	if (evd->cq)
		transport_cq_destroy(evd->cq);
	object_free(object);
}

DAT_RETURN evd_free(DAT_EVD_HANDLE handle)
{
	struct evd *evd HELD = hold(handle, DAT_HANDLE_TYPE_EVD);

	if (!evd)
		return bad_first_handle();
	if (evd->object.users)
		return bad_state(EVD_IN_USE);
	evd_destroy(&evd->object);
	return DAT_SUCCESS;
}
