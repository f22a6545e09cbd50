/* Keys: which memory a peer, or posted work, may touch. Every use looks its key up afresh. */
#ifndef REDAPL_TCP_MEMORY_KEYS_H
#define REDAPL_TCP_MEMORY_KEYS_H

#include <sys/uio.h>

#include "dapl/transport.h"
#include "providers/tcp/memory/loan.h"
#include "providers/tcp/wire/frame.h"

enum {
	KEY_INDEX_BITS = 20,
	KEYS_MAX = 1 << KEY_INDEX_BITS,
	SGE_MAX = 32, /* and so segments in a post */
};

/* Changed under the control lock, and read by every group under none. */
struct keys {
	struct control *control;
	struct key_slot *slots;
	uint32_t size;
	uint32_t free_count, first_free, last_free;
	struct loans loans;
};

struct transport_pd {
	struct keys *keys;
};

struct mkey {
	uint32_t key;
	uint32_t valid_key; /* the same, or 0. The rest may be read only by one who has matched
			       this. */
	unsigned rights;
	const struct transport_pd *pd;
	uint64_t address, length;
	uint32_t region_key;	       /* of the region under a window; else 0 */
	const struct transport_qp *qp; /* the only one that may use it, or NULL */
};

struct transport_mr {
	struct mkey mkey;
};

struct transport_mw {
	struct mkey mkey;
	DAT_RMR_SCOPE scope;
};

/* The local memory of posted work. No segment is empty. */
struct buffer {
	uint32_t length, count;
	DAT_LMR_TRIPLET segments[];
};

/* Memory that may be touched while the group's lock is held. */
struct iov_list {
	unsigned count;
	struct iovec at[SGE_MAX + 1]; /* a read appends the staging buffer */
};

/* Gives @mkey, whose domain is set, a key that is not yet valid. */
DAT_RETURN key_reserve(struct mkey *mkey);
void key_enable(struct mkey *mkey);
/* Waits for any use that is under way. */
void key_release(struct mkey *mkey);
void keys_free(struct keys *keys);

static inline size_t buffer_size(int segments)
{
	return sizeof(struct buffer) + (size_t)segments * sizeof(DAT_LMR_TRIPLET);
}

void buffer_set(struct buffer *buffer, const DAT_LMR_TRIPLET *segments, int count);
bool segment_allows(const DAT_LMR_TRIPLET *segment, const struct transport_pd *pd, unsigned rights);
/* A part of @buffer, which must lie within it. False if its region has gone. */
bool buffer_resolve(const struct buffer *buffer, const struct transport_pd *pd, uint32_t offset,
		    uint32_t length, unsigned rights, struct iov_list *iov);

/* An access by @qp's peer. One of no length needs no key. */
enum fault key_resolve(const struct transport_pd *pd, const struct transport_qp *qp, uint32_t key,
		       uint64_t address, uint32_t length, unsigned right, struct iov_list *iov);

/* For the log: what @key names, unless it is another QP's. */
const struct mkey *key_for_peer(const struct transport_pd *pd, const struct transport_qp *qp,
				uint32_t key);

/* Gives the window a new key, which is returned in @bind. With no @qp, that is not valid. */
void window_bind(const struct transport_qp *qp, struct window_bind *bind);
/* For the consumer. Waits for any use that is under way. */
void window_unbind(struct transport_mw *mw);
/* For the peer, under no lock but its group's. */
void window_invalidate(struct transport_mw *mw);
/* The window that @qp's peer may invalidate by @key, or NULL. */
struct transport_mw *window_of_peer(const struct transport_pd *pd, const struct transport_qp *qp,
				    uint32_t key);

#endif
