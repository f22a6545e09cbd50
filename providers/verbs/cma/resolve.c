/* Resolving a peer's address, then the route to it, each with its retries. */
#include <errno.h>
#include <unistd.h>

#include "dat/common/settings.h"
#include "providers/common/port_range.h"
#include "providers/verbs/cma/failover.h"

#define FIRST_PAUSE (8 * MILLISECOND)

enum {
	DOUBLINGS_MAX = 8
};

static void give_up(struct cm_id *cm, int error)
{
	cm->resolving = NULL;
	if (cm->handle)
		cm->handle(cm, &(struct id_event){ .type = cm->address_resolved
								   ? RDMA_CM_EVENT_ROUTE_ERROR
								   : RDMA_CM_EVENT_ADDR_ERROR,
						   .status = -error });
}

/* These two give an errno, or 0. An id that has been tried before keeps its port. */
static int resolve_from(struct cm_id *cm, uint16_t port)
{
	int timeout = (int)setting(SETTING_CM_ARP_TIMEOUT_MS);
	union address local = cma_of(cm->transport)->address;

	address_set_port(&local, port);
	return rdma_resolve_addr(cm->id, &local.any, &cm->peer.any, timeout) ? errno : 0;
}

static int resolve_from_range(struct cm_id *cm)
{
	int error = EADDRINUSE;

	for (struct port_search search = { 0 }; error == EADDRINUSE && port_range_next(&search);)
		error = resolve_from(cm, search.port);
	if (error == EADDRINUSE)
		port_range_log_full();
	return error;
}

/* A datagram lookup never runs over TCP, and must leave the range to the listeners' own. */
static void resolve_address(struct cm_id *cm)
{
	int error = port_range_is_set() && cm->id->ps == RDMA_PS_TCP ? resolve_from_range(cm)
								     : resolve_from(cm, 0);

	if (error)
		give_up(cm, error);
}

static void resolve_route(struct cm_id *cm);

static void pause_over(struct timer *timer)
{
	struct cm_id *cm = container_of(timer, struct cm_id, timer);

	cm->pausing = false;
	resolve_route(cm);
}

/* Its length grows, and varies so that the processes of a job do not all come back at once. */
static void pause_before_route(struct cm_id *cm)
{
	int64_t tries = setting(SETTING_CM_ROUTE_RETRY_COUNT) - cm->tries_left;
	uint64_t least = FIRST_PAUSE << MIN(tries, DOUBLINGS_MAX);
	uint64_t now = time_now();

	cm->pausing = true;
	cm->timer.expired = pause_over;
	loop_arm(cm->transport->loop, &cm->timer, now + least + now * (uint64_t)getpid() % least);
}

/*
 * The kernel says EAGAIN while the subnet manager changes. It says EINVAL for any refusal by the
 * subnet administrator, and so for a busy one.
 */
static void route_failed(struct cm_id *cm, int error)
{
	if (cm->transport->port.link_layer == IBV_LINK_LAYER_ETHERNET ||
	    (error != EINVAL && error != EAGAIN && error != EBUSY)) {
		give_up(cm, error);
	} else if (cm->tries_left > 0) {
		pause_before_route(cm);
		cm->tries_left--;
	} else {
		give_up(cm, EBUSY);
	}
}

static void ask_for_route(struct job *job)
{
	struct cm_id *cm = container_of(job, struct cm_id, job);
	int timeout = (int)setting(SETTING_CM_ROUTE_TIMEOUT_MS);

	cm->job_error = rdma_resolve_route(cm->id, timeout) ? errno : 0;
}

static void asked_for_route(struct job *job)
{
	struct cm_id *cm = container_of(job, struct cm_id, job);

	cm->busy = false;
	if (cm->released)
		cm_release(cm);
	else if (cm->job_error)
		route_failed(cm, cm->job_error);
}

/* librdmacm looks for ibacm in these places, and keeps its connection for the process's life. */
static bool ibacm_may_be_asked(const struct transport *transport)
{
	static atomic_bool seen;

	if (!seen && (!access("/run/ibacm.sock", F_OK) || !access("/run/ibacm.port", F_OK)))
		seen = true;
	return seen && !transport->iwarp;
}

/* librdmacm waits for ibacm without a time limit, so that call goes to a worker. */
static void resolve_route(struct cm_id *cm)
{
	/* A retry that comes before the worker is back from the last try. */
	if (cm->busy) {
		pause_before_route(cm);
		return;
	}
	cm->busy = true;
	cm->job.run = ask_for_route;
	cm->job.done = asked_for_route;
	if (ibacm_may_be_asked(cm->transport)) {
		job_submit(cm->transport, &cm->job);
	} else {
		ask_for_route(&cm->job);
		asked_for_route(&cm->job);
	}
}

static bool continue_resolving(struct cm_id *cm, const struct id_event *event)
{
	bool failed =
		event->type == RDMA_CM_EVENT_ADDR_ERROR || event->type == RDMA_CM_EVENT_ROUTE_ERROR;

	if (event->type == RDMA_CM_EVENT_ADDR_RESOLVED && is_on_another_port(cm)) {
		give_up(cm, EXDEV);
		return true;
	}
	if (event->type == RDMA_CM_EVENT_ADDR_RESOLVED) {
		cm->address_resolved = true;
		cm->tries_left = (int)setting(SETTING_CM_ROUTE_RETRY_COUNT);
		resolve_route(cm);
		return true;
	}
	if (failed && event->status == -ETIMEDOUT && cm->tries_left-- > 0) {
		(cm->address_resolved ? resolve_route : resolve_address)(cm);
		return true;
	}
	if (event->type == RDMA_CM_EVENT_ROUTE_ERROR) {
		route_failed(cm, -event->status);
		return true;
	}
	cm->resolving = NULL;
	return false;
}

void cm_resolve(struct cm_id *cm, const union address *peer)
{
	cm->peer = *peer;
	cm->resolving = continue_resolving;
	cm->tries_left = (int)setting(SETTING_CM_ARP_RETRY_COUNT);
	resolve_address(cm);
}
