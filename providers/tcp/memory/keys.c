/* The table that finds a region or a window by its key. */
#include "providers/tcp/memory/keys.h"

#include <stdlib.h>

#include "dat/common/log.h"

enum {
	/* A key is its slot's index below a generation, which is never 0. */
	INDEX_MASK = KEYS_MAX - 1,
	GENERATION = KEYS_MAX,
	/* Slots are reused in turn, so spare ones keep a stale key invalid for longer. */
	SPARE_SLOTS = 64,
};

struct key_slot {
	struct mkey *mkey; /* NULL while it is free */
	uint32_t key;
	uint32_t next_free;
};

static struct key_slot *slot_of(const struct mkey *mkey)
{
	return &mkey->pd->keys->slots[mkey->key & INDEX_MASK];
}

static void release_slot(struct keys *keys, uint32_t index)
{
	store_release(&keys->slots[index].mkey, NULL);
	if (keys->free_count++)
		keys->slots[keys->last_free].next_free = index;
	else
		keys->first_free = index;
	keys->last_free = index;
}

static bool grow_table(struct keys *keys)
{
	uint32_t old_size = keys->size, size = MAX(2 * old_size, 2 * SPARE_SLOTS);
	struct key_slot *old = keys->slots, *slots = calloc(size, sizeof(*slots));

	if (!slots)
		return false;
	if (old)
		memcpy(slots, old, old_size * sizeof(*slots));
	/* In this order, so that no reader has the new size and the old slots. */
	store_release(&keys->slots, slots);
	store_release(&keys->size, size);
	for (uint32_t index = old_size; index < size; index++) {
		slots[index].key = index;
		release_slot(keys, index);
	}
	groups_quiesce(keys->control);
	free(old);
	return true;
}

static void renew_key(struct mkey *mkey)
{
	struct key_slot *slot = slot_of(mkey);

	do
		slot->key += GENERATION;
	while (slot->key < GENERATION);
	mkey->key = slot->key;
}

DAT_RETURN key_reserve(struct mkey *mkey)
{
	struct keys *keys = mkey->pd->keys;

	if (keys->free_count < SPARE_SLOTS && keys->size < KEYS_MAX && !grow_table(keys))
		return out_of(MEMORY);
	if (!keys->free_count) {
		log_error("cannot register memory: all %d keys of the adapter are in use",
			  KEYS_MAX);
		return out_of(MEMORY_REGION);
	}
	mkey->key = keys->first_free;
	keys->first_free = slot_of(mkey)->next_free;
	keys->free_count--;
	renew_key(mkey);
	store_release(&slot_of(mkey)->mkey, mkey);
	return DAT_SUCCESS;
}

void key_enable(struct mkey *mkey)
{
	store_release(&mkey->valid_key, mkey->key);
}

static void end_uses(const struct mkey *mkey)
{
	groups_quiesce(mkey->pd->keys->control);
	loans_recall(&mkey->pd->keys->loans, mkey->address, mkey->length);
}

void key_release(struct mkey *mkey)
{
	release_slot(mkey->pd->keys, mkey->key & INDEX_MASK);
	end_uses(mkey);
}

static struct mkey *find_mkey(const struct keys *keys, uint32_t key)
{
	uint32_t index = key & INDEX_MASK;
	struct mkey *mkey = NULL;

	if (index < load_acquire(&keys->size))
		mkey = load_acquire(&load_acquire(&keys->slots)[index].mkey);
	return mkey && key && load_acquire(&mkey->valid_key) == key ? mkey : NULL;
}

void keys_free(struct keys *keys)
{
	free(keys->slots);
}

RARE void window_bind(const struct transport_qp *qp, struct window_bind *bind)
{
	struct mkey *mkey = &bind->mw->mkey;

	window_unbind(bind->mw);
	renew_key(mkey);
	bind->key = mkey->key;
	if (!bind->length || !qp)
		return;
	mkey->rights = bind->rights;
	mkey->address = bind->address;
	mkey->length = bind->length;
	mkey->region_key = bind->mr->mkey.key;
	mkey->qp = bind->mw->scope == DAT_RMR_SCOPE_EP ? qp : NULL;
	key_enable(mkey);
}

RARE void window_unbind(struct transport_mw *mw)
{
	window_invalidate(mw);
	end_uses(&mw->mkey);
}

void window_invalidate(struct transport_mw *mw)
{
	store_release(&mw->mkey.valid_key, 0);
}

struct transport_mw *window_of_peer(const struct transport_pd *pd, const struct transport_qp *qp,
				    uint32_t key)
{
	struct mkey *mkey = find_mkey(pd->keys, key);

	return mkey && mkey->qp == qp ? container_of(mkey, struct transport_mw, mkey) : NULL;
}

const struct mkey *key_for_peer(const struct transport_pd *pd, const struct transport_qp *qp,
				uint32_t key)
{
	const struct mkey *mkey = find_mkey(pd->keys, key);

	return mkey && (!mkey->qp || mkey->qp == qp) ? mkey : NULL;
}

static enum fault check_access(const struct mkey *mkey, const struct transport_pd *pd,
			       uint64_t address, uint32_t length, unsigned rights)
{
	if (!mkey || (mkey->region_key && !find_mkey(pd->keys, mkey->region_key)))
		return FAULT_KEY;
	if (mkey->pd != pd)
		return FAULT_DOMAIN;
	if (!(mkey->rights & rights))
		return FAULT_RIGHTS;
	if (address < mkey->address || length > mkey->length ||
	    address - mkey->address > mkey->length - length)
		return FAULT_RANGE;
	return FAULT_NONE;
}

static void add_iov(struct iov_list *iov, uint64_t address, uint32_t length)
{
	iov->at[iov->count++] = (struct iovec){ (void *)(uintptr_t)address, length };
}

enum fault key_resolve(const struct transport_pd *pd, const struct transport_qp *qp, uint32_t key,
		       uint64_t address, uint32_t length, unsigned right, struct iov_list *iov)
{
	const struct mkey *mkey = find_mkey(pd->keys, key);

	iov->count = 0;
	if (!length)
		return FAULT_NONE;
	if (mkey && mkey->qp && mkey->qp != qp)
		return FAULT_DOMAIN;
	add_iov(iov, address, length);
	return check_access(mkey, pd, address, length, right);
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

bool segment_allows(const DAT_LMR_TRIPLET *segment, const struct transport_pd *pd, unsigned rights)
{
	return !check_access(find_mkey(pd->keys, segment->lmr_context), pd,
			     segment->virtual_address, segment->segment_length, rights);
}

bool buffer_resolve(const struct buffer *buffer, const struct transport_pd *pd, uint32_t offset,
		    uint32_t length, unsigned rights, struct iov_list *iov)
{
	iov->count = 0;
	for (const DAT_LMR_TRIPLET *segment = buffer->segments; length; segment++) {
		uint64_t address = segment->virtual_address + offset;
		uint32_t part;

		if (offset >= segment->segment_length) {
			offset -= segment->segment_length;
			continue;
		}
		part = MIN(length, segment->segment_length - offset);
		if (check_access(find_mkey(pd->keys, segment->lmr_context), pd, address, part,
				 rights))
			return false;
		add_iov(iov, address, part);
		length -= part;
		offset = 0;
	}
	return true;
}
