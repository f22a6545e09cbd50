/* Learning of completions without polling: for waiters, and for the progress thread. */
#include <errno.h>
#include <sys/epoll.h>

#include "dat/common/log.h"
#include "providers/verbs/cq.h"

#define SWEEP_PERIOD (500 * MILLISECOND)

/*
 * ARMED_FOR_SOLICITED asks for every completion that notifies, so it arms ordinary parts fully.
 * True if any part was newly armed: what completed before that raises no event.
 */
static bool arm(struct transport_cq *cq, enum arming wanted)
{
	bool changed = false;

	for (struct cq_part *part = &cq->first; part && wanted != UNARMED; part = part->next) {
		enum arming arming = part->solicited_wait ? wanted : ARMED;

		if (part->arming >= arming)
			continue;
		changed = true;
		errno = ibv_req_notify_cq(part->verbs, arming == ARMED_FOR_SOLICITED);
		if (errno)
			log_warning("cannot arm a completion queue: %m");
		else
			part->arming = arming;
	}
	return changed;
}

static bool progress_thread_watches(const struct transport_cq *cq)
{
	return cq->notify || cq->overcommitted;
}

bool cq_rearm(struct transport_cq *cq)
{
	if (cq->overcommitted)
		return arm(cq, ARMED);
	return arm(cq, MAX(cq->waiter_wants, cq->notify ? ARMED_FOR_SOLICITED : UNARMED));
}

/* True if the part was one for solicited waits. */
static bool disarm(struct transport_cq *cq, const struct ibv_cq *fired)
{
	struct cq_part *part = &cq->first;

	while (part->verbs != fired)
		part = part->next;
	part->arming = UNARMED;
	part->quiet = false;
	return part->solicited_wait;
}

/* Whoever takes an event arms again for those who still wait. */
static void take_events(struct transport_cq *cq)
{
	bool solicited = false;
	struct ibv_cq *fired;
	void *context;

	while (!ibv_get_cq_event(cq->channel, &fired, &context)) {
		ibv_ack_cq_events(fired, 1);
		solicited |= disarm(cq, fired);
		if (!cq->first.next)
			break;
	}
	cq_rearm(cq);
	cq_drain(cq);
	/* An earlier poll may have reported the completion as a quiet one. */
	if (solicited && cq->evd)
		core_cq_solicited(cq->evd);
}

void cq_channel_ready(struct watch *watch, uint32_t epoll_events)
{
	struct transport_cq *cq = container_of(watch, struct transport_cq, watch);

	cq_enter(cq);
	take_events(cq);
	/* The descriptor of a removed device stays ready for ever. */
	if (epoll_events & (EPOLLERR | EPOLLHUP))
		stop_watching(cq->transport, watch);
}

void cq_update_watch(struct transport_cq *cq)
{
	if (cq->watch.ready)
		loop_rewatch(cq->transport->loop, &cq->watch,
			     progress_thread_watches(cq) ? EPOLLIN : 0);
	cq_rearm(cq);
	cq_drain(cq);
}

void transport_cq_notify(struct transport_cq *cq, bool on)
{
	cq->notify = on;
	cq_update_watch(cq);
}

void transport_wait_begin(struct group *group, struct transport_wait *wait)
{
	enum arming wanted = wait->solicited_only ? ARMED_FOR_SOLICITED : ARMED;
	struct transport_cq *cq = wait->cq;

	(void)group;
	if (!cq || cq->transport->lost)
		return;
	wait->again = cq_drain(cq) || (arm(cq, wanted) && cq_drain(cq));
	cq->waiter_wants = wanted;
	wait->fds[wait->count++] = (struct pollfd){ .fd = cq->watch.fd, .events = POLLIN };
}

void transport_wait_end(struct group *group, struct transport_wait *wait)
{
	(void)group;
	if (!wait->count)
		return;
	wait->cq->waiter_wants = UNARMED;
	if (wait->fds[0].revents)
		take_events(wait->cq);
}

bool cq_await(struct transport_cq *cq, uint64_t deadline)
{
	if (arm(cq, ARMED_FOR_SOLICITED) && cq_drain(cq))
		return true;
	/* A consumer's wait may take the event first. */
	if (await_readable(cq->transport, cq->watch.fd, MIN(deadline, time_now() + MILLISECOND)))
		take_events(cq);
	return time_now() < deadline;
}

void cq_sweep(struct timer *timer)
{
	struct transport *transport = container_of(timer, struct transport, sweep);

	list_each(node, &transport->cqs) {
		struct transport_cq *cq = container_of(node, struct transport_cq, siblings);

		cq_enter(cq);
		cq_rearm(cq);
		cq_drain(cq);
		groups_leave(transport->control);
	}
	cq_start_sweeping(transport);
}

void cq_start_sweeping(struct transport *transport)
{
	if (transport->qp_count && !timer_armed(&transport->sweep))
		loop_arm(transport->loop, &transport->sweep, time_now() + SWEEP_PERIOD);
}
