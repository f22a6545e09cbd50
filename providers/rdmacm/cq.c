/* Sizing CQs so that they never overflow. */
#include "providers/rdmacm/cq.h"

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
	part->verbs =
		ibv_create_cq(cq->transport->verbs, MIN(entries, largest(cq)), cq, cq->channel, 0);
	return part->verbs ? DAT_SUCCESS
			   : system_failure(errno, DAT_RESOURCE_TEVD, "create a completion queue");
}

static DAT_RETURN open_channel(struct transport_cq *cq)
{
	DAT_RETURN ret;

	cq->channel = ibv_create_comp_channel(cq->transport->verbs);
	if (!cq->channel)
		return system_failure(errno, DAT_RESOURCE_TEVD, "create a completion channel");
	cq->watch.fd = cq->channel->fd;
	ret = set_nonblocking(cq->watch.fd);
	/* Watched for nothing yet, so that attending later cannot fail. */
	if (!ret)
		ret = loop_watch(cq->transport->loop, &cq->watch, 0);
	if (!ret)
		cq->watch.ready = cq_channel_ready;
	return ret;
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
	for (struct cq_part *part = &cq->first, *next; part; part = next) {
		next = part->next;
		if (part->verbs)
			ibv_destroy_cq(part->verbs);
		if (part != &cq->first)
			free(part);
	}
	if (cq->channel)
		ibv_destroy_comp_channel(cq->channel);
	transport_put(cq->transport);
	free(cq);
}

void transport_cq_destroy(struct transport_cq *cq)
{
	if (cq->watch.ready)
		loop_unwatch(cq->transport->loop, &cq->watch);
	list_remove(&cq->siblings);
	cq->evd = NULL;
	cq_put(cq);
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
	if (entries > largest(cq) - part->reserved)
		return false;
	return !ibv_resize_cq(part->verbs, doubled(cq, part, part->reserved + entries)) &&
	       has_room(part, entries);
}

/* Such a CQ stays safe only if it is emptied as it fills, which the progress thread then does. */
static void take_room(struct transport_cq *cq, struct cq_part *part, int entries)
{
	if (!has_room(part, entries))
		cq->overcommitted = true;
	part->reserved += entries;
}

static DAT_RETURN find_room(struct transport_cq *cq, int entries, struct cq_part **result)
{
	struct cq_part *part = &cq->first, *added;
	DAT_RETURN ret;

	while (!has_room(part, entries) && part->next)
		part = part->next;
	*result = part;
	if (has_room(part, entries) || grow(cq, part, entries))
		return DAT_SUCCESS;
	added = calloc(1, sizeof(*added));
	ret = added ? create_part(cq, added, doubled(cq, part, entries)) : out_of(MEMORY);
	if (ret) {
		free(added);
		return ret;
	}
	*result = part->next = added;
	return DAT_SUCCESS;
}

DAT_RETURN cq_reserve(struct transport_cq *cq, int entries, struct cq_part **result)
{
	bool was_overcommitted = cq->overcommitted;
	struct cq_part *part;
	DAT_RETURN ret = find_room(cq, MIN(entries, largest(cq)), &part);

	if (ret)
		return ret;
	take_room(cq, part, entries);
	cq->references++;
	if (cq->overcommitted != was_overcommitted)
		cq_update_watch(cq);
	else if (part->arming == UNARMED)
		cq_rearm(cq);
	*result = part;
	return DAT_SUCCESS;
}

/* The queue's QPs are tied to @part, so no other can help. */
void cq_reserve_more(struct transport_cq *cq, struct cq_part *part, int entries)
{
	if (!has_room(part, entries))
		grow(cq, part, entries);
	take_room(cq, part, entries);
	cq_update_watch(cq);
}

void cq_release(struct transport_cq *cq, struct cq_part *part, int entries)
{
	part->reserved -= entries;
	cq_put(cq);
}
