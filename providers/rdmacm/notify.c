/* Learning of completions without polling: for sleepers, and for the progress thread. */
#include <errno.h>
#include <sys/epoll.h>

#include "dat/common/log.h"
#include "providers/rdmacm/cq.h"

#define SWEEP_PERIOD (500 * MILLISECOND)

/* True if any part was newly armed: what completed before that raises no event. */
static bool arm(struct transport_cq *cq, enum arming arming)
{
	bool changed = false;

	for (struct cq_part *part = &cq->first; part; part = part->next) {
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
	return cq->attended || cq->overcommitted;
}

void cq_rearm(struct transport_cq *cq)
{
	arm(cq, progress_thread_watches(cq) ? ARMED : cq->sleeper_wants);
}

static int disarm(struct transport_cq *cq, const struct ibv_cq *fired)
{
	int still_armed = 0;

	for (struct cq_part *part = &cq->first; part; part = part->next) {
		if (part->verbs == fired)
			part->arming = UNARMED;
		still_armed += part->arming != UNARMED;
	}
	return still_armed;
}

/* Whoever takes an event arms again for those who still wait. */
static void take_events(struct transport_cq *cq)
{
	struct ibv_cq *fired;
	void *context;

	while (!ibv_get_cq_event(cq->channel, &fired, &context)) {
		ibv_ack_cq_events(fired, 1);
		if (!disarm(cq, fired))
			break;
	}
	cq_rearm(cq);
	cq_drain(cq);
}

void cq_channel_ready(struct watch *watch, uint32_t epoll_events)
{
	struct transport_cq *cq = container_of(watch, struct transport_cq, watch);

	take_events(cq);
	/* The descriptor of a removed device stays ready for ever. */
	if (epoll_events & (EPOLLERR | EPOLLHUP)) {
		loop_unwatch(cq->transport->loop, watch);
		watch->ready = NULL;
	}
}

void cq_update_watch(struct transport_cq *cq)
{
	if (cq->watch.ready)
		loop_rewatch(cq->transport->loop, &cq->watch,
			     progress_thread_watches(cq) ? EPOLLIN : 0);
	cq_rearm(cq);
	cq_drain(cq);
}

void transport_cq_attend(struct transport_cq *cq, bool on)
{
	cq->attended = on;
	cq_update_watch(cq);
}

void transport_sleep_begin(struct transport *transport, struct transport_sleep *sleep)
{
	/* Soft-iWARP never fires a CQ that is armed for solicited completions. */
	enum arming wanted =
		sleep->solicited_only && !transport->iwarp ? ARMED_FOR_SOLICITED : ARMED;
	struct transport_cq *cq = sleep->cq;

	if (!cq || transport->lost)
		return;
	sleep->again = cq_drain(cq) || (arm(cq, wanted) && cq_drain(cq));
	cq->sleeper_wants = wanted;
	sleep->fds[sleep->count++] = (struct pollfd){ .fd = cq->watch.fd, .events = POLLIN };
}

void transport_sleep_end(struct transport *transport, struct transport_sleep *sleep)
{
	(void)transport;
	if (!sleep->count)
		return;
	sleep->cq->sleeper_wants = UNARMED;
	if (sleep->fds[0].revents)
		take_events(sleep->cq);
}

bool cq_await(struct transport_cq *cq, uint64_t deadline)
{
	if (arm(cq, ARMED) && cq_drain(cq))
		return true;
	if (!await_readable(cq->watch.fd, deadline))
		return false;
	take_events(cq);
	return true;
}

void cq_sweep(struct timer *timer)
{
	struct transport *transport = container_of(timer, struct transport, sweep);

	list_each(node, &transport->cqs) {
		struct transport_cq *cq = container_of(node, struct transport_cq, siblings);

		/* An error fires any armed CQ; an unsolicited receive must wake nobody. */
		if (cq->sleeper_wants != ARMED_FOR_SOLICITED)
			cq_drain(cq);
		cq_rearm(cq);
	}
	cq_start_sweeping(transport);
}

void cq_start_sweeping(struct transport *transport)
{
	if (transport->link_count && !timer_armed(&transport->sweep))
		loop_arm(transport->loop, &transport->sweep, time_now() + SWEEP_PERIOD);
}
