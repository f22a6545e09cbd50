/* Receive queues and shared receive queues. */
#include "providers/tcp/receives.h"

#include <string.h>

#include "providers/tcp/link.h"

/* A struct buffer follows it in the ring. */
struct posted_receive {
	_Alignas(struct buffer) struct work *work;
};

struct transport_srq {
	struct ring receives;
	struct list starved; /* links, served in turn */
};

static size_t entry_size(int segments)
{
	return sizeof(struct posted_receive) + buffer_size(segments);
}

static struct buffer *buffer_of(struct posted_receive *receive)
{
	return (struct buffer *)(receive + 1);
}

static void push(struct ring *ring, struct work *work, const DAT_LMR_TRIPLET *segments, int count)
{
	struct posted_receive *receive = ring_push(ring);

	receive->work = work;
	buffer_set(buffer_of(receive), segments, count);
}

static void move_first(struct ring *to, struct ring *from)
{
	memcpy(ring_push(to), ring_pop(from), from->entry_size);
}

/* A link on an SRQ keeps the one buffer that it is filling. */
bool receives_init(struct transport_link *link, const struct link_shape *shape)
{
	if (link->srq)
		return ring_init(&link->receives, 1, link->srq->receives.entry_size);
	return ring_init(&link->receives, (size_t)shape->receive_depth,
			 entry_size(shape->receive_segments));
}

DAT_RETURN transport_post_receive(struct transport_link *link, struct work *work,
				  const DAT_LMR_TRIPLET *segments, int count)
{
	push(&link->receives, work, segments, count);
	if (unlikely(link->hold.size))
		hold_resume(link);
	return DAT_SUCCESS;
}

bool receives_claim(struct transport_link *link)
{
	struct transport_srq *srq = link->srq;

	if (likely(ring_count(&link->receives)))
		return true;
	if (!srq)
		return false;
	if (ring_count(&srq->receives)) {
		move_first(&link->receives, &srq->receives);
		return true;
	}
	if (list_empty(&link->starved_node))
		list_append(&srq->starved, &link->starved_node);
	return false;
}

const struct buffer *receives_buffer(const struct transport_link *link)
{
	return buffer_of(ring_first(&link->receives));
}

void receives_complete(struct transport_link *link, struct completion *completion)
{
	const struct posted_receive *receive = ring_pop(&link->receives);

	completion->work = receive->work;
	completion->srq_user = link->srq ? link->ep : NULL;
	core_completed(completion);
}

void receives_return_shared(struct transport_link *link)
{
	if (link->srq && ring_count(&link->receives))
		receives_complete(link, &(struct completion){ .status = DAT_DTO_ERR_FLUSHED });
}

DAT_RETURN transport_srq_create(struct transport_pd *pd, struct srq *owner, int depth, int segments,
				struct transport_srq **result)
{
	struct transport_srq *srq = malloc(sizeof(*srq));

	(void)pd;
	(void)owner;
	if (!srq || !ring_init(&srq->receives, (size_t)depth, entry_size(segments))) {
		free(srq);
		return out_of(MEMORY);
	}
	list_init(&srq->starved);
	*result = srq;
	return DAT_SUCCESS;
}

void transport_srq_destroy(struct transport_srq *srq)
{
	ring_free(&srq->receives);
	free(srq);
}

DAT_RETURN transport_srq_grow(struct transport_srq *srq, int depth)
{
	struct ring larger;

	if ((uint32_t)depth <= srq->receives.capacity)
		return DAT_SUCCESS;
	if (!ring_init(&larger, (size_t)depth, srq->receives.entry_size))
		return out_of(MEMORY);
	while (ring_count(&srq->receives))
		move_first(&larger, &srq->receives);
	ring_free(&srq->receives);
	srq->receives = larger;
	return DAT_SUCCESS;
}

/* Every completion is reported promptly. */
void transport_srq_alert(struct transport_srq *srq, int level)
{
	(void)srq;
	(void)level;
}

DAT_RETURN transport_srq_post(struct transport_srq *srq, struct work *work,
			      const DAT_LMR_TRIPLET *segments, int count)
{
	push(&srq->receives, work, segments, count);
	if (unlikely(!list_empty(&srq->starved))) {
		struct transport_link *link =
			container_of(srq->starved.next, struct transport_link, starved_node);

		list_remove(&link->starved_node);
		receives_claim(link);
		hold_resume(link);
	}
	return DAT_SUCCESS;
}
