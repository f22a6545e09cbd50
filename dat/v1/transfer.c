/* The data path: triplets on the way in, events on the way out. Nothing here allocates. */
#include <string.h>

#include "dat/v1/layouts.h"
#include "dat/v1/v1.h"

/* A segment of 4 GiB or more. No device moves that much in one operation. */
#define TOO_LONG failure(DAT_LENGTH_ERROR, DAT_NO_SUBTYPE)

static inline DAT_LMR_TRIPLET local_triplet(const struct v1_triplet *from)
{
	return (DAT_LMR_TRIPLET){ from->address, (DAT_SEG_LENGTH)from->length, from->key };
}

/* The peer's buffer only bounds a transfer, so it may be as long as it likes. */
static inline const DAT_RMR_TRIPLET *remote_triplet(const struct v1_triplet *from,
						    DAT_RMR_TRIPLET *to)
{
	if (!from)
		return NULL;
	*to = (DAT_RMR_TRIPLET){ from->address, saturate(from->length), from->key };
	return to;
}

static DAT_RETURN local_triplets(const struct v1_triplet *from, DAT_COUNT count,
				 DAT_LMR_TRIPLET to[V1_MAX_SEGMENTS])
{
	if (count > V1_MAX_SEGMENTS)
		return bad_argument(2);
	for (DAT_COUNT i = 0; from && i < count; i++) {
		if (from[i].length > UINT32_MAX)
			return TOO_LONG;
		to[i] = local_triplet(&from[i]);
	}
	return DAT_SUCCESS;
}

/*
 * Defines a posting call. @parameters follow the segments in its signature, @names lists them, and
 * @arguments are what 2.0 gets for them. One segment is by far the usual case, and has its own
 * path.
 */
#define UNWRAP(...) __VA_ARGS__
#define POST(call, parameters, names, arguments)                                                   \
	IMPORT(call);                                                                              \
	static __attribute__((noinline))                                                           \
	DAT_RETURN call##_vector(DAT_HANDLE queue, DAT_COUNT count,                                \
				 const struct v1_triplet *segments, UNWRAP parameters)             \
	{                                                                                          \
		DAT_LMR_TRIPLET vector[V1_MAX_SEGMENTS];                                           \
		DAT_RETURN status = local_triplets(segments, count, vector);                       \
                                                                                                   \
		if (status == DAT_SUCCESS)                                                         \
			status = v2_##call(queue, count, segments ? vector : NULL,                 \
					   UNWRAP arguments);                                      \
		return v1_status(status);                                                          \
	}                                                                                          \
	EXPORT_AS(v1_##call, "dat_" #call, DAT_HANDLE queue, DAT_COUNT count,                      \
		  const struct v1_triplet *segments, UNWRAP parameters)                            \
	{                                                                                          \
		DAT_LMR_TRIPLET one;                                                               \
                                                                                                   \
		if (__builtin_expect(count != 1 || !segments || segments->length > UINT32_MAX, 0)) \
			return call##_vector(queue, count, segments, UNWRAP names);                \
		one = local_triplet(segments);                                                     \
		return v1_status(v2_##call(queue, count, &one, UNWRAP arguments));                 \
	}

#define POST_MESSAGE(call)                                                                         \
	POST(call, (DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags), (cookie, flags),           \
	     (cookie, flags))

#define POST_RDMA(call)                                                                            \
	POST(call,                                                                                 \
	     (DAT_DTO_COOKIE cookie, const struct v1_triplet *remote, DAT_COMPLETION_FLAGS flags), \
	     (cookie, remote, flags),                                                              \
	     (cookie, remote_triplet(remote, &(DAT_RMR_TRIPLET){ 0 }), flags))

POST_MESSAGE(ep_post_send)
POST_MESSAGE(ep_post_recv)
POST_RDMA(ep_post_rdma_write)
POST_RDMA(ep_post_rdma_read)
POST(srq_post_recv, (DAT_DTO_COOKIE cookie), (cookie), (cookie))

static DAT_RETURN sync_segments(DAT_LMR_SYNC_RDMA_READ_FUNC sync, DAT_IA_HANDLE ia,
				const struct v1_triplet *segments, DAT_VLEN count)
{
	DAT_RETURN status = DAT_SUCCESS;

	if (!segments || !count)
		return v1_status(sync(ia, NULL, count));
	for (DAT_VLEN i = 0; i < count && status == DAT_SUCCESS; i++) {
		struct v1_triplet rest = segments[i];

		/* A whole region may be named, and that can be longer than a 2.0 triplet. */
		do {
			DAT_LMR_TRIPLET part = { rest.address, saturate(rest.length), rest.key };

			status = sync(ia, &part, 1);
			rest.address += part.segment_length;
			rest.length -= part.segment_length;
		} while (rest.length && status == DAT_SUCCESS);
	}
	return v1_status(status);
}

EXPORT(lmr_sync_rdma_read, DAT_IA_HANDLE ia, const struct v1_triplet *segments, DAT_VLEN count)
{
	return sync_segments(v2_lmr_sync_rdma_read, ia, segments, count);
}

EXPORT(lmr_sync_rdma_write, DAT_IA_HANDLE ia, const struct v1_triplet *segments, DAT_VLEN count)
{
	return sync_segments(v2_lmr_sync_rdma_write, ia, segments, count);
}

/* With no LMR handle to give, the provider finds the region by the triplet's key. */
EXPORT(rmr_bind, DAT_RMR_HANDLE rmr, const struct v1_triplet *range, DAT_MEM_PRIV_FLAGS privileges,
       DAT_EP_HANDLE ep, DAT_RMR_COOKIE cookie, DAT_COMPLETION_FLAGS flags,
       DAT_RMR_CONTEXT *rmr_context)
{
	DAT_LMR_TRIPLET converted;

	if (range && range->length > UINT32_MAX)
		return TOO_LONG;
	if (range)
		converted = local_triplet(range);
	return v1_status_without(v2_rmr_bind(rmr, DAT_HANDLE_NULL, range ? &converted : NULL,
					     privileges, DAT_VA_TYPE_VA, ep, cookie, flags,
					     rmr_context),
				 2, 5);
}

static inline void convert_event(const DAT_EVENT *from, struct v1_event *to)
{
	const DAT_DTO_COMPLETION_EVENT_DATA *dto = &from->event_data.dto_completion_event_data;

	to->event_number = from->event_number;
	to->evd_handle = from->evd_handle;
	/*
	 * A 2.0 peer's write with immediate data consumes a receive, which must still complete.
	 * Its event is the first of the extensions'.
	 */
	if (__builtin_expect(from->event_number != DAT_DTO_COMPLETION_EVENT, 0)) {
		if (from->event_number != DAT_IB_EXTENSION_RANGE_BASE) {
			memcpy(to->data.other, &from->event_data, sizeof(to->data.other));
			return;
		}
		to->event_number = DAT_DTO_COMPLETION_EVENT;
	}
	to->data.dto.ep_handle = dto->ep_handle;
	to->data.dto.user_cookie = dto->user_cookie;
	to->data.dto.status = dto->status;
	to->data.dto.transfered_length = dto->transfered_length;
}

EXPORT(evd_dequeue, DAT_EVD_HANDLE evd, struct v1_event *event)
{
	DAT_EVENT taken;
	DAT_RETURN status;

	if (__builtin_expect(!event, 0))
		return v1_status(v2_evd_dequeue(evd, NULL));
	status = v2_evd_dequeue(evd, &taken);
	if (status == DAT_SUCCESS)
		convert_event(&taken, event);
	return v1_status(status);
}

EXPORT(evd_wait, DAT_EVD_HANDLE evd, DAT_TIMEOUT timeout, DAT_COUNT threshold,
       struct v1_event *event, DAT_COUNT *remaining)
{
	DAT_EVENT taken;
	DAT_RETURN status = v2_evd_wait(evd, timeout, threshold, event ? &taken : NULL, remaining);

	if (status == DAT_SUCCESS && event)
		convert_event(&taken, event);
	return v1_status(status);
}

EXPORT(evd_post_se, DAT_EVD_HANDLE evd, const struct v1_event *event)
{
	DAT_EVENT converted = { 0 };

	if (event) {
		converted.event_number = event->event_number;
		memcpy(&converted.event_data, event->data.other, sizeof(DAT_SOFTWARE_EVENT_DATA));
	}
	return v1_status(v2_evd_post_se(evd, event ? &converted : NULL));
}
