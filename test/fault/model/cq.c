/* The card's CQs. Each poll moves all that Soft-RoCE has into a ring, where it can be counted. */
#include <stdlib.h>
#include <sys/param.h>

#include "test/fault/model/parts.h"

static struct cq_record {
	struct cq_record *next;
	struct ibv_cq *cq;
	bool unmapped;
	int first, count;
	struct ibv_wc entries[LARGEST_CQ + 1];
} * cq_records;

static struct cq_record **link_to(const struct ibv_cq *cq)
{
	struct cq_record **link = &cq_records;

	while ((*link)->cq != cq)
		link = &(*link)->next;
	return link;
}

/* 0 if the card refuses. */
static int granted(int size)
{
	int most = MIN(card()->cq_depth, LARGEST_CQ);

	if (size < 1 || size > most)
		return 0;
	return card_has(ROUNDS_CQS) ? MIN((int)power_of_two(size + 1) - 1, most) : size;
}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int size, void *owner,
			     struct ibv_comp_channel *channel, int vector)
{
	struct cq_record *record;
	struct ibv_cq *cq;

	if (!granted(size))
		return refuse(EINVAL);
	cq = REAL(ibv_create_cq)(context, granted(size) + 1, owner, channel, vector);
	if (!cq)
		return NULL;
	cq->cqe = granted(size);
	record = malloc(sizeof(*record));
	record->cq = cq;
	record->unmapped = false;
	record->first = record->count = 0;
	take_lock();
	record->next = cq_records;
	cq_records = record;
	drop_lock();
	return cq;
}

int ibv_resize_cq(struct ibv_cq *cq, int size)
{
	int error = EOPNOTSUPP;

	if (card_has(RESIZES_CQS))
		error = granted(size) ? REAL(ibv_resize_cq)(cq, granted(size) + 1) : EINVAL;
	take_lock();
	if (!error)
		cq->cqe = granted(size);
	else if (card_has(FAILED_RESIZE_UNMAPS))
		(*link_to(cq))->unmapped = true;
	drop_lock();
	return error;
}

int ibv_destroy_cq(struct ibv_cq *cq)
{
	struct cq_record **link, *gone;

	take_lock();
	link = link_to(cq);
	gone = *link;
	*link = gone->next;
	drop_lock();
	free(gone);
	return REAL(ibv_destroy_cq)(cq);
}

static struct ibv_wc *entry(struct cq_record *record, int index)
{
	return &record->entries[(record->first + index) % (LARGEST_CQ + 1)];
}

int model_poll_cq(struct ibv_cq *cq, int most, struct ibv_wc *completions)
{
	struct cq_record *record;
	int count;

	take_lock();
	record = *link_to(cq);
	if (record->unmapped)
		crash("a CQ was polled after a failed resize had unmapped it");
	while (soft_roce.poll_cq(cq, 1, entry(record, record->count)) == 1)
		if (++record->count > cq->cqe)
			crash("a CQ has overflowed");
	count = model.polls_find_nothing ? 0 : MIN(record->count, most);
	for (int i = 0; i < count; i++) {
		completions[i] = *entry(record, i);
		note_polled(cq, &completions[i]);
	}
	record->count -= count;
	record->first = record->count ? (record->first + count) % (LARGEST_CQ + 1) : 0;
	drop_lock();
	return count;
}
