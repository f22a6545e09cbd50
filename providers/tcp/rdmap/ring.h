/* A queue of fixed capacity. Entries are named by counters that run on, and may wrap. */
#ifndef REDAPL_TCP_RDMAP_RING_H
#define REDAPL_TCP_RDMAP_RING_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

struct ring {
	char *slots;
	uint32_t entry_size, capacity;
	uint32_t head, tail;
	uint32_t head_slot;
};

static inline bool ring_init(struct ring *ring, size_t capacity, size_t entry_size)
{
	*ring = (struct ring){
		.slots = malloc(MAX(capacity, 1) * entry_size),
		.entry_size = (uint32_t)entry_size,
		.capacity = (uint32_t)capacity,
	};
	return ring->slots;
}

static inline void ring_free(struct ring *ring)
{
	free(ring->slots);
}

static inline uint32_t ring_count(const struct ring *ring)
{
	return ring->tail - ring->head;
}

/* @position is less than the capacity past the head. */
static inline void *ring_at(const struct ring *ring, uint32_t position)
{
	uint32_t slot = ring->head_slot + (position - ring->head);

	if (slot >= ring->capacity)
		slot -= ring->capacity;
	return ring->slots + (size_t)slot * ring->entry_size;
}

static inline void *ring_first(const struct ring *ring)
{
	return ring_at(ring, ring->head);
}

static inline void *ring_push(struct ring *ring)
{
	return ring_at(ring, ring->tail++);
}

/* The entry stays readable until the next push. */
static inline void *ring_pop(struct ring *ring)
{
	void *entry = ring_first(ring);

	ring->head++;
	if (++ring->head_slot == ring->capacity)
		ring->head_slot = 0;
	return entry;
}

#endif
