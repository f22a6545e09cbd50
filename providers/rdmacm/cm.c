/* Creating cm_ids, delivering their events, and ending them. */
#include "providers/rdmacm/cm.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "dat/common/log.h"
#include "dat/common/settings.h"

/* While the id lives, the kernel repeats a disconnect request that the network has lost. */
#define LINGER_TIME (30 * SECOND)

enum {
	EVENTS_PER_ROUND = 32
};

static struct cm *cm_new(struct transport *transport)
{
	struct cm *cm = calloc(1, sizeof(*cm));

	if (cm) {
		cm->transport = transport_get(transport);
		list_init(&cm->siblings);
	}
	return cm;
}

static void cm_free(struct cm *cm)
{
	transport_put(cm->transport);
	free(cm);
}

/* A device that has no use for an option refuses it, which is no reason to fail. */
static void pass_setting(const struct cm *cm, enum setting which, int option)
{
	uint8_t value = (uint8_t)setting(which);

	if (setting(which) != SETTING_UNSET &&
	    rdma_set_option(cm->id, RDMA_OPTION_ID, option, &value, sizeof(value)))
		log_trace("%s does not apply: %m", setting_table[which].name);
}

static void pass_settings(const struct cm *cm)
{
	pass_setting(cm, SETTING_CM_TOS, RDMA_OPTION_ID_TOS);
	if (cm->id->qp_type == IBV_QPT_RC)
		pass_setting(cm, SETTING_ACK_TIMER, RDMA_OPTION_ID_ACK_TIMEOUT);
}

DAT_RETURN cm_create(struct transport *transport, enum rdma_port_space space, cm_handler *handle,
		     void *owner, struct cm **result)
{
	struct cm *cm = cm_new(transport);
	int error;

	if (!cm)
		return out_of(MEMORY);
	if (rdma_create_id(transport->channel, &cm->id, cm, space)) {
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

static void copy_event(struct cm_event *copy, const struct rdma_cm_event *event)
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

static void deliver_request(struct cm *listener, struct rdma_cm_id *id, struct cm_event *event)
{
	event->requester = listener->handle ? cm_new(listener->transport) : NULL;
	if (!event->requester) {
		rdma_destroy_id(id);
		return;
	}
	id->context = event->requester;
	event->requester->id = id;
	pass_settings(event->requester);
	listener->handle(listener, event);
}

static void deliver(struct rdma_cm_event *original)
{
	bool is_request = original->event == RDMA_CM_EVENT_CONNECT_REQUEST;
	struct rdma_cm_id *id = original->id;
	struct cm *cm = (is_request ? original->listen_id : id)->context;
	struct cm_event event;

	copy_event(&event, original);
	rdma_ack_cm_event(original);
	log_trace("%s, status %d", rdma_event_str(event.type), event.status);
	if (is_request)
		deliver_request(cm, id, &event);
	else if (cm->handle && !cm_continue_resolving(cm, &event))
		cm->handle(cm, &event);
}

void cm_handle_events(struct transport *transport)
{
	struct rdma_cm_event *event;

	for (int i = 0; i < EVENTS_PER_ROUND && !rdma_get_cm_event(transport->channel, &event); i++)
		deliver(event);
}

void cm_release(struct cm *cm)
{
	cm->handle = NULL;
	cm->released = true;
	if (cm->busy)
		return;
	if (!list_empty(&cm->siblings)) {
		list_remove(&cm->siblings);
		loop_disarm(cm->transport->loop, &cm->linger_timer);
	}
	rdma_destroy_id(cm->id);
	cm_free(cm);
}

static void linger_event(struct cm *cm, const struct cm_event *event)
{
	(void)event;
	cm_release(cm);
}

static void linger_expired(struct timer *timer)
{
	cm_release(container_of(timer, struct cm, linger_timer));
}

void cm_disconnect(struct cm *cm)
{
	if (rdma_disconnect(cm->id)) {
		cm_release(cm);
		return;
	}
	cm->handle = linger_event;
	cm->linger_timer.expired = linger_expired;
	list_append(&cm->transport->lingering, &cm->siblings);
	loop_arm(cm->transport->loop, &cm->linger_timer, time_now() + LINGER_TIME);
}

void cm_end_lingering(struct transport *transport)
{
	list_each(node, &transport->lingering)
		cm_release(container_of(node, struct cm, siblings));
}

static void destroy_id(struct job *job)
{
	rdma_destroy_id(container_of(job, struct cm, job)->id);
}

static void id_destroyed(struct job *job)
{
	struct cm *cm = container_of(job, struct cm, job);

	cm->afterwards(cm->owner);
	cm_free(cm);
}

void cm_release_on_worker(struct cm *cm, void (*afterwards)(void *argument), void *argument)
{
	cm->handle = NULL;
	cm->afterwards = afterwards;
	cm->owner = argument;
	cm->job = (struct job){ .run = destroy_id, .done = id_destroyed };
	job_submit(cm->transport, &cm->job);
}
