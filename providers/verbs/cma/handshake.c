/* Requesting, accepting and confirming, with whichever librdmacm the program has loaded. */
#include "providers/verbs/cma/handshake.h"

#include <errno.h>

#include "dat/common/log.h"
#include "dat/common/settings.h"

/* Both came with rdma-core 23. Being weak, they are used wherever they are, whatever built us. */
// NOLINTBEGIN(readability-redundant-declaration)
__attribute__((weak)) int rdma_establish(struct rdma_cm_id *id);
__attribute__((weak)) int rdma_init_qp_attr(struct rdma_cm_id *id, struct ibv_qp_attr *qp_attr,
					    int *qp_attr_mask);
// NOLINTEND(readability-redundant-declaration)

/* Some kernels before 4.0 set these on InfiniBand too, and then refuse them. */
enum {
	ROCE_MASK_BITS = 0xe00000
};

bool library_moves_qps(const struct transport *transport)
{
	return !rdma_establish && !transport->iwarp;
}

void warn_of_lost_settings(const struct transport *transport)
{
	static const enum setting lost[] = { SETTING_IB_MTU, SETTING_IB_SL };

	for (size_t i = 0; i < ARRAY_SIZE(lost); i++)
		if (library_moves_qps(transport) && setting(lost[i]) != SETTING_UNSET)
			log_once(LOG_CLASS_WARNING, "%s needs rdma-core 23 to reach connections",
				 setting_table[lost[i]].name);
}

static int move_as_agreed(struct transport_qp *qp, struct rdma_cm_id *id, enum ibv_qp_state state,
			  const struct rdma_conn_param *agreed)
{
	struct ibv_qp_attr attr = { .qp_state = state };
	int mask;

	if (rdma_init_qp_attr(id, &attr, &mask))
		return errno;
	if (qp->transport->port.link_layer != IBV_LINK_LAYER_ETHERNET)
		mask &= ~ROCE_MASK_BITS;
	attr.max_dest_rd_atomic = agreed->responder_resources;
	attr.max_rd_atomic = agreed->initiator_depth;
	/* A kernel before 5.1 has refused it as an option. */
	if (setting(SETTING_ACK_TIMER) != SETTING_UNSET)
		attr.timeout = (uint8_t)setting(SETTING_ACK_TIMER);
	return qp_modify(qp, &attr, mask);
}

static int ready_qp(struct transport_qp *qp, struct rdma_cm_id *id,
		    const struct rdma_conn_param *agreed)
{
	int error = move_as_agreed(qp, id, IBV_QPS_RTR, agreed);

	return error ? error : move_as_agreed(qp, id, IBV_QPS_RTS, agreed);
}

int handshake_request(struct transport_qp *qp, struct rdma_cm_id *id, struct rdma_conn_param *offer)
{
	if (library_moves_qps(qp->transport))
		id->qp = qp->verbs;
	return rdma_connect(id, offer) ? errno : 0;
}

int handshake_accept(struct transport_qp *qp, struct rdma_cm_id *id, struct rdma_conn_param *offer)
{
	int error = 0;

	if (library_moves_qps(qp->transport))
		id->qp = qp->verbs;
	else if (!qp->transport->iwarp)
		error = ready_qp(qp, id, offer);
	if (!error && rdma_accept(id, offer))
		error = errno;
	if (!error)
		handshake_take_back(qp, id);
	return error;
}

/* The response gives the read depths from our side. */
int handshake_confirm(struct transport_qp *qp, struct rdma_cm_id *id,
		      const struct rdma_conn_param *response)
{
	struct rdma_conn_param agreed = {
		.responder_resources = qp->reads_in,
		.initiator_depth = MIN(qp->reads_out, response->initiator_depth),
	};
	int error = ready_qp(qp, id, &agreed);

	return !error && rdma_establish(id) ? errno : error;
}

/* Of the settings that the handshake does not carry, only this one can be changed in RTS. */
void handshake_take_back(struct transport_qp *qp, struct rdma_cm_id *id)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_RTS };

	if (!id->qp)
		return;
	id->qp = NULL;
	errno = qp_modify(qp, &attr, IBV_QP_STATE | IBV_QP_MIN_RNR_TIMER);
	if (errno)
		log_trace("cannot set the receiver-not-ready timer: %m");
}
