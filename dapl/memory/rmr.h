/* Remote memory regions. */
#ifndef REDAPL_MEMORY_RMR_H
#define REDAPL_MEMORY_RMR_H

#include "dapl/memory/pz.h"

struct rmr {
	struct object object;
	struct pz *pz;
	DAT_RMR_SCOPE scope;
	struct transport_mw
		*mw;	 /* NULL once the end of a connection has freed it, until the next bind */
	struct lmr *lmr; /* NULL unless bound */
	DAT_LMR_TRIPLET range;
	unsigned rights;
	DAT_RMR_CONTEXT key;
	struct table_node by_key, by_key_in_set; /* while it is bound */
	atomic_int unconfirmed_binds;
	/* The connection that last bound it, until that ends. Its group covers @invalidated. */
	struct rmr_set *set;
	struct list in_set;
	bool invalidated; /* by the peer, and not yet unbound */
};

/* The RMRs of one connection. */
struct rmr_set {
	struct object *ep;
	struct list rmrs;
	struct table by_key;
};

static inline void rmr_confirm_bind(struct rmr *rmr)
{
	int binds = rmr->unconfirmed_binds;

	while (binds && !atomic_compare_exchange_weak(&rmr->unconfirmed_binds, &binds, binds - 1))
		;
}

/* Unbinds it, and puts it in @set, or in none. */
void rmr_move(struct rmr *rmr, struct rmr_set *set);
void rmr_destroy(struct object *object);
/* For the data path: the peer has invalidated @key. */
void rmr_invalidate(struct rmr_set *set, DAT_RMR_CONTEXT key);
/* Their connection is ending. */
void rmrs_disconnect(struct rmr_set *set);
/* The local segment under a range that is named by a remote key. */
DAT_RETURN rmr_locate(const struct pz *pz, const DAT_RMR_TRIPLET *range, DAT_LMR_TRIPLET *segment);

#endif
