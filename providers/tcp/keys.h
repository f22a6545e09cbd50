/* Keys: which memory a peer, or posted work, may touch. Every use looks its key up afresh. */
#ifndef REDAPL_TCP_KEYS_H
#define REDAPL_TCP_KEYS_H

#include <sys/uio.h>

#include "dapl/transport.h"
#include "providers/tcp/fault.h"

enum {
	KEY_INDEX_BITS = 20,
	KEYS_MAX = 1 << KEY_INDEX_BITS,
	/* Names no memory. It goes where the wire wants a key and none is needed. */
	KEY_NONE = 1,
	PIECES_MAX = 32, /* and so segments in a post */
};

struct keys {
	struct key_slot *slots;
	uint32_t size;
	uint32_t free_count, first_free, last_free;
};

struct transport_pd {
	struct keys *keys;
};

struct grant {
	uint32_t key;
	unsigned rights;
	const struct transport_pd *pd;
	uint64_t address, length;
	uint32_t region_key;		   /* of the region under a window; else 0 */
	const struct transport_link *link; /* the only one that may use it, or NULL */
};

struct transport_mr {
	struct grant grant;
};

struct transport_mw {
	struct grant grant;
	DAT_RMR_SCOPE scope;
};

/* The local memory of posted work. No segment is empty. */
struct buffer {
	uint32_t length, count;
	DAT_LMR_TRIPLET segments[];
};

/* Memory that may be touched until the lock is released. */
struct pieces {
	unsigned count;
	struct iovec at[PIECES_MAX + 1]; /* a read appends the staging buffer */
};

/* Gives @grant, whose domain is set, a key that is not yet valid. */
DAT_RETURN key_reserve(struct grant *grant);
void key_enable(struct grant *grant);
void key_release(const struct grant *grant);
void keys_free(struct keys *keys);

static inline size_t buffer_size(int segments)
{
	return sizeof(struct buffer) + (size_t)segments * sizeof(DAT_LMR_TRIPLET);
}

void buffer_set(struct buffer *buffer, const DAT_LMR_TRIPLET *segments, int count);
/* A part of @buffer, which must lie within it. False if its region has gone. */
bool buffer_resolve(const struct buffer *buffer, const struct transport_pd *pd, uint32_t offset,
		    uint32_t length, unsigned rights, struct pieces *pieces);

/* An access by @link's peer. One of no length needs no key. */
enum fault key_resolve(const struct transport_link *link, uint32_t key, uint64_t address,
		       uint32_t length, unsigned right, struct pieces *pieces);

/* Gives the window a new key, which is returned in @bind. */
void window_bind(const struct transport_link *link, struct window_bind *bind);
void window_invalidate(struct transport_mw *mw);
/* The window that @link's peer may invalidate by @key, or NULL. */
struct transport_mw *window_of_peer(const struct transport_link *link, uint32_t key);

#endif
