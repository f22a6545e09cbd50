/* Posting work, and finishing it. */
#ifndef REDAPL_POST_H
#define REDAPL_POST_H

#include "dapl/ep.h"
#include "dapl/segments.h"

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
