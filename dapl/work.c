/* The slots of the record of posted work. */
#include "dapl/work.h"

#include <stdlib.h>

#include "dapl/ep.h"
#include "dapl/memory.h"

struct slot_block {
	struct slot_block *next;
	size_t slots_so_far;
	char slots[];
};

void fifo_remove(struct fifo *fifo, const struct work *work)
{
	struct work **link = &fifo->first;

	while (*link != work)
		link = &(*link)->next;
	fifo_take(fifo, link);
}

static bool is_shared(const struct queue *queue)
{
	return queue->owner->pool_type == DAT_HANDLE_TYPE_SRQ;
}

void queue_init(struct queue *queue, struct object *owner, bool receives)
{
	*queue = (struct queue){ .owner = owner, .receives = receives };
	queue->unusual = is_shared(queue);
	fifo_init(&queue->pending);
}

static void make_plain(struct queue *queue, struct work *work)
{
	*work = (struct work){ .queue = queue,
			       .operation = queue->receives ? DAT_DTO_RECEIVE : DAT_DTO_SEND };
}

DAT_RETURN queue_reserve(struct queue *queue, int depth)
{
	size_t size = is_shared(queue) ? sizeof(struct shared_work) : sizeof(struct work);
	size_t have = queue->blocks ? queue->blocks->slots_so_far : 0;
	struct slot_block *block;

	if ((size_t)depth <= have)
		return DAT_SUCCESS;
	block = calloc(1, sizeof(*block) + ((size_t)depth - have) * size);
	if (!block)
		return out_of(MEMORY);
	block->next = queue->blocks;
	block->slots_so_far = (size_t)depth;
	queue->blocks = block;
	for (size_t i = (size_t)depth - have; i-- > 0;) {
		struct work *work = (void *)(block->slots + i * size);

		make_plain(queue, work);
		work->next = queue->free;
		queue->free = work;
	}
	return DAT_SUCCESS;
}

static void free_if_unused(struct queue *queue)
{
	if (queue->used)
		return;
	while (queue->blocks) {
		struct slot_block *block = queue->blocks;

		queue->blocks = block->next;
		free(block);
	}
	object_unpin(queue->owner);
}

void queue_retire(struct queue *queue)
{
	queue->owner->pins++;
	queue->unusual = true;
	free_if_unused(queue);
}

int queue_count_pending(const struct queue *queue)
{
	int count = 0;

	for (const struct work *work = queue->pending.first; work; work = work->next)
		count++;
	return count;
}

void work_release(struct work *work)
{
	struct queue *queue = work->queue;

	if (work->flags & WORK_BINDS)
		object_unpin(&work->rmr->object);
	if (is_shared(queue)) {
		struct ep *taker = container_of(work, struct shared_work, work)->taker;

		taker->shared_buffers--;
		object_unpin(&taker->object);
	}
	make_plain(queue, work);
	queue_return_slot(queue, work);
	if (queue->owner->type == OBJECT_FREED)
		free_if_unused(queue);
}

RARE DAT_RETURN queue_take_back(struct queue *queue, DAT_RETURN error)
{
	struct work *work = container_of(queue->pending.end, struct work, next);

	fifo_remove(&queue->pending, work);
	work_release(work);
	return error;
}
