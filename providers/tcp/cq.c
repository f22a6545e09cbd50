/* CQs, the poller that a group gets with its first, and the calls that run it. */
#include "providers/tcp/cq.h"

#include <stdlib.h>

#include "providers/tcp/progress/coalesce.h"
#include "providers/tcp/progress/device.h"
#include "providers/tcp/progress/lease.h"
#include "providers/tcp/progress/poller.h"
#include "providers/tcp/progress/recent.h"

static bool make_poller(struct loop *loop, struct group *group)
{
	struct transport_poller *poller = alloc_cache_lines(sizeof(*poller));

	if (!poller)
		return false;
	*poller = (struct transport_poller){ .loop = loop, .group = group };
	poller_init(poller);
	lease_init(poller);
	coalesce_init(poller);
	group->poller = poller;
	return true;
}

void transport_group_clear(struct group *group)
{
	struct transport_poller *poller = group->poller;

	if (!poller)
		return;
	group->poller = NULL;
	loop_disarm(poller->loop, &poller->lease.timer);
	loop_disarm(poller->loop, &poller->deferral_timer);
	loop_disarm(poller->loop, &poller->spin_timer);
	poll_set_close(poller);
	free(poller);
}

static void move_qp(struct transport_qp *qp, struct transport_poller *poller)
{
	bool was_added = qp->epoll_events;

	poll_set_remove(qp);
	list_remove(&qp->in_poller);
	list_append(&poller->qps, &qp->in_poller);
	qp->poller = poller;
	if (was_added)
		poll_set_add(qp);
}

DAT_RETURN transport_group_merge(struct group *into, struct group *from)
{
	struct transport_poller *kept = into->poller, *dropped = from->poller;
	DAT_RETURN ret;

	if (!dropped)
		return DAT_SUCCESS;
	if (!kept) {
		into->poller = dropped;
		dropped->group = into;
		from->poller = NULL;
		return DAT_SUCCESS;
	}
	if (!list_empty(&dropped->qps) && (!list_empty(&kept->qps) || dropped->set.fd >= 0)) {
		ret = poll_set_open(kept);
		if (ret)
			return ret;
	}
	coalesce_flush_all(dropped);
	list_each(node, &dropped->qps)
		move_qp(container_of(node, struct transport_qp, in_poller), kept);
	kept->notify_count += dropped->notify_count;
	transport_group_clear(from);
	return DAT_SUCCESS;
}

DAT_RETURN transport_cq_create(struct transport *transport, struct evd *evd, int length,
			       struct transport_cq **result)
{
	struct group *group = core_group_of(evd);
	struct transport_cq *cq =
		group->poller || make_poller(transport->loop, group) ? malloc(sizeof(*cq)) : NULL;

	(void)length;
	if (!cq)
		return out_of(MEMORY);
	*cq = (struct transport_cq){ .evd = evd };
	*result = cq;
	return DAT_SUCCESS;
}

void transport_cq_destroy(struct transport_cq *cq)
{
	transport_cq_notify(cq, false);
	free(cq);
}

void transport_cq_notify(struct transport_cq *cq, bool on)
{
	cq_poller(cq)->notify_count += (unsigned)(on - cq->notify);
	cq->notify = on;
}

struct wqe *transport_poll(struct transport_cq *cq, uint32_t *length)
{
	struct transport_poller *poller = cq_poller(cq);
	bool served;

	(void)length;
	recent_note(poller);
	served = lease_poll(poller, cq->notify);
	lock_set_busy(&poller->group->lock, served);
	if (!served)
		recent_help();
	return NULL;
}

void transport_drain(struct transport_cq *cq)
{
	coalesce_flush_due(cq_poller(cq));
	poller_run(cq_poller(cq));
}

void transport_wait_begin(struct group *group, struct transport_wait *wait)
{
	if (group->poller) {
		recent_note(group->poller);
		lease_wait_begin(group->poller, wait);
	}
	recent_wait_begin(group, wait);
}

void transport_wait_end(struct group *group, struct transport_wait *wait)
{
	recent_wait_end(group, wait);
	if (group->poller)
		lease_wait_end(group->poller, wait);
}

static void serve_group(struct group *group)
{
	if (group->poller)
		poller_run(group->poller);
}

/*
 * A device would have placed what has already arrived. MVAPICH2 frees its receives' memory before
 * it disconnects, with a credit message unread, and hangs on the BROKEN that would follow.
 */
DAT_RETURN transport_mr_deregister(struct transport_mr *mr)
{
	groups_visit_active(mr->mkey.pd->keys->control, serve_group);
	key_release(&mr->mkey);
	return DAT_SUCCESS;
}
