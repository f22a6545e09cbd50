/*
 * iWARP's connection manager, played on InfiniBand's. There the kernel moves the QP, a request has
 * more private data, a refusal is an errno, and a close goes on in the background.
 */
#include <string.h>
#include <sys/mman.h>

#include "test/fault/model/parts.h"

/* Headers before rdma-core 23 lack these, and then only the other cards can be played. */
// NOLINTBEGIN(readability-redundant-declaration)
__attribute__((weak)) int rdma_establish(struct rdma_cm_id *id);
__attribute__((weak)) int rdma_init_qp_attr(struct rdma_cm_id *id, struct ibv_qp_attr *qp_attr,
					    int *qp_attr_mask);
// NOLINTEND(readability-redundant-declaration)

enum {
	PARCELS = 8192
};

/* A request carries only the number of its data. So both ends must be forks of one process. */
static struct {
	_Atomic uint32_t sent;
	struct parcel {
		uint8_t size, bytes[UINT8_MAX];
	} parcels[PARCELS];
} * shared;

static __attribute__((constructor)) void share_parcels(void)
{
	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
}

static struct qp_record *user_of(const struct rdma_cm_id *id)
{
	struct qp_record *record = qp_records;

	while (record && record->id != id)
		record = record->next;
	return record;
}

static struct qp_record *attach(struct rdma_cm_id *id, const struct rdma_conn_param *offer)
{
	struct qp_record *record;

	take_lock();
	record = find_qp(id->verbs->device, offer->qp_num);
	record->id = id;
	record->offer = *offer;
	drop_lock();
	return record;
}

/* With no retries, a send that finds no receive ends the connection. */
static int move(struct qp_record *record, enum ibv_qp_state state)
{
	struct ibv_qp_attr attr = { .qp_state = state };
	int mask;

	if (rdma_init_qp_attr(record->id, &attr, &mask))
		return errno;
	attr.max_dest_rd_atomic = record->offer.responder_resources;
	attr.max_rd_atomic = record->offer.initiator_depth;
	attr.rnr_retry = 0;
	return ibv_modify_qp(record->qp, &attr, mask);
}

static bool make_ready(struct qp_record *record)
{
	errno = move(record, IBV_QPS_RTR);
	if (!errno)
		errno = move(record, IBV_QPS_RTS);
	record->connected = !errno;
	return record->connected;
}

static void stop_quietly(struct qp_record *record)
{
	record->connected = record->closing = false;
	stop_qp(record);
}

int rdma_connect(struct rdma_cm_id *id, struct rdma_conn_param *offer)
{
	struct rdma_conn_param real = *offer;
	uint32_t number;

	if (card_has(IWARP)) {
		attach(id, offer);
		number = shared->sent++ % PARCELS;
		shared->parcels[number].size = offer->private_data_len;
		memcpy(shared->parcels[number].bytes, offer->private_data, offer->private_data_len);
		real.private_data = &number;
		real.private_data_len = sizeof(number);
	}
	return REAL(rdma_connect)(id, &real);
}

int rdma_accept(struct rdma_cm_id *id, struct rdma_conn_param *offer)
{
	if (card_has(IWARP) && !make_ready(attach(id, offer)))
		return -1;
	return REAL(rdma_accept)(id, offer);
}

static void unpack(struct rdma_conn_param *request)
{
	uint32_t number;

	memcpy(&number, request->private_data, sizeof(number));
	request->private_data = shared->parcels[number % PARCELS].bytes;
	request->private_data_len = shared->parcels[number % PARCELS].size;
}

static void finish_handshake(struct qp_record *record, struct rdma_cm_event *event)
{
	if (record && event->param.conn.initiator_depth < record->offer.initiator_depth)
		record->offer.initiator_depth = event->param.conn.initiator_depth;
	if (record && !record->in_error && make_ready(record) && !rdma_establish(event->id)) {
		event->event = RDMA_CM_EVENT_ESTABLISHED;
	} else {
		event->event = RDMA_CM_EVENT_REJECTED;
		event->status = -ECONNRESET;
	}
}

int rdma_get_cm_event(struct rdma_event_channel *channel, struct rdma_cm_event **result)
{
	struct rdma_cm_event *event;
	struct qp_record *record;

	if (REAL(rdma_get_cm_event)(channel, result))
		return -1;
	if (!card_has(IWARP))
		return 0;
	event = *result;
	take_lock();
	record = user_of(event->id);
	if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST)
		unpack(&event->param.conn);
	else if (event->event == RDMA_CM_EVENT_REJECTED)
		event->status = -ECONNREFUSED;
	else if (event->event == RDMA_CM_EVENT_CONNECT_RESPONSE)
		finish_handshake(record, event);
	else if (event->event == RDMA_CM_EVENT_DISCONNECTED && record)
		stop_quietly(record);
	drop_lock();
	return 0;
}

/* To a silent peer nothing gets through, and Soft-RoCE's QP goes on as it was. */
int rdma_disconnect(struct rdma_cm_id *id)
{
	struct qp_record *record;
	bool unheard = false;

	take_lock();
	record = user_of(id);
	if (record && record->connected) {
		unheard = model.peer_is_silent;
		if (!unheard)
			stop_quietly(record);
		record->connected = false;
		record->closing = record->in_error = true;
	}
	drop_lock();
	return unheard ? 0 : REAL(rdma_disconnect)(id);
}

int rdma_destroy_id(struct rdma_cm_id *id)
{
	struct qp_record *record;

	take_lock();
	record = user_of(id);
	if (record && record->connected)
		stop_qp(record);
	if (record)
		record->id = NULL;
	drop_lock();
	return REAL(rdma_destroy_id)(id);
}
