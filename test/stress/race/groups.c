/*
 * Steps that cross the library's lock groups. An endpoint joins its DTO EVDs and its SRQ in one
 * group, and a CNO its EVDs, for good. So a host's queues begin apart, and join one by one.
 */
#include "test/stress/race/round.h"

/* The queues that take completions, in the order in which they join. */
static DAT_EVD_HANDLE dto_evd(const struct host *host, unsigned rank)
{
	unsigned place = (host->first_to_join + rank) % DTO_QUEUES;

	return host->queues[place ? CONTROL_QUEUE + place : MERGED_QUEUE].evd;
}

void plan_groups(struct host *host)
{
	static const unsigned stock_sizes[] = { 16, 128, 128, STOCK_MAX };

	host->first_to_join = below(DTO_QUEUES);
	host->joined = one_in(4) ? DTO_QUEUES : 1;
	host->stock_size = stock_sizes[below(COUNT_OF(stock_sizes))];
}

DAT_EVD_HANDLE any_joined_evd(const struct host *host)
{
	return dto_evd(host, below(host->joined));
}

struct data_path choose_data_path(const struct host *host)
{
	unsigned rank = below(DTO_QUEUES);
	DAT_EVD_HANDLE evd = dto_evd(host, rank);

	if (rank >= host->joined)
		return (struct data_path){ evd, evd, false };
	return (struct data_path){ evd, any_joined_evd(host), host->srq && one_in(2) };
}

static void join_by_cno(struct host *host, DAT_EVD_HANDLE joined, DAT_EVD_HANDLE newcomer)
{
	CALL(dat_evd_modify_cno(joined, host->cno), 0);
	CALL(dat_evd_modify_cno(newcomer, host->cno), 0);
}

static bool join_by_endpoint(struct host *host, DAT_EVD_HANDLE joined, DAT_EVD_HANDLE newcomer)
{
	bool modifies = one_in(2);
	struct endpoint *endpoint = make_endpoint(
		host, (struct data_path){ joined, modifies ? joined : newcomer, false });

	if (!endpoint)
		return false;
	if (modifies)
		CALL(dat_ep_modify(endpoint->handle, DAT_EP_FIELD_REQUEST_EVD_HANDLE,
				   &(DAT_EP_PARAM){ .request_evd_handle = newcomer }),
		     0);
	free_endpoint(endpoint);
	return true;
}

void step_join(struct host *host)
{
	DAT_EVD_HANDLE joined = any_joined_evd(host);
	unsigned rank = host->joined;

	if (rank == DTO_QUEUES || !atomic_compare_exchange_strong(&host->joined, &rank, rank + 1))
		return;
	if (one_in(3) || !join_by_endpoint(host, joined, dto_evd(host, rank)))
		join_by_cno(host, joined, dto_evd(host, rank));
	totals.joins++;
}

/* LMRs that no work uses. They come and go in the tables that every group's posts read. */
void step_restock(struct host *host)
{
	const struct side *side = &host->side;

	for (unsigned left = 1 + below(host->stock_size / 8); left && !world.closing; left--) {
		struct buffer fresh = { .bytes = side->buffer.bytes, .size = 1 };
		DAT_LMR_HANDLE old;

		if (!one_in(4))
			CALL(try_register_memory(side, &fresh, DAT_MEM_PRIV_ALL_FLAG), 0);
		old = atomic_exchange(&host->stock[below(host->stock_size)], fresh.lmr);
		if (old)
			CALL(dat_lmr_free(old), 0);
	}
}

void free_stock(struct host *host)
{
	for (unsigned i = 0; i < host->stock_size; i++)
		if (host->stock[i])
			CALL(dat_lmr_free(host->stock[i]), 0);
}
