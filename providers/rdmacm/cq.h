/* An EVD's completion queues. */
#ifndef REDAPL_RDMACM_CQ_H
#define REDAPL_RDMACM_CQ_H

#include "providers/rdmacm/device.h"

/* Set in the wr_id of an SRQ's work, whose endpoint must be found by its QP number. */
enum {
	SHARED_WORK_TAG = 1
};

enum arming {
	UNARMED,
	ARMED_FOR_SOLICITED,
	ARMED
};

/* One verbs CQ. A second appears only where the first cannot grow. */
struct cq_part {
	struct ibv_cq *verbs;
	struct cq_part *next;
	int reserved; /* the summed depth of the queues that complete here */
	enum arming arming;
};

struct transport_cq {
	struct cq_part first;
	unsigned references;
	struct transport *transport;
	struct evd *evd; /* NULL once that is freed */
	struct list siblings;
	struct ibv_comp_channel *channel;
	struct watch watch;
	enum arming sleeper_wants;
	bool attended;
	bool overcommitted; /* a queue is deeper than any CQ can be */
};

/* Finds room for @entries more completions, and keeps @cq alive until they are released. */
DAT_RETURN cq_reserve(struct transport_cq *cq, int entries, struct cq_part **result);
void cq_reserve_more(struct transport_cq *cq, struct cq_part *part, int entries);
void cq_release(struct transport_cq *cq, struct cq_part *part, int entries);

/* poll.c */
/* False if there was nothing to report. */
bool cq_drain(struct transport_cq *cq);
void cq_drain_all(struct transport *transport);

/* notify.c */
void cq_channel_ready(struct watch *watch, uint32_t epoll_events);
void cq_update_watch(struct transport_cq *cq);
/* Arms it as far as its sleeper or the progress thread needs. */
void cq_rearm(struct transport_cq *cq);
/* Reports what completes next. False if nothing did by @deadline. */
bool cq_await(struct transport_cq *cq, uint64_t deadline);
/* Errors show only in completions, so a CQ that nobody polls is looked at now and then. */
void cq_sweep(struct timer *timer);
void cq_start_sweeping(struct transport *transport);

#endif
