/* Creating cm_ids, delivering their events, and ending them. */
#include "providers/verbs/cma/id.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "dat/common/log.h"
#include "dat/common/settings.h"
#include "providers/verbs/cma/failover.h"
#include "providers/verbs/cma/handshake.h"

/* While the id lives, the kernel repeats a disconnect request that the network has lost. */
#define LINGER_TIME (30 * SECOND)

/* The kernel's RDMA_OPTION_ID_ACK_TIMEOUT, which headers before rdma-core 23 do not name. */
enum {
	OPTION_ACK_TIMEOUT = 3
};

static struct cm_id *cm_new(struct transport *transport)
{
	struct cm_id *cm = calloc(1, sizeof(*cm));

	if (cm) {
		cm->transport = transport_get(transport);
		list_init(&cm->siblings);
	}
	return cm;
}

static void cm_free(struct cm_id *cm)
{
	transport_put(cm->transport);
	free(cm);
}

/* A device that has no use for an option refuses it, which is no reason to fail. */
static bool pass_setting(const struct cm_id *cm, enum setting which, int option)
{
	uint8_t value = (uint8_t)setting(which);

	if (setting(which) == SETTING_UNSET ||
	    !rdma_set_option(cm->id, RDMA_OPTION_ID, option, &value, sizeof(value)))
		return true;
	log_trace("rdma_cm does not take %s: %m", setting_table[which].name);
	return false;
}

static void pass_settings(const struct cm_id *cm)
{
	pass_setting(cm, SETTING_CM_TOS, RDMA_OPTION_ID_TOS);
	if (cm->id->ps == RDMA_PS_TCP && !pass_setting(cm, SETTING_ACK_TIMER, OPTION_ACK_TIMEOUT) &&
	    library_moves_qps(cm->transport))
		log_once(LOG_CLASS_WARNING, "DAPL_ACK_TIMER needs rdma-core 23 or Linux 5.1");
}

DAT_RETURN cm_create(struct transport *transport, enum rdma_port_space space, cm_handler *handle,
		     void *owner, struct cm_id **result)
{
	struct cm_id *cm = cm_new(transport);
	int error;

	if (!cm)
		return out_of(MEMORY);
	if (rdma_create_id(cma_of(transport)->channel, &cm->id, cm, space)) {
		error = errno;
		cm_free(cm);
		return system_failure(error, DAT_RESOURCE_MEMORY, "create a connection identifier");
	}
	cm->handle = handle;
	cm->owner = owner;
	pass_settings(cm);
	*result = cm;
	return DAT_SUCCESS;
}

static void copy_event(struct id_event *copy, const struct rdma_cm_event *event)
{
	copy->type = event->event;
	copy->status = event->status;
	copy->requester = NULL;
	copy->conn = event->param.conn;
	copy->ud = event->param.ud;
	/* The two kinds of parameter begin alike. */
	copy->size = event->param.conn.private_data ? event->param.conn.private_data_len : 0;
	memset(copy->data, 0, sizeof(copy->data));
	if (copy->size)
		memcpy(copy->data, event->param.conn.private_data, copy->size);
}

static void deliver_request(struct cm_id *listener, struct rdma_cm_id *id, struct id_event *event)
{
	event->requester = listener->handle ? cm_new(listener->transport) : NULL;
	if (!event->requester) {
		rdma_destroy_id(id);
		return;
	}
	id->context = event->requester;
	event->requester->id = id;
	if (is_on_another_port(event->requester)) {
		cm_release(event->requester);
		return;
	}
	pass_settings(event->requester);
	listener->handle(listener, event);
}

static void deliver_event(struct rdma_cm_event *original)
{
	bool is_request = original->event == RDMA_CM_EVENT_CONNECT_REQUEST;
	struct rdma_cm_id *id = original->id;
	struct cm_id *cm = (is_request ? original->listen_id : id)->context;
	struct id_event event;

	copy_event(&event, original);
	rdma_ack_cm_event(original);
	log_trace("%s, status %d", rdma_event_str(event.type), event.status);
	if (is_request)
		deliver_request(cm, id, &event);
	else if (cm->handle && !(cm->resolving && cm->resolving(cm, &event)))
		cm->handle(cm, &event);
}

/* One at a time, so that a consumer can accept between the requests of a burst. */
void cm_handle_event(struct transport *transport)
{
	struct rdma_cm_event *event;

	if (!rdma_get_cm_event(cma_of(transport)->channel, &event))
		deliver_event(event);
}

void cm_release(struct cm_id *cm)
{
	cm->handle = NULL;
	cm->released = true;
	if (cm->pausing)
		loop_disarm(cm->transport->loop, &cm->timer);
	cm->pausing = false;
	if (cm->busy)
		return;
	if (!list_empty(&cm->siblings)) {
		list_remove(&cm->siblings);
		loop_disarm(cm->transport->loop, &cm->timer);
	}
	rdma_destroy_id(cm->id);
	if (cm->afterwards)
		cm->afterwards(cm->owner);
	cm_free(cm);
}

static void linger_event(struct cm_id *cm, const struct id_event *event)
{
	(void)event;
	cm_release(cm);
}

static void linger_expired(struct timer *timer)
{
	cm_release(container_of(timer, struct cm_id, timer));
}

void cm_linger(struct cm_id *cm)
{
	cm->handle = linger_event;
	cm->timer.expired = linger_expired;
	list_append(&cma_of(cm->transport)->lingering, &cm->siblings);
	loop_arm(cm->transport->loop, &cm->timer, time_now() + LINGER_TIME);
}

void cm_disconnect(struct cm_id *cm)
{
	if (rdma_disconnect(cm->id))
		cm_release(cm);
	else
		cm_linger(cm);
}

void cm_end_lingering(struct transport *transport)
{
	list_each(node, &cma_of(transport)->lingering)
		cm_release(container_of(node, struct cm_id, siblings));
}

static void destroy_id(struct job *job)
{
	rdma_destroy_id(container_of(job, struct cm_id, job)->id);
}

static void id_destroyed(struct job *job)
{
	struct cm_id *cm = container_of(job, struct cm_id, job);

	cm->afterwards(cm->owner);
	cm_free(cm);
}

void cm_release_on_worker(struct cm_id *cm, void (*afterwards)(void *argument), void *argument)
{
	cm->handle = NULL;
	cm->afterwards = afterwards;
	cm->owner = argument;
	cm->job = (struct job){ .run = destroy_id, .done = id_destroyed };
	job_submit(cm->transport, &cm->job);
}
