/* Making a link's QP, bringing it up, and tearing it down. */
#include "providers/rdmacm/link.h"

#include <errno.h>
#include <stdlib.h>

#include "dat/common/settings.h"

/* How long a QP in error gets to flush. It takes microseconds, but some devices never do. */
#define FLUSH_WAIT (200 * MILLISECOND)

static struct transport_link **bucket(struct transport *transport, uint32_t qp_number)
{
	return &transport->links[qp_number % LINK_BUCKETS];
}

struct transport_link *link_find(const struct transport *transport, uint32_t qp_number)
{
	struct transport_link *link = transport->links[qp_number % LINK_BUCKETS];

	while (link && link->qp_number != qp_number)
		link = link->next_in_bucket;
	return link;
}

static DAT_RETURN reserve_room(struct cq_room *room, struct transport_cq *cq, int depth)
{
	*room = (struct cq_room){ .cq = cq, .entries = depth };
	return cq_reserve(cq, depth, &room->part);
}

static void release_room(const struct cq_room *room)
{
	if (room->part)
		cq_release(room->cq, room->part, room->entries);
}

/* No query tells the inline limit, so it is found by trying. */
static struct ibv_qp *create_with_most_inline(struct transport_link *link,
					      const struct ibv_qp_init_attr *wanted)
{
	for (uint32_t size = (uint32_t)setting(SETTING_MAX_INLINE);; size /= 2) {
		struct ibv_qp_init_attr init = *wanted;
		struct ibv_qp *qp;

		init.cap.max_inline_data = size;
		errno = EINVAL; /* not every driver sets it */
		qp = ibv_create_qp(link->pd->verbs, &init);
		if (qp)
			link->max_inline = size;
		if (qp || errno != EINVAL || !size)
			return qp;
	}
}

/* Some devices refuse a queue of no depth or no segments. */
static DAT_RETURN create_qp(struct transport_link *link, const struct link_shape *shape)
{
	struct ibv_qp_init_attr init = {
		.qp_context = link,
		.send_cq = link->requests.part->verbs,
		.recv_cq = (link->outlet ? link->outlet->part : link->receives.part)->verbs,
		.srq = shape->srq ? shape->srq->verbs : NULL,
		.cap = { .max_send_wr = (uint32_t)shape->request_depth,
			 .max_recv_wr = shape->srq ? 0 : (uint32_t)MAX(shape->receive_depth, 1),
			 .max_send_sge = (uint32_t)shape->request_segments,
			 .max_recv_sge = (uint32_t)shape->receive_segments },
		.qp_type = shape->datagram ? IBV_QPT_UD : IBV_QPT_RC,
	};
	struct transport_link **head;

	link->qp = create_with_most_inline(link, &init);
	if (!link->qp)
		return system_failure(errno, DAT_RESOURCE_TEP, "create a queue pair");
	link->qp_number = link->qp->qp_num;
	head = bucket(link->transport, link->qp_number);
	link->next_in_bucket = *head;
	*head = link;
	return DAT_SUCCESS;
}

static unsigned qp_access(const struct transport *transport)
{
	return remote_access(transport, DAT_MEM_PRIV_ALL_FLAG | DAT_IB_MEM_PRIV_REMOTE_ATOMIC);
}

static int move_qp(const struct transport_link *link, enum ibv_qp_state state, int mask)
{
	struct ibv_qp_attr attr = { .qp_state = state,
				    .pkey_index = link->transport->pkey_index,
				    .port_num = link->transport->port_number,
				    .qkey = RDMA_UDP_QKEY,
				    .qp_access_flags = qp_access(link->transport) };

	return ibv_modify_qp(link->qp, &attr, IBV_QP_STATE | mask);
}

/* A connected QP stops in INIT, where it takes receives. A datagram QP has nobody to wait for. */
static int start_qp(const struct transport_link *link)
{
	int place = IBV_QP_PORT | (link->transport->iwarp ? 0 : IBV_QP_PKEY_INDEX);
	int error;

	if (!link->datagram)
		return move_qp(link, IBV_QPS_INIT, place | IBV_QP_ACCESS_FLAGS);
	error = move_qp(link, IBV_QPS_INIT, place | IBV_QP_QKEY);
	if (!error)
		error = move_qp(link, IBV_QPS_RTR, 0);
	return error ? error : move_qp(link, IBV_QPS_RTS, IBV_QP_SQ_PSN);
}

static DAT_RETURN build(struct transport_link *link, const struct link_shape *shape)
{
	DAT_RETURN ret = reserve_room(&link->requests, shape->request_cq, shape->request_depth);
	int error;

	link->receives.cq = shape->receive_cq;
	if (!ret && shape->srq)
		ret = srq_outlet_get(shape->srq, shape->receive_cq, &link->outlet);
	else if (!ret)
		ret = reserve_room(&link->receives, shape->receive_cq, shape->receive_depth);
	if (!ret)
		ret = create_qp(link, shape);
	if (ret)
		return ret;
	error = start_qp(link);
	if (error)
		return system_failure(error, DAT_RESOURCE_TEP, "start a queue pair");
	return shape->active && !shape->datagram ? attempt_prepare(link) : DAT_SUCCESS;
}

static void destroy_qp(struct ibv_qp *qp)
{
	int error = ibv_destroy_qp(qp);

	if (!error)
		return;
	/* It stays until the device is closed, and its events must not lead to the link. */
	qp->qp_context = NULL;
	/* A device that was removed has taken its queues with it. */
	if (error != EIO)
		system_failure(error, DAT_RESOURCE_TEP, "destroy a queue pair");
}

/* Once the QP is gone and its CQs are drained again, no completion can name its work. */
static void link_free(void *argument)
{
	struct transport_link *link = argument;
	struct transport_link **place;

	if (link->qp) {
		place = bucket(link->transport, link->qp_number);
		while (*place != link)
			place = &(*place)->next_in_bucket;
		destroy_qp(link->qp);
		cq_drain(link->requests.cq);
		cq_drain(link->receives.cq);
		*place = link->next_in_bucket;
	}
	release_room(&link->requests);
	release_room(&link->receives);
	if (link->outlet)
		srq_outlet_put(link->outlet);
	link->transport->link_count--;
	transport_pd_free(link->pd);
	free(link);
}

/* A read depth of 0 would make a read hang, not fail. A region's rights protect it. */
static uint8_t read_depth(int wanted, int most)
{
	return (uint8_t)MIN(MAX(wanted, 1), most);
}

DAT_RETURN transport_link_create(struct ep *ep, const struct link_shape *shape,
				 struct transport_link **result)
{
	struct transport *transport = shape->pd->transport;
	struct transport_link *link = calloc(1, sizeof(*link));
	DAT_RETURN ret;

	if (!link)
		return out_of(MEMORY);
	link->transport = transport;
	link->datagram = shape->datagram;
	link->pd = shape->pd;
	link->pd->references++;
	link->reads_in = read_depth(shape->reads_in, transport->limits.max_qp_rd_atom);
	link->reads_out = read_depth(shape->reads_out, transport->limits.max_qp_init_rd_atom);
	transport->link_count++;
	ret = build(link, shape);
	if (ret) {
		link_free(link);
		return ret;
	}
	link->ep = ep;
	cq_start_sweeping(transport);
	*result = link;
	return DAT_SUCCESS;
}

struct rdma_conn_param link_offer(const struct transport_link *link, const uint8_t *data,
				  size_t size)
{
	return (struct rdma_conn_param){
		.private_data = data,
		.private_data_len = (uint8_t)size,
		.responder_resources = link->reads_in,
		.initiator_depth = link->reads_out,
		.flow_control = 1,
		.retry_count = (uint8_t)setting(SETTING_ACK_RETRY),
		.rnr_retry_count = (uint8_t)setting(SETTING_RNR_RETRY),
		.srq = link->outlet != NULL,
		.qp_num = link->qp->qp_num,
	};
}

static int move_as_agreed(struct transport_link *link, enum ibv_qp_state state,
			  const struct rdma_conn_param *agreed)
{
	struct ibv_qp_attr attr = { .qp_state = state };
	int mask;

	if (rdma_init_qp_attr(link->cm->id, &attr, &mask))
		return errno;
	attr.max_dest_rd_atomic = agreed->responder_resources;
	attr.max_rd_atomic = agreed->initiator_depth;
	attr.retry_cnt = (uint8_t)setting(SETTING_ACK_RETRY);
	attr.rnr_retry = (uint8_t)setting(SETTING_RNR_RETRY);
	/* The kernel's 0 means 655 ms for each send that finds no receive. */
	attr.min_rnr_timer = (uint8_t)setting(SETTING_RNR_TIMER);
	attr.path_mtu = capped_mtu(attr.path_mtu);
	if (setting(SETTING_IB_SL) != SETTING_UNSET)
		attr.ah_attr.sl = (uint8_t)setting(SETTING_IB_SL);
	return ibv_modify_qp(link->qp, &attr, mask);
}

int link_ready_qp(struct transport_link *link, const struct rdma_conn_param *agreed)
{
	int error = move_as_agreed(link, IBV_QPS_RTR, agreed);

	return error ? error : move_as_agreed(link, IBV_QPS_RTS, agreed);
}

/* Until this event the QP may still hold a shared buffer, which it would take with it. */
static void await_last_buffer(struct transport_link *link, uint64_t deadline)
{
	struct transport *transport = link->transport;

	/* Some devices never give it, and are waited for only once. */
	if (transport->missed_last_wqe && !transport->gives_last_wqe)
		return;
	while (!link->took_last_buffer && await_readable(transport->verbs->async_fd, deadline))
		handle_async_events(transport);
	transport->missed_last_wqe |= !link->took_last_buffer;
}

/* Only the flush of a later request tells an unsignalled success from a failure. */
static void flush_qp(struct transport_link *link, bool was_live)
{
	uint64_t deadline = time_now() + FLUSH_WAIT;

	if (move_qp(link, IBV_QPS_ERR, 0) || link->transport->lost)
		deadline = 0;
	if (link->outlet && was_live && deadline)
		await_last_buffer(link, deadline);
	cq_drain(link->requests.cq);
	while (!link->transport->iwarp && core_requests_in_doubt(link->ep) &&
	       cq_await(link->requests.cq, deadline))
		;
	cq_drain(link->receives.cq);
}

void transport_link_close(struct transport_link *link)
{
	/* On iWARP the kernel holds the id and the QP until the peer answers, or for 10 s. */
	bool stuck = link->transport->iwarp && link->stage == STAGE_REQUESTED;
	struct cm *cm = link->cm;

	attempt_drop(link);
	link->cm = NULL;
	if (cm && link->stage == STAGE_ESTABLISHED)
		cm_disconnect(cm);
	else if (cm && !stuck)
		cm_release(cm);
	flush_qp(link, link->stage >= STAGE_ACCEPTED || link->datagram);
	if (stuck) {
		link->ep = NULL;
		cm_release_on_worker(cm, link_free, link);
	} else {
		link_free(link);
	}
}
