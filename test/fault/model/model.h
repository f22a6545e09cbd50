/*
 * A library that makes Soft-RoCE act as another card: the one that DEVICE_MODEL names when the
 * device is first opened. It refuses what that card's driver would refuse, and aborts where the
 * driver would crash or a CQ overflow. Include this before the fixture.
 */
#ifndef REDAPL_MODEL_H
#define REDAPL_MODEL_H

#include <infiniband/verbs.h>
#include <stdbool.h>

enum trait {
	IWARP = 1 << 0,
	ATOMICS = 1 << 1,
	HAS_WINDOWS = 1 << 2, /* of the types that it claims */
	RESIZES_CQS = 1 << 3,
	ROUNDS_CQS = 1 << 4, /* to one less than a power of two */
	FAILED_RESIZE_UNMAPS = 1 << 5,
	INLINES_FIRST_SEGMENT = 1 << 6,
	TAKES_FIRST_SEGMENT = 1 << 7, /* of an empty list too */
	REFUSES_WORK_IN_ERROR = 1 << 8,
	NEGATIVE_ERRORS = 1 << 9,
	FAILS_EMPTY_WRITES = 1 << 10,
	STAYS_CLOSING = 1 << 11, /* it refuses to move a closing QP to error */
	NO_LAST_WQE_EVENT = 1 << 12,
	IGNORES_INLINE_FLAG = 1 << 13,
};

struct card {
	const char *name;
	uint32_t vendor, part;
	/* What it advertises. Soft-RoCE's own limit counts where that is lower. */
	int depth, segments, read_segments, reads, cq_depth, srq_depth, srq_segments, windows;
	unsigned claims; /* of the capability flags for windows and SRQs */
	unsigned traits;
	uint32_t most_inline;
	/* Turns what was asked for into what the driver writes back. False if it refuses. */
	bool (*size_qp)(const struct card *card, enum ibv_qp_type type, struct ibv_qp_cap *cap);
};

const struct card *card(void);

static inline bool card_has(enum trait trait)
{
	return card()->traits & trait;
}

/* What a test can change, and what it can see. */
extern struct model {
	/* No request or close is answered meanwhile. */
	_Atomic bool peer_is_silent;
	_Atomic bool polls_find_nothing;
	_Atomic int request_error; /* unless 0, all are refused with it */
	bool hides_qp_state;
	void (*_Atomic on_empty_write)(void);

	_Atomic int qps, inline_posts, retry_count;
	_Atomic int tcp_resets, threads_awaiting_close;
} model;

/* Into the error state, as the card does by itself when something goes wrong. */
void stop_newest_qp(void);

#endif
