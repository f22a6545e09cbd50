/*
 * Memory that a peer on this host is asked to copy for itself, with process_vm_readv(). A shared
 * word says how the loan stands. Any end but LOAN_COPIED makes the lender start that part again,
 * and so look up its keys again.
 */
#ifndef REDAPL_TCP_MEMORY_LOAN_H
#define REDAPL_TCP_MEMORY_LOAN_H

#include <sys/uio.h>

#include "dapl/os/base.h"
#include "dapl/os/list.h"

enum loan_state {
	LOAN_OFFERED = 1,
	LOAN_RECALLED, /* by the lender, which still awaits the answer */
	LOAN_COPIED,
	LOAN_REFUSED,
};

/* An adapter's. */
struct loans {
	struct list all; /* under the control lock */
	unsigned out;
};

/* A connection's, for one loan at a time. */
struct loan {
	struct list node;
	struct loans *loans;
	uint32_t *state;
	bool out;
	uintptr_t low, high; /* round the memory */
};

/* These three need the control lock. */
void loan_open(struct loan *loan, struct loans *loans, uint32_t *state);
void loan_close(struct loan *loan);
/* What the peer copies of that memory from now on does not count. No new loan may name it. */
void loans_recall(struct loans *loans, uint64_t address, uint64_t length);

void loan_offer(struct loan *loan, const struct iovec *iov, unsigned count);
void loan_recall(struct loan *loan);
/* LOAN_COPIED or LOAN_REFUSED once the peer has answered, and 0 until then. */
enum loan_state loan_answer(const struct loan *loan);
void loan_end(struct loan *loan);

/* The borrower's side, given the lender's word. The second is false if the copy does not count. */
bool loan_stands(const uint32_t *state);
bool loan_settle(uint32_t *state, bool copied);

#endif
