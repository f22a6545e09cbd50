/* An EVD's completion queues. */
#ifndef REDAPL_VERBS_CQ_H
#define REDAPL_VERBS_CQ_H

#include "dapl/os/table.h"
#include "providers/verbs/context.h"
#include "providers/verbs/targets.h"

/* Set in the wr_id of an SRQ's WQE, whose endpoint must be found by its QP number. */
enum {
	SRQ_WQE_TAG = 1
};

enum arming {
	UNARMED,
	ARMED_FOR_SOLICITED,
	ARMED
};

/*
 * One verbs CQ. A second appears where the first cannot grow, and for endpoints that wait for
 * solicited receives: a completion does not say which it is, and only its CQ's event does.
 */
struct cq_part {
	struct ibv_cq *verbs;
	struct cq_part *next;
	int reserved; /* the summed depth of the queues that complete here */
	enum arming arming;
	bool solicited_wait;
	bool quiet; /* armed for solicited completions ever since it was last emptied */
};

struct transport_cq {
	struct cq_part first;
	bool slow_poll; /* a poll must do more than read the first part */
	bool unreadable;
	unsigned abandoned_qps; /* closed, and not yet destroyed */
	unsigned references;
	struct transport *transport;
	struct evd *evd; /* NULL once that is freed */
	struct list siblings;
	struct table qps; /* that have started, by number */
	struct ibv_comp_channel *channel;
	struct watch watch;
	enum arming waiter_wants;
	bool notify;
	bool overcommitted; /* a queue is deeper than any CQ can be */
	struct targets targets;
};

/* For the holder of the control lock. With its EVD gone, nobody else can reach it. */
static inline void cq_enter(const struct transport_cq *cq)
{
	if (cq->evd)
		group_enter(core_group_of(cq->evd));
}

/* Reserves @entries more CQEs, and keeps @cq alive until they are released. */
DAT_RETURN cq_reserve(struct transport_cq *cq, int entries, bool solicited_wait,
		      struct cq_part **result);
void cq_reserve_more(struct transport_cq *cq, struct cq_part *part, int entries);
void cq_release(struct transport_cq *cq, struct cq_part *part, int entries);

/* poll.c */
/* False if there was nothing to report. */
__attribute__((nonnull)) bool cq_drain(struct transport_cq *cq);
void cq_set_unreadable(struct transport_cq *cq, bool unreadable);
void cq_count_abandoned(struct transport_cq *cq, int change);
/* Leaves the groups. */
void cq_drain_all(struct transport *transport);

/* notify.c */
void cq_channel_ready(struct watch *watch, uint32_t epoll_events);
void cq_update_watch(struct transport_cq *cq);
/* Arms it as far as its waiter or the progress thread needs. On true, a drain must follow. */
bool cq_rearm(struct transport_cq *cq);
/* Waits a little for a request to complete, and reports it. False once @deadline has passed. */
bool cq_await(struct transport_cq *cq, uint64_t deadline);
/* Errors show only in completions, so a CQ that nobody polls is looked at now and then. */
void cq_sweep(struct timer *timer);
void cq_start_sweeping(struct transport *transport);

#endif
