/* Wrappers for librdmacm. Those for its events are in events.c. */
#include "test/fault/interposer/rdma.h"
#include "test/fault/interposer/wrap.h"

#define ON_ID(name, parameters, arguments) FALLIBLE(int, name, parameters, arguments, ENOMEM, -1)

/* clang-format off */
MAKER(struct rdma_event_channel *, rdma_create_event_channel, (void), (), EMFILE, HELD_CM_CHANNEL)

ON_ID(rdma_set_option, (struct rdma_cm_id *id, int level, int name, void *value, size_t size),
      (id, level, name, value, size))
ON_ID(rdma_bind_addr, (struct rdma_cm_id *id, struct sockaddr *address), (id, address))
ON_ID(rdma_listen, (struct rdma_cm_id *id, int backlog), (id, backlog))
ON_ID(rdma_resolve_addr,
      (struct rdma_cm_id *id, struct sockaddr *source, struct sockaddr *peer, int timeout),
      (id, source, peer, timeout))
ON_ID(rdma_resolve_route, (struct rdma_cm_id *id, int timeout), (id, timeout))
ON_ID(rdma_init_qp_attr, (struct rdma_cm_id *id, struct ibv_qp_attr *attr, int *mask),
      (id, attr, mask))
ON_ID(rdma_connect, (struct rdma_cm_id *id, struct rdma_conn_param *param), (id, param))
ON_ID(rdma_accept, (struct rdma_cm_id *id, struct rdma_conn_param *param), (id, param))
ON_ID(rdma_reject, (struct rdma_cm_id *id, const void *data, uint8_t size), (id, data, size))
ON_ID(rdma_establish, (struct rdma_cm_id *id), (id))
ON_ID(rdma_notify, (struct rdma_cm_id *id, enum ibv_event_type event), (id, event))
ON_ID(rdma_disconnect, (struct rdma_cm_id *id), (id))

void rdma_destroy_event_channel(struct rdma_event_channel *channel)
/* clang-format on */
{
	let_go(channel);
	REAL(rdma_destroy_event_channel)(channel);
}

int rdma_create_id(struct rdma_event_channel *channel, struct rdma_cm_id **id, void *context,
		   enum rdma_port_space space)
{
	if (FAILS(ENOMEM) || REAL(rdma_create_id)(channel, id, context, space))
		return -1;
	hold(HELD_CM_ID, *id, CALLER);
	return 0;
}

int rdma_destroy_id(struct rdma_cm_id *id)
{
	int result;

	retire(id);
	result = REAL(rdma_destroy_id)(id);
	return FAILS(EIO) ? -1 : result;
}
