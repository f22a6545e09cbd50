/* The table that finds a region or a window by its key. */
#include "providers/tcp/keys.h"

#include <stdlib.h>

#include "dat/common/log.h"
#include "providers/tcp/link.h"

enum {
	/* A key is its slot's index below a generation, which is never 0. */
	INDEX_MASK = KEYS_MAX - 1,
	GENERATION = KEYS_MAX,
	/* Slots are reused in turn, so spare ones keep a stale key invalid for longer. */
	SPARE_SLOTS = 64,
};

struct key_slot {
	struct grant *grant; /* NULL unless the key is valid */
	uint32_t key;
	uint32_t next_free;
};

static struct key_slot *slot_of(const struct grant *grant)
{
	return &grant->pd->keys->slots[grant->key & INDEX_MASK];
}

static void release_slot(struct keys *keys, uint32_t index)
{
	keys->slots[index].grant = NULL;
	if (keys->free_count++)
		keys->slots[keys->last_free].next_free = index;
	else
		keys->first_free = index;
	keys->last_free = index;
}

static bool grow(struct keys *keys)
{
	uint32_t size = MAX(2 * keys->size, 2 * SPARE_SLOTS);
	struct key_slot *slots = reallocarray(keys->slots, size, sizeof(*slots));

	if (!slots)
		return false;
	keys->slots = slots;
	for (; keys->size < size; keys->size++) {
		slots[keys->size].key = keys->size;
		release_slot(keys, keys->size);
	}
	return true;
}

static void renew_key(struct grant *grant)
{
	struct key_slot *slot = slot_of(grant);

	do
		slot->key += GENERATION;
	while (slot->key < GENERATION);
	grant->key = slot->key;
}

DAT_RETURN key_reserve(struct grant *grant)
{
	struct keys *keys = grant->pd->keys;

	if (keys->free_count < SPARE_SLOTS && keys->size < KEYS_MAX && !grow(keys))
		return out_of(MEMORY);
	if (!keys->free_count) {
		log_error("cannot register memory: all %d keys of the adapter are in use",
			  KEYS_MAX);
		return out_of(MEMORY_REGION);
	}
	grant->key = keys->first_free;
	keys->first_free = slot_of(grant)->next_free;
	keys->free_count--;
	renew_key(grant);
	return DAT_SUCCESS;
}

void key_enable(struct grant *grant)
{
	slot_of(grant)->grant = grant;
}

void key_release(const struct grant *grant)
{
	release_slot(grant->pd->keys, grant->key & INDEX_MASK);
}

static struct grant *find(const struct keys *keys, uint32_t key)
{
	uint32_t index = key & INDEX_MASK;

	return index < keys->size && keys->slots[index].key == key ? keys->slots[index].grant
								   : NULL;
}

void keys_free(struct keys *keys)
{
	free(keys->slots);
}

RARE void window_bind(const struct transport_link *link, struct window_bind *bind)
{
	struct grant *grant = &bind->mw->grant;

	window_invalidate(bind->mw);
	renew_key(grant);
	bind->key = grant->key;
	if (!bind->length || link->phase != PHASE_OPEN)
		return;
	grant->rights = bind->rights;
	grant->address = bind->address;
	grant->length = bind->length;
	grant->region_key = bind->mr->grant.key;
	grant->link = bind->mw->scope == DAT_RMR_SCOPE_EP ? link : NULL;
	key_enable(grant);
}

void window_invalidate(struct transport_mw *mw)
{
	slot_of(&mw->grant)->grant = NULL;
}

struct transport_mw *window_of_peer(const struct transport_link *link, uint32_t key)
{
	struct grant *grant = find(link->pd->keys, key);

	return grant && grant->link == link ? container_of(grant, struct transport_mw, grant)
					    : NULL;
}

static enum fault check(const struct grant *grant, const struct transport_pd *pd, uint64_t address,
			uint32_t length, unsigned rights)
{
	if (!grant || (grant->region_key && !find(pd->keys, grant->region_key)))
		return FAULT_KEY;
	if (grant->pd != pd)
		return FAULT_DOMAIN;
	if (!(grant->rights & rights))
		return FAULT_RIGHTS;
	if (address < grant->address || length > grant->length ||
	    address - grant->address > grant->length - length)
		return FAULT_RANGE;
	return FAULT_NONE;
}

static void add_piece(struct pieces *pieces, uint64_t address, uint32_t length)
{
	pieces->at[pieces->count++] = (struct iovec){ (void *)(uintptr_t)address, length };
}

enum fault key_resolve(const struct transport_link *link, uint32_t key, uint64_t address,
		       uint32_t length, unsigned right, struct pieces *pieces)
{
	const struct grant *grant = find(link->pd->keys, key);

	pieces->count = 0;
	if (!length)
		return FAULT_NONE;
	if (grant && grant->link && grant->link != link)
		return FAULT_DOMAIN;
	add_piece(pieces, address, length);
	return check(grant, link->pd, address, length, right);
}

void buffer_set(struct buffer *buffer, const DAT_LMR_TRIPLET *segments, int count)
{
	buffer->count = (uint32_t)count;
	buffer->length = 0;
	for (int i = 0; i < count; i++) {
		buffer->segments[i] = segments[i];
		buffer->length += segments[i].segment_length;
	}
}

bool buffer_resolve(const struct buffer *buffer, const struct transport_pd *pd, uint32_t offset,
		    uint32_t length, unsigned rights, struct pieces *pieces)
{
	pieces->count = 0;
	for (const DAT_LMR_TRIPLET *segment = buffer->segments; length; segment++) {
		uint64_t address = segment->virtual_address + offset;
		uint32_t part;

		if (offset >= segment->segment_length) {
			offset -= segment->segment_length;
			continue;
		}
		part = MIN(length, segment->segment_length - offset);
		if (check(find(pd->keys, segment->lmr_context), pd, address, part, rights))
			return false;
		add_piece(pieces, address, part);
		length -= part;
		offset = 0;
	}
	return true;
}
