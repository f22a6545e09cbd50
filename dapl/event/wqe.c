/* Allocating and releasing WQEs. */
#include "dapl/event/wqe.h"

#include <stdlib.h>

#include "dat/common/call.h"

struct wqe_block {
	struct wqe_block *next;
	size_t total;
	char slots[];
};

void fifo_remove(struct fifo *fifo, const struct wqe *wqe)
{
	struct wqe **link = &fifo->first;

	while (*link != wqe)
		link = &(*link)->next;
	fifo_take(fifo, link);
}

static bool is_shared(const struct work_queue *queue)
{
	return queue->owner->pool_type == DAT_HANDLE_TYPE_SRQ;
}

static size_t wqe_size(const struct work_queue *queue)
{
	return is_shared(queue) ? sizeof(struct srq_wqe) : sizeof(struct wqe);
}

void wq_init(struct work_queue *queue, struct object *owner, bool receives)
{
	*queue = (struct work_queue){ .owner = owner, .receives = receives };
	fifo_init(&queue->pending);
}

static void reset_wqe(struct work_queue *queue, struct wqe *wqe)
{
	*wqe = (struct wqe){ .queue = queue,
			     .operation = queue->receives ? DAT_DTO_RECEIVE : DAT_DTO_SEND };
}

DAT_RETURN wq_reserve(struct work_queue *queue, int depth)
{
	size_t size = wqe_size(queue);
	size_t have = queue->blocks ? queue->blocks->total : 0;
	struct wqe_block *block;

	if ((size_t)depth <= have)
		return DAT_SUCCESS;
	block = calloc(1, sizeof(*block) + ((size_t)depth - have) * size);
	if (!block)
		return out_of(MEMORY);
	block->next = queue->blocks;
	block->total = (size_t)depth;
	queue->blocks = block;
	for (size_t i = (size_t)depth - have; i-- > 0;) {
		struct wqe *wqe = (void *)(block->slots + i * size);

		reset_wqe(queue, wqe);
		wqe->next = queue->free;
		queue->free = wqe;
	}
	return DAT_SUCCESS;
}

static void free_if_unused(struct work_queue *queue)
{
	if (queue->used || !queue->retired)
		return;
	while (queue->blocks) {
		struct wqe_block *block = queue->blocks;

		queue->blocks = block->next;
		free_under_lock(block);
	}
	object_unpin(queue->owner);
}

void wq_retire(struct work_queue *queue)
{
	queue->owner->pins++;
	queue->retired = true;
	/* Unread completions must leave the fast path, which frees nothing. */
	for (struct wqe_block *block = queue->blocks; block && queue->used; block = block->next) {
		size_t count = block->total - (block->next ? block->next->total : 0);

		for (size_t i = 0; i < count; i++)
			((struct wqe *)(void *)(block->slots + i * wqe_size(queue)))->flags |=
				WQE_DETAILED;
	}
	free_if_unused(queue);
}

void wqe_release(struct wqe *wqe)
{
	struct work_queue *queue = wqe->queue;

	if (wqe->flags & WQE_BINDS)
		object_unpin(wqe->rmr);
	if (is_shared(queue)) {
		struct work_queue *taker = container_of(wqe, struct srq_wqe, wqe)->taker;

		taker->used--;
		free_if_unused(taker);
	}
	reset_wqe(queue, wqe);
	wq_put_wqe(queue, wqe);
	free_if_unused(queue);
}

RARE DAT_RETURN wq_undo_post(struct work_queue *queue, DAT_RETURN error)
{
	struct wqe *wqe = container_of(queue->pending.end, struct wqe, next);

	fifo_remove(&queue->pending, wqe);
	wqe_release(wqe);
	return error;
}
