/* Protection domains, regions and windows, and the table that finds them by key. */
#include "providers/tcp/keys.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "dat/common/log.h"
#include "providers/tcp/device.h"
#include "providers/tcp/link.h"

enum {
	/* A key is its slot's index below a generation, which is never 0. */
	INDEX_MASK = KEYS_MAX - 1,
	GENERATION = KEYS_MAX,
	/* Slots are reused in turn, so spare ones keep a stale key invalid for longer. */
	SPARE_SLOTS = 64,
};

struct grant {
	uint32_t key;
	unsigned rights;
	const struct transport_pd *pd;
	uint64_t address, length;
	uint32_t region_key;		   /* of the region under a window; else 0 */
	const struct transport_link *link; /* the only one that may use it, or NULL */
};

struct key_slot {
	struct grant *grant; /* NULL unless the key is valid */
	uint32_t key;
	uint32_t next_free;
};

struct transport_mr {
	struct grant grant;
};

struct transport_mw {
	struct grant grant;
	DAT_RMR_SCOPE scope;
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

static DAT_RETURN reserve_key(struct grant *grant)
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

DAT_RETURN transport_pd_alloc(struct transport *transport, struct transport_pd **result)
{
	struct transport_pd *pd = malloc(sizeof(*pd));

	if (!pd)
		return out_of(MEMORY);
	pd->keys = &transport->keys;
	*result = pd;
	return DAT_SUCCESS;
}

void transport_pd_free(struct transport_pd *pd)
{
	free(pd);
}

/* Only the first page is tried for its protection: trying them all would make them resident. */
static bool is_accessible(void *address, size_t length, bool writable)
{
	size_t lead = (uintptr_t)address % (size_t)getpagesize();
	char *start = (char *)address - lead;

	if (length > UINTPTR_MAX - (uintptr_t)address ||
	    (msync(start, lead + length, MS_ASYNC) && errno == ENOMEM))
		return false;
#ifdef MADV_POPULATE_WRITE
	int advice = writable ? MADV_POPULATE_WRITE : MADV_POPULATE_READ;

	/* A kernel that does not know the advice refuses it for an empty range too. */
	return !madvise(start, 1, advice) || errno != EINVAL || madvise(start, 0, advice);
#else
	(void)writable;
	return true;
#endif
}

DAT_RETURN transport_mr_register(struct transport_pd *pd, void *address, size_t length,
				 unsigned rights, struct memory_keys *keys,
				 struct transport_mr **result)
{
	bool writable = rights & (DAT_MEM_PRIV_WRITE_FLAG | DAT_IB_MEM_PRIV_REMOTE_ATOMIC);
	struct transport_mr *mr;
	DAT_RETURN ret;

	if (!is_accessible(address, length, writable)) {
		log_error("cannot register %zu bytes at %p: they are not all mapped%s", length,
			  address, writable ? " and writable" : "");
		return bad_argument(3);
	}
	mr = malloc(sizeof(*mr));
	if (!mr)
		return out_of(MEMORY);
	mr->grant = (struct grant){
		.rights = rights | DAT_MEM_PRIV_LOCAL_READ_FLAG,
		.pd = pd,
		.address = (uintptr_t)address,
		.length = length,
	};
	ret = reserve_key(&mr->grant);
	if (ret) {
		free(mr);
		return ret;
	}
	slot_of(&mr->grant)->grant = &mr->grant;
	keys->local = keys->remote = mr->grant.key;
	*result = mr;
	return DAT_SUCCESS;
}

DAT_RETURN transport_mr_deregister(struct transport_mr *mr)
{
	release_slot(mr->grant.pd->keys, mr->grant.key & INDEX_MASK);
	free(mr);
	return DAT_SUCCESS;
}

DAT_RETURN transport_mw_alloc(struct transport_pd *pd, DAT_RMR_SCOPE scope,
			      struct transport_mw **result)
{
	struct transport_mw *mw = malloc(sizeof(*mw));
	DAT_RETURN ret;

	if (!mw)
		return out_of(MEMORY);
	*mw = (struct transport_mw){ .grant.pd = pd, .scope = scope };
	ret = reserve_key(&mw->grant);
	if (ret)
		free(mw);
	else
		*result = mw;
	return ret;
}

void transport_mw_free(struct transport_mw *mw)
{
	release_slot(mw->grant.pd->keys, mw->grant.key & INDEX_MASK);
	free(mw);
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
	slot_of(grant)->grant = grant;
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
	uint64_t length = 0;

	buffer->count = 0;
	for (int i = 0; i < count; i++) {
		if (segments[i].segment_length)
			buffer->segments[buffer->count++] = segments[i];
		length += segments[i].segment_length;
	}
	buffer->length = (uint32_t)MIN(length, UINT32_MAX);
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
