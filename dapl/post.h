/* Posting work, and finishing it. */
#ifndef REDAPL_POST_H
#define REDAPL_POST_H

#include "dapl/ep.h"
#include "dapl/memory.h"

/* No transport offers more, so that a list fits on the stack. */
enum {
	SEGMENTS_MAX = 64
};

/* A list with its empty segments left out: devices take those for 2 GiB, or crash on their keys. */
struct checked_segments {
	DAT_LMR_TRIPLET list[SEGMENTS_MAX];
	int count;
	uint32_t length;
};

/* For a list that is a call's third argument, after its count. */
static inline DAT_RETURN check_segments(const struct pz *pz, const DAT_LMR_TRIPLET *segments,
					DAT_COUNT count, int most, unsigned rights,
					struct checked_segments *checked)
{
	uint64_t total = 0;

	checked->count = 0;
	checked->length = 0;
	if (unlikely((unsigned)count > (unsigned)most))
		return bad_argument(2);
	if (unlikely(count && !segments))
		return bad_argument(3);
	for (DAT_COUNT i = 0; i < count; i++) {
		if (!segments[i].segment_length)
			continue;
		if (unlikely(!pz_find_lmr(pz, &segments[i], rights)))
			return segment_fault(pz, &segments[i], rights);
		checked->list[checked->count++] = segments[i];
		total += segments[i].segment_length;
	}
	checked->length = (uint32_t)total;
	return likely(total <= UINT32_MAX) ? DAT_SUCCESS
					   : failure(DAT_LENGTH_ERROR, DAT_NO_SUBTYPE);
}

/* The usual list: one sound segment, whose LMR is the first in its bucket. */
static inline bool is_one_good_segment(const struct pz *pz, const DAT_LMR_TRIPLET *segments,
				       DAT_COUNT count, unsigned rights)
{
	const struct lmr *lmr;

	if (count != 1 || !segments || !segments->segment_length)
		return false;
	lmr = *pz_bucket(pz, segments->lmr_context);
	return lmr && lmr_serves(lmr, segments, rights);
}

/* Whether the endpoint's state, service and queue allow a request now. */
DAT_RETURN admit_request(struct ep *ep, enum opcode opcode, DAT_COMPLETION_FLAGS flags,
			 DAT_RETURN if_bad_flags);
/* For the extensions. @remote is the call's fifth argument, and NULL for a send. */
DAT_RETURN post_transfer(struct ep *ep, struct request *request, const DAT_RMR_TRIPLET *remote,
			 DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags);
/* Both follow admit_request(). */
DAT_RETURN post_bind(struct ep *ep, struct rmr *rmr, struct request *request, DAT_RMR_COOKIE cookie,
		     DAT_COMPLETION_FLAGS flags);
DAT_RETURN post_invalidate_before_bind(struct ep *ep, struct window_bind *bind);

/* A marker is an empty write of ours. Its completion vouches for the peer and for all before it. */
void post_marker(struct ep *ep);
void post_marker_if_unsignalled(struct ep *ep);

DAT_RETURN ep_post_send(DAT_EP_HANDLE handle, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
			DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags);
DAT_RETURN ep_post_send_with_invalidate(DAT_EP_HANDLE handle, DAT_COUNT count,
					DAT_LMR_TRIPLET *segments, DAT_DTO_COOKIE cookie,
					DAT_COMPLETION_FLAGS flags, DAT_BOOLEAN invalidate,
					DAT_RMR_CONTEXT key);
DAT_RETURN ep_post_write(DAT_EP_HANDLE handle, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
			 DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,
			 DAT_COMPLETION_FLAGS flags);
DAT_RETURN ep_post_read(DAT_EP_HANDLE handle, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
			DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,
			DAT_COMPLETION_FLAGS flags);
DAT_RETURN ep_post_read_to_rmr(DAT_EP_HANDLE handle, const DAT_RMR_TRIPLET *sink,
			       DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,
			       DAT_COMPLETION_FLAGS flags);

/* receive.c */
DAT_RETURN post_early_receives(struct ep *ep);
DAT_RETURN ep_post_receive(DAT_EP_HANDLE handle, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
			   DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags);

/* completion.c */
/* The two halves of core_succeeded(). If the first will do, the caller must deliver the event. */
bool work_finish_plainly(struct work *work, uint32_t length);
void work_finish_with_care(struct work *work, uint32_t length);
void queue_flush(struct queue *queue, DAT_DTO_COMPLETION_STATUS status);
bool consumer_requests_pending(const struct ep *ep);

#endif
