/* Keeping a group's sockets in its epoll set, or its one socket on the loop. */
#include "providers/tcp/progress/poll_set.h"

#include <errno.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "providers/tcp/progress/keepalive.h"
#include "providers/tcp/rdmap/local_input.h"

static int epoll_control(struct transport_qp *qp, int operation, uint32_t epoll_events)
{
	struct epoll_event event = { .events = epoll_events, .data.ptr = qp };

	return epoll_ctl(qp->poller->set.fd, operation, qp->fd, &event);
}

static void interrupt_sleeper(const struct transport_poller *poller)
{
	if (poller->lease.sleeper)
		core_wait_interrupt(poller->lease.sleeper);
}

static void remove_lone(struct transport_poller *poller)
{
	loop_unwatch(poller->loop, &poller->lone);
	poller->lone.fd = -1;
	poller->lone_qp = NULL;
	interrupt_sleeper(poller);
}

DAT_RETURN poll_set_open(struct transport_poller *poller)
{
	struct transport_qp *qp = poller->lone_qp;
	DAT_RETURN ret;

	if (poller->set.fd >= 0)
		return DAT_SUCCESS;
	poller->set.fd = epoll_create1(EPOLL_CLOEXEC);
	if (poller->set.fd < 0 || (qp && epoll_control(qp, EPOLL_CTL_ADD, qp->epoll_events)))
		ret = system_failure(errno, DAT_RESOURCE_MEMORY, "create an epoll set");
	else
		ret = loop_watch(poller->loop, &poller->set, poller->lease.out ? 0 : EPOLLIN);
	if (ret && poller->set.fd >= 0) {
		close(poller->set.fd);
		poller->set.fd = -1;
	}
	if (!ret && qp)
		remove_lone(poller);
	interrupt_sleeper(poller);
	return ret;
}

void poll_set_close(struct transport_poller *poller)
{
	if (poller->set.fd < 0)
		return;
	loop_unwatch(poller->loop, &poller->set);
	close(poller->set.fd);
}

static bool is_scanned(const struct transport_qp *qp)
{
	return !list_empty(&qp->local->scan_node);
}

void poll_set_start_scanning(struct transport_qp *qp)
{
	if (is_scanned(qp))
		return;
	list_append(&qp->poller->scanned, &qp->local->scan_node);
	qp->poller->unscanned--;
	shm_decline_bell(&qp->local->shm);
}

void poll_set_stop_scanning(struct transport_qp *qp)
{
	qp->poller->unscanned += is_scanned(qp);
	list_remove(&qp->local->scan_node);
	if (qp->local->restless_until)
		shm_decline_bell(&qp->local->shm);
	else
		shm_ask_for_bell(&qp->local->shm);
}

/* News that no bell will announce. The socket is always writable, so EPOLLOUT stands in. */
static OUT_OF_LINE bool has_silent_news(const struct transport_qp *qp)
{
	return qp->local->restless_until ||
	       (local_has_news(qp, true) && shm_awaits_bell(&qp->local->shm));
}

static uint32_t wanted_events(const struct transport_qp *qp)
{
	uint32_t events = !qp->local && rnr_stops_reading(qp) ? EPOLLRDHUP : EPOLLIN;

	return (qp->local ? !is_scanned(qp) && has_silent_news(qp) : qp->tx.blocked)
		       ? events | EPOLLOUT
		       : events;
}

static DAT_RETURN add_lone(struct transport_poller *poller, struct transport_qp *qp,
			   uint32_t events)
{
	DAT_RETURN ret;

	poller->lone.fd = qp->fd;
	ret = loop_watch(poller->loop, &poller->lone, poller->lease.out ? 0 : events);
	if (ret)
		poller->lone.fd = -1;
	else
		poller->lone_qp = qp;
	interrupt_sleeper(poller);
	return ret;
}

bool poll_set_add(struct transport_qp *qp)
{
	DAT_RETURN ret = DAT_SUCCESS;
	uint32_t events;

	if (qp->local)
		shm_ask_for_bell(&qp->local->shm);
	events = wanted_events(qp);
	if (qp->poller->set.fd < 0)
		ret = add_lone(qp->poller, qp, events);
	else if (epoll_control(qp, EPOLL_CTL_ADD, events))
		ret = system_failure(errno, DAT_RESOURCE_MEMORY, "watch a socket");
	if (ret) {
		qp_end(qp, CM_FAILURE, "the socket cannot be watched", NULL);
		return false;
	}
	qp->epoll_events = events;
	qp->poller->unscanned++;
	return true;
}

void poll_set_remove(struct transport_qp *qp)
{
	if (qp->epoll_events && qp->local)
		poll_set_stop_scanning(qp);
	qp->poller->unscanned -= qp->epoll_events != 0;
	if (qp == qp->poller->lone_qp)
		remove_lone(qp->poller);
	else if (qp->epoll_events)
		epoll_control(qp, EPOLL_CTL_DEL, 0);
	qp->epoll_events = 0;
	if (qp == qp->poller->hot)
		qp->poller->hot = NULL;
}

/* Linux gives poll() and epoll the same bits. */
struct pollfd poll_set_pollfd(const struct transport_poller *poller)
{
	if (poller->lone_qp)
		return (struct pollfd){ poller->lone.fd, (short)poller->lone_qp->epoll_events, 0 };
	return (struct pollfd){ poller->set.fd, POLLIN, 0 };
}

void poll_set_lend(struct transport_poller *poller, bool out)
{
	struct watch *watch = poller->lone_qp ? &poller->lone : &poller->set;

	poller->lease.out = out;
	if (watch->fd >= 0)
		loop_rewatch(poller->loop, watch,
			     out ? 0 : (uint32_t)poll_set_pollfd(poller).events);
}

static RARE void change_events(struct transport_qp *qp, uint32_t events)
{
	struct transport_poller *poller = qp->poller;

	qp->epoll_events = events;
	if (qp == poller->lone_qp && poller->lease.out)
		interrupt_sleeper(poller);
	else if (qp == poller->lone_qp)
		poll_set_lend(poller, false);
	else if (epoll_control(qp, EPOLL_CTL_MOD, qp->epoll_events))
		qp_lost(qp, errno);
}

OUT_OF_LINE HOT_PATH void qp_service(struct transport_qp *qp)
{
	uint32_t events;

	if (unlikely(!qp->epoll_events))
		return;
	if (unlikely(!qp_is_live(qp))) {
		transmit_last_frames(qp);
		return;
	}
	events = wanted_events(qp);
	if (unlikely(events != qp->epoll_events))
		change_events(qp, events);
	if (unlikely(!timer_armed(&qp->keepalive.timer)))
		keepalive_arm(qp);
}
