/* The list of QPs that are scanned. */
#include "providers/tcp/progress/scan.h"

#include <sys/epoll.h>

#include "providers/tcp/progress/coalesce.h"
#include "providers/tcp/rdmap/local_input.h"

/* About what a sleep and a wake-up cost. */
#define RESTLESS (30 * MICROSECOND)

enum {
	IDLE_PERIODS_MAX = 16, /* a look costs a thousandth of a bell */
	BULK_BYTES = 4096,
};

static void serve(struct transport_qp *qp, bool thorough)
{
	qp->local->idle_periods = 0;
	local_read(qp, thorough);
	if (qp_is_live(qp) && unlikely(qp->tx.blocked))
		transmit_unblocked(qp);
	if (qp_is_live(qp))
		coalesce_received(qp);
}

static void judge_restlessness(struct local *local)
{
	uint32_t moved = local->shm.written + local->shm.consumed + local->loans * BULK_BYTES;

	if (moved - local->moved >= BULK_BYTES)
		local->restless_until = shm_shares_cpu(&local->shm) ? 0 : time_now() + RESTLESS;
	else if (local->restless_until && time_now() >= local->restless_until)
		local->restless_until = 0;
	local->moved = moved;
}

static void rest(struct transport_qp *qp)
{
	judge_restlessness(qp->local);
	poll_set_stop_scanning(qp);
	/* What came before the peer could see that. */
	if (qp_is_live(qp) && local_has_news(qp, true))
		serve(qp, true);
	qp_service(qp);
}

OUT_OF_LINE bool scan_woken(struct transport_qp *qp, uint32_t epoll_events)
{
	const struct transport_poller *poller = qp->poller;
	bool rang = epoll_events & ~(uint32_t)EPOLLOUT && local_take_bells(qp);

	if (!qp_is_live(qp) || (!rang && !(epoll_events & EPOLLOUT))) {
		qp_service(qp);
		return rang;
	}
	serve(qp, true);
	if (poller->lease.out ? poller->lease.sleeper != NULL : !poller->spins) {
		rest(qp);
	} else {
		poll_set_start_scanning(qp);
		qp_service(qp);
	}
	return true;
}

static struct transport_qp *qp_of(struct list *node)
{
	return container_of(node, struct local, scan_node)->qp;
}

static OUT_OF_LINE HOT_PATH void serve_scanned(struct transport_qp *qp, bool thorough)
{
	serve(qp, thorough);
	qp_service(qp);
}

HOT_PATH bool scan_run(struct transport_poller *poller, bool thorough)
{
	bool any = false;

	list_each(node, &poller->scanned) {
		if (local_has_news(qp_of(node), thorough) && qp_is_live(qp_of(node))) {
			serve_scanned(qp_of(node), thorough);
			any = true;
		}
	}
	return any;
}

OUT_OF_LINE void scan_rest_all(struct transport_poller *poller)
{
	list_each(node, &poller->scanned)
		rest(qp_of(node));
}

void scan_rest_idle(struct transport_poller *poller)
{
	list_each(node, &poller->scanned)
		if (++qp_of(node)->local->idle_periods > IDLE_PERIODS_MAX)
			rest(qp_of(node));
}
