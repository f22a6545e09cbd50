/* Resolving a peer's address, then the route to it, each with its retries. */
#include <errno.h>
#include <unistd.h>

#include "dat/common/settings.h"
#include "providers/rdmacm/cm.h"

static void give_up(struct cm *cm, int error)
{
	cm->resolving = false;
	if (cm->handle)
		cm->handle(cm, &(struct cm_event){ .type = cm->address_resolved
								   ? RDMA_CM_EVENT_ROUTE_ERROR
								   : RDMA_CM_EVENT_ADDR_ERROR,
						   .status = -error });
}

static void resolve_address(struct cm *cm)
{
	if (rdma_resolve_addr(cm->id, &cm->transport->address.any, &cm->peer.any,
			      (int)setting(SETTING_CM_ARP_TIMEOUT_MS)))
		give_up(cm, errno);
}

static void ask_for_route(struct job *job)
{
	struct cm *cm = container_of(job, struct cm, job);
	int timeout = (int)setting(SETTING_CM_ROUTE_TIMEOUT_MS);

	cm->job_error = rdma_resolve_route(cm->id, timeout) ? errno : 0;
}

static void asked_for_route(struct job *job)
{
	struct cm *cm = container_of(job, struct cm, job);

	cm->busy = false;
	if (cm->released)
		cm_release(cm);
	else if (cm->job_error)
		give_up(cm, cm->job_error);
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
static void resolve_route(struct cm *cm)
{
	/* A retry that comes before the worker is back from the last try. */
	if (cm->busy) {
		give_up(cm, ETIMEDOUT);
		return;
	}
	cm->busy = true;
	cm->job = (struct job){ .run = ask_for_route, .done = asked_for_route };
	if (ibacm_may_be_asked(cm->transport)) {
		job_submit(cm->transport, &cm->job);
	} else {
		ask_for_route(&cm->job);
		asked_for_route(&cm->job);
	}
}

void cm_resolve(struct cm *cm, const union address *peer)
{
	cm->peer = *peer;
	cm->resolving = true;
	cm->tries_left = setting(SETTING_CM_ARP_RETRY_COUNT);
	resolve_address(cm);
}

bool cm_continue_resolving(struct cm *cm, const struct cm_event *event)
{
	bool failed =
		event->type == RDMA_CM_EVENT_ADDR_ERROR || event->type == RDMA_CM_EVENT_ROUTE_ERROR;

	if (!cm->resolving)
		return false;
	if (event->type == RDMA_CM_EVENT_ADDR_RESOLVED) {
		cm->address_resolved = true;
		cm->tries_left = setting(SETTING_CM_ROUTE_RETRY_COUNT);
		resolve_route(cm);
		return true;
	}
	if (failed && event->status == -ETIMEDOUT && cm->tries_left-- > 0) {
		(cm->address_resolved ? resolve_route : resolve_address)(cm);
		return true;
	}
	cm->resolving = false;
	return false;
}
