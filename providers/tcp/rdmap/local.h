/*
 * What a QP has when its peer is on this host. Frames go through shared memory, and its socket is a
 * Unix one, which carries only wake-ups, "bells", and the peer's end.
 */
#ifndef REDAPL_TCP_RDMAP_LOCAL_H
#define REDAPL_TCP_RDMAP_LOCAL_H

#include <sys/types.h>

#include "providers/tcp/memory/loan.h"
#include "providers/tcp/rdmap/batch.h"
#include "providers/tcp/stream/shm.h"
#include "providers/tcp/wire/loan_record.h"

enum {
	/* Below this, two copies cost less than a system call that pins pages. */
	LOAN_MIN = 128 * 1024,
	/* The borrower holds its group's lock while it copies. */
	LOAN_MAX = 1024 * 1024,
};

_Static_assert((int)LOAN_PIECES_MAX == (int)SGE_MAX, "any post can be lent");

struct local {
	struct shm shm;
	struct transport_qp *qp;
	/* The peer's, if it is this user's and in our pid namespace; or else 0. */
	pid_t pid;
	/* Each copy reads the lender's too, as proof that @pid is still that program. */
	uint64_t witness;
	uint32_t placed_heard, responses_then; /* a response lets later requests complete */
	/* The last post followed a record. A reply is likely to bring the count, at less cost. */
	bool has_heard, expects_reply;
	bool owes_bell;
	bool loan_refused; /* so the next frame is copied */
	struct loan loan;
	bool lent_response; /* and not a request */
	struct cursor after_loan;
	/* See progress/scan.h. */
	struct list scan_node;
	unsigned idle_periods;
	uint32_t loans;		 /* either way */
	uint32_t moved;		 /* as it was at the last rest */
	uint64_t restless_until; /* or 0 */
};

#endif
