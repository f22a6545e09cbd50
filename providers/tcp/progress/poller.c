/* Finding the sockets that need attention. */
#include "providers/tcp/progress/poller.h"

#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "dat/common/settings.h"
#include "providers/common/socket.h"
#include "providers/tcp/progress/coalesce.h"
#include "providers/tcp/progress/scan.h"

/* While memory is scanned, how seldom the sockets are asked, which costs as much as a message. */
#define SOCKETS_GAP	 (2 * MICROSECOND)
#define BELLS_UNUSED_GAP (100 * MICROSECOND)

enum {
	EVENTS_PER_RUN = 64,
	/* Once one QP has had the set to itself this often, most polls go straight to its socket.
	 */
	QUIET_RUNS = 32,
	HOT_TURNS = 15,
};

OUT_OF_LINE bool poller_read(struct transport_qp *qp)
{
	if (qp->local)
		return scan_woken(qp, EPOLLIN);
	if (!input_read(qp))
		return false;
	if (qp_is_live(qp))
		coalesce_received(qp);
	qp_service(qp);
	return true;
}

static void serve_qp(struct transport_qp *qp, uint32_t epoll_events)
{
	if (qp->local) {
		if (epoll_events)
			scan_woken(qp, epoll_events);
		return;
	}
	if (epoll_events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR))
		qp->rx.peer_closed = true;
	if (epoll_events & ~(uint32_t)EPOLLOUT)
		poller_read(qp);
	if (epoll_events & EPOLLOUT) {
		transmit_unblocked(qp);
		qp_service(qp);
	}
}

static bool run_one(struct transport_qp *qp)
{
	uint32_t events = socket_poll(qp->fd, qp->epoll_events);

	serve_qp(qp, events);
	return events;
}

static OUT_OF_LINE bool run_sockets(struct transport_poller *poller)
{
	struct epoll_event events[EVENTS_PER_RUN];
	long count;

	if (poller->set.fd < 0)
		return poller->lone_qp && run_one(poller->lone_qp);
	count = syscall(SYS_epoll_pwait, poller->set.fd, events, EVENTS_PER_RUN, 0, NULL, 0);
	poller->quiet_runs += poller->quiet_runs < QUIET_RUNS;
	for (long i = 0; i < count; i++) {
		if (!poller->hot || events[i].data.ptr != poller->hot)
			poller->quiet_runs = 0;
		poller->hot = events[i].data.ptr;
		serve_qp(poller->hot, events[i].events);
	}
	poller->hot_turns = poller->quiet_runs == QUIET_RUNS ? HOT_TURNS : 0;
	return count > 0;
}

OUT_OF_LINE bool poller_run(struct transport_poller *poller)
{
	bool scanned = scan_run(poller, true);

	return run_sockets(poller) || scanned;
}

static bool take_hot_turn(struct transport_poller *poller)
{
	if (!poller->hot || !poller->hot_turns || poller->hot->epoll_events != EPOLLIN ||
	    poller->hot->local)
		return false;
	poller->hot_turns--;
	return true;
}

bool poller_poll(struct transport_poller *poller, uint64_t now)
{
	bool scanned = false;

	if (!list_empty(&poller->scanned)) {
		scanned = scan_run(poller, true);
		if (now - poller->sockets_seen_at <
		    (poller->unscanned && !scanned ? SOCKETS_GAP : BELLS_UNUSED_GAP))
			return scanned;
		poller->sockets_seen_at = now;
	}
	return (take_hot_turn(poller) ? run_one(poller->hot) : run_sockets(poller)) || scanned;
}

/* The socket may have been replaced since, so news of its end must be checked. */
bool poller_run_woken(struct transport_poller *poller, uint32_t events)
{
	if (poller->lone_qp && events == EPOLLIN)
		return poller_read(poller->lone_qp);
	return (take_hot_turn(poller) && poller_read(poller->hot)) || poller_run(poller);
}

static uint64_t spin_time(void)
{
	return (uint64_t)setting(SETTING_TCP_SPIN_US) * MICROSECOND;
}

/* The loop does not sleep while a timer is due. */
static void spin(struct timer *timer)
{
	struct transport_poller *poller = container_of(timer, struct transport_poller, spin_timer);
	uint64_t now = time_now();

	group_enter(poller->group);
	if (!poller->lease.out && scan_run(poller, true))
		poller->spin_until = now + spin_time();
	poller->spins = now < poller->spin_until && !poller->lease.out;
	if (poller->spins)
		loop_arm(poller->loop, timer, now);
	else if (!poller->lease.out)
		scan_rest_all(poller);
}

static void run_for_loop(struct transport_poller *poller, uint32_t epoll_events)
{
	group_enter(poller->group);
	if (poller_run_woken(poller, epoll_events) && spin_time()) {
		poller->spin_until = time_now() + spin_time();
		spin(&poller->spin_timer);
	}
}

static void set_ready(struct watch *watch, uint32_t epoll_events)
{
	run_for_loop(container_of(watch, struct transport_poller, set), epoll_events);
}

static void lone_ready(struct watch *watch, uint32_t epoll_events)
{
	run_for_loop(container_of(watch, struct transport_poller, lone), epoll_events);
}

void poller_init(struct transport_poller *poller)
{
	list_init(&poller->qps);
	list_init(&poller->scanned);
	poller->set = (struct watch){ -1, set_ready };
	poller->lone = (struct watch){ -1, lone_ready };
	poller->spin_timer.expired = spin;
}
