/* The connected sockets of one group, and what each is waiting for. */
#ifndef REDAPL_TCP_PROGRESS_POLL_SET_H
#define REDAPL_TCP_PROGRESS_POLL_SET_H

#include "providers/tcp/rdmap/qp.h"

/* See lease.h. */
struct lease {
	bool out;
	struct transport_wait *sleeper; /* the holder, while it is asleep */
	unsigned periods;		/* for which it has been renewed */
	unsigned waiters;
	uint64_t streamed; /* bytes posted since a post last polled */
	unsigned scans_left;
	uint64_t polled_at;
	uint64_t sleep_began;
	uint64_t backoff, backoff_until;
	struct timer timer;
};

struct transport_poller {
	struct loop *loop;
	struct group *group;
	struct list qps; /* that have started */
	/* The epoll set comes with the second QP, so that an EVD for each costs no descriptor. */
	struct watch set;
	struct watch lone; /* until then, the one socket. Either has -1 for none. */
	struct transport_qp *lone_qp;
	struct transport_qp *hot; /* the last in the set to have had input */
	unsigned quiet_runs;	  /* looks at the set since another QP needed one */
	unsigned hot_turns;	  /* polls that may still go to it alone */
	struct list scanned;	  /* of struct local: see scan.h */
	unsigned unscanned;	  /* QPs that only their sockets speak for */
	uint64_t sockets_seen_at;

	struct lease lease;
	unsigned notify_count; /* CQs */
	const void *last_thread;
	struct list deferred; /* QPs with frames kept back: see coalesce.h */
	struct timer deferral_timer;
	struct timer spin_timer;
	uint64_t spin_until;
	bool spins; /* the progress thread does, and scans meanwhile */
};

/* These four need the control lock. The first gives the poller its epoll set. */
DAT_RETURN poll_set_open(struct transport_poller *poller);
void poll_set_close(struct transport_poller *poller);
/* False if the QP has ended instead. */
bool poll_set_add(struct transport_qp *qp);
/* Harmless on one that was not added. */
void poll_set_remove(struct transport_qp *qp);

/* Of a QP that has been added, and whose peer is on this host. qp_service() follows both. */
void poll_set_start_scanning(struct transport_qp *qp);
void poll_set_stop_scanning(struct transport_qp *qp);

/* What becomes ready when a socket needs attention. The descriptor may be -1. */
struct pollfd poll_set_pollfd(const struct transport_poller *poller);
/* Takes the sockets from the progress thread, or gives them back. */
void poll_set_lend(struct transport_poller *poller, bool out);

/*
 * Ends whatever has read, written or posted on @qp. Lower layers only record; this sends the last
 * frames of a QP that has ended, and brings its epoll events and keepalive timer up to date.
 */
void qp_service(struct transport_qp *qp);

#endif
