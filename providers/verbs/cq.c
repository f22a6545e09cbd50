/* Sizing CQs so that they never overflow. */
#include "providers/verbs/cq.h"

#include <errno.h>
#include <stdlib.h>

/* Growing costs system calls, so the first size leaves room for a few endpoints. */
enum {
	SMALLEST_CQ = 256
};

static int largest(const struct transport_cq *cq)
{
	return cq->transport->limits.max_cqe;
}

static DAT_RETURN create_part(struct transport_cq *cq, struct cq_part *part, int entries)
{
	DAT_RETURN ret;

	groups_suspend(cq->transport->control);
	part->verbs =
		ibv_create_cq(cq->transport->verbs, MIN(entries, largest(cq)), cq, cq->channel, 0);
	ret = part->verbs ? DAT_SUCCESS
			  : system_failure(errno, DAT_RESOURCE_TEVD, "create a completion queue");
	groups_resume(cq->transport->control);
	return ret;
}

static DAT_RETURN open_channel(struct transport_cq *cq)
{
	cq->channel = ibv_create_comp_channel(cq->transport->verbs);
	if (!cq->channel)
		return system_failure(errno, DAT_RESOURCE_TEVD, "create a completion channel");
	/* Watched for nothing yet, so that asking for notification later cannot fail. */
	return watch_nonblocking(cq->transport, &cq->watch, cq->channel->fd, 0, cq_channel_ready);
}

DAT_RETURN transport_cq_create(struct transport *transport, struct evd *evd, int length,
			       struct transport_cq **result)
{
	struct transport_cq *cq = calloc(1, sizeof(*cq));
	DAT_RETURN ret;

	if (!cq)
		return out_of(MEMORY);
	cq->references = 1;
	cq->transport = transport_get(transport);
	cq->evd = evd;
	list_append(&transport->cqs, &cq->siblings);
	ret = open_channel(cq);
	if (!ret)
		ret = create_part(cq, &cq->first, MAX(length, SMALLEST_CQ));
	if (ret)
		transport_cq_destroy(cq);
	else
		*result = cq;
	return ret;
}

static void cq_put(struct transport_cq *cq)
{
	if (--cq->references)
		return;
	groups_suspend(cq->transport->control);
	for (struct cq_part *part = &cq->first, *next; part; part = next) {
		next = part->next;
		if (part->verbs)
			ibv_destroy_cq(part->verbs);
		if (part != &cq->first)
			free(part);
	}
	if (cq->channel)
		ibv_destroy_comp_channel(cq->channel);
	groups_resume(cq->transport->control);
	transport_put(cq->transport);
	free(cq);
}

void transport_cq_destroy(struct transport_cq *cq)
{
	stop_watching(cq->transport, &cq->watch);
	list_remove(&cq->siblings);
	cq->evd = NULL;
	cq_put(cq);
}

/* Each CQ is polled by itself, so a group needs no poller. */
DAT_RETURN transport_group_merge(struct group *into, struct group *from)
{
	(void)into;
	(void)from;
	return DAT_SUCCESS;
}

void transport_group_clear(struct group *group)
{
	(void)group;
}

static bool has_room(const struct cq_part *part, int entries)
{
	return entries <= part->verbs->cqe - part->reserved;
}

static int doubled(const struct transport_cq *cq, const struct cq_part *part, int needed)
{
	return (int)MIN(MAX(2 * (int64_t)part->verbs->cqe, needed), largest(cq));
}

static bool grow(const struct transport_cq *cq, struct cq_part *part, int entries)
{
	if (cq->transport->quirks.resize_breaks_cq || entries > largest(cq) - part->reserved)
		return false;
	return !ibv_resize_cq(part->verbs, doubled(cq, part, part->reserved + entries)) &&
	       has_room(part, entries);
}

/* Such a CQ stays safe only if it is emptied as it fills, which the progress thread then does. */
static void count_cqes(struct transport_cq *cq, struct cq_part *part, int entries)
{
	if (!has_room(part, entries))
		cq->overcommitted = true;
	part->reserved += entries;
}

static DAT_RETURN find_part(struct transport_cq *cq, int entries, bool solicited_wait,
			    struct cq_part **result)
{
	struct cq_part *part = NULL, *last = &cq->first, *added;
	int size;
	DAT_RETURN ret;

	for (struct cq_part *each = &cq->first; each; each = each->next) {
		if (each->solicited_wait == solicited_wait && !(part && has_room(part, entries)))
			part = each;
		last = each;
	}
	*result = part;
	if (part && (has_room(part, entries) || grow(cq, part, entries)))
		return DAT_SUCCESS;
	size = part ? doubled(cq, part, entries) : MAX(entries, SMALLEST_CQ);
	added = calloc(1, sizeof(*added));
	ret = added ? create_part(cq, added, size) : out_of(MEMORY);
	if (ret) {
		free(added);
		return ret;
	}
	added->solicited_wait = solicited_wait;
	cq->slow_poll = true;
	*result = last->next = added;
	return DAT_SUCCESS;
}

DAT_RETURN cq_reserve(struct transport_cq *cq, int entries, bool solicited_wait,
		      struct cq_part **result)
{
	bool was_overcommitted = cq->overcommitted;
	struct cq_part *part;
	DAT_RETURN ret = find_part(cq, MIN(entries, largest(cq)), solicited_wait, &part);

	if (ret)
		return ret;
	count_cqes(cq, part, entries);
	cq->references++;
	if (cq->overcommitted != was_overcommitted)
		cq_update_watch(cq);
	else if (part->arming == UNARMED && cq_rearm(cq))
		cq_drain(cq);
	*result = part;
	return DAT_SUCCESS;
}

/* The queue's QPs are tied to @part, so no other can help. */
void cq_reserve_more(struct transport_cq *cq, struct cq_part *part, int entries)
{
	if (!has_room(part, entries))
		grow(cq, part, entries);
	count_cqes(cq, part, entries);
	cq_update_watch(cq);
}

void cq_release(struct transport_cq *cq, struct cq_part *part, int entries)
{
	part->reserved -= entries;
	cq_put(cq);
}
