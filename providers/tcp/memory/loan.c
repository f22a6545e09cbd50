/* Offering, recalling and answering loans. */
#include "providers/tcp/memory/loan.h"

void loan_open(struct loan *loan, struct loans *loans, uint32_t *state)
{
	*loan = (struct loan){ .loans = loans, .state = state };
	list_append(&loans->all, &loan->node);
}

void loan_close(struct loan *loan)
{
	loan_end(loan);
	list_remove(&loan->node);
}

static bool leave_offered(uint32_t *state, enum loan_state next)
{
	uint32_t offered = LOAN_OFFERED;

	return __atomic_compare_exchange_n(state, &offered, next, false, __ATOMIC_SEQ_CST,
					   __ATOMIC_SEQ_CST);
}

void loan_recall(struct loan *loan)
{
	leave_offered(loan->state, LOAN_RECALLED);
}

/* With no group's lock it may recall a later loan by mistake, which costs only a copy. */
void loans_recall(struct loans *loans, uint64_t address, uint64_t length)
{
	if (!load_acquire(&loans->out))
		return;
	list_each(node, &loans->all) {
		struct loan *loan = container_of(node, struct loan, node);

		if (load_acquire(&loan->low) < address + length &&
		    address < load_acquire(&loan->high))
			loan_recall(loan);
	}
}

void loan_offer(struct loan *loan, const struct iovec *iov, unsigned count)
{
	uintptr_t low = UINTPTR_MAX, high = 0;

	for (unsigned i = 0; i < count; i++) {
		low = MIN(low, (uintptr_t)iov[i].iov_base);
		high = MAX(high, (uintptr_t)iov[i].iov_base + iov[i].iov_len);
	}
	store_release(&loan->low, low);
	store_release(&loan->high, high);
	store_release(loan->state, LOAN_OFFERED);
	__atomic_fetch_add(&loan->loans->out, 1, __ATOMIC_RELEASE);
	loan->out = true;
}

enum loan_state loan_answer(const struct loan *loan)
{
	uint32_t state = load_acquire(loan->state);

	return state == LOAN_COPIED || state == LOAN_REFUSED ? state : 0;
}

void loan_end(struct loan *loan)
{
	if (loan->out)
		__atomic_fetch_sub(&loan->loans->out, 1, __ATOMIC_RELEASE);
	loan->out = false;
}

bool loan_stands(const uint32_t *state)
{
	return load_acquire(state) == LOAN_OFFERED;
}

bool loan_settle(uint32_t *state, bool copied)
{
	if (copied && leave_offered(state, LOAN_COPIED))
		return true;
	store_release(state, LOAN_REFUSED);
	return false;
}
