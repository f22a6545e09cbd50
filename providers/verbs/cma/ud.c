/* Datagram lookups by SIDR, and the address handles on both of their sides. */
#include "providers/verbs/cma/ud.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "dat/common/rdma_ports.h"
#include "dat/common/settings.h"
#include "providers/verbs/cma/conn.h"
#include "providers/verbs/cma/sidr.h"

enum {
	HOP_LIMIT = 64
};

struct transport_lookup {
	struct lookup *owner;
	struct transport_qp *qp;
	struct cm_id *cm;
	DAT_CONN_QUAL qualifier;
	struct private_data data;
};

static const union ibv_gid *own_gid(const struct transport *transport)
{
	return &cma_of(transport)->bound_id->id->route.addr.addr.ibaddr.sgid;
}

static DAT_RETURN make_address(const struct transport_qp *qp, struct ibv_ah_attr *attr,
			       uint32_t qp_number, const struct cm_id *cm,
			       DAT_IB_ADDR_HANDLE *address)
{
	union address peer = peer_of(cm);

	if (setting(SETTING_IB_SL) != SETTING_UNSET)
		attr->sl = (uint8_t)setting(SETTING_IB_SL);
	*address =
		(DAT_IB_ADDR_HANDLE){ .ah = ibv_create_ah(qp->pd->verbs, attr), .qpn = qp_number };
	if (!address->ah)
		return system_failure(errno, DAT_RESOURCE_DEVICE, "create an address handle");
	address_set_port(&peer, 0);
	memcpy(&address->ia_addr, &peer, address_size(&peer));
	return DAT_SUCCESS;
}

static void ask(struct transport_lookup *lookup)
{
	const struct transport *transport = lookup->qp->transport;
	const struct ibv_sa_path_rec *path = lookup->cm->id->route.path_rec;
	struct ud_address sender_qp = { .qp_number = lookup->qp->qp_number,
					.lid = transport->port.lid,
					.service_level = path ? path->sl : 0,
					.rate = path ? path->rate : 0 };

	memcpy(sender_qp.gid, own_gid(transport), sizeof(sender_qp.gid));
	if (!sidr_send(lookup->cm, lookup->qualifier, &lookup->data, &sender_qp))
		return;
	lookup->cm->handle = NULL;
	core_lookup_failed(lookup->owner, CM_FAILURE, "the request could not be sent", NULL);
}

static void take_answer(struct transport_lookup *lookup, const struct id_event *event)
{
	struct ibv_ah_attr attr = event->ud.ah_attr;
	DAT_IB_ADDR_HANDLE address;

	hello_decode(event->data, event->size, &lookup->data);
	if (make_address(lookup->qp, &attr, event->ud.qp_num, lookup->cm, &address))
		core_lookup_failed(lookup->owner, CM_FAILURE, "it has no address handle", NULL);
	else
		core_lookup_done(lookup->owner, &address, &lookup->data);
}

static void lookup_event(struct cm_id *cm, const struct id_event *event);

static bool try_alias(struct transport_lookup *lookup)
{
	uint16_t alias = qualifier_alias(lookup->qualifier);
	union address peer = lookup->cm->peer;
	struct cm_id *cm;

	if (!alias || address_port(&peer) == alias ||
	    cm_create(lookup->qp->transport, RDMA_PS_UDP, lookup_event, lookup, &cm))
		return false;
	cm_release(lookup->cm);
	lookup->cm = cm;
	address_set_port(&peer, alias);
	cm_resolve(cm, &peer);
	return true;
}

static void lookup_event(struct cm_id *cm, const struct id_event *event)
{
	struct transport_lookup *lookup = cm->owner;
	struct cm_result result;

	if (event->type == RDMA_CM_EVENT_ROUTE_RESOLVED) {
		ask(lookup);
		return;
	}
	cm->handle = NULL;
	if (event->type == RDMA_CM_EVENT_ESTABLISHED) {
		take_answer(lookup, event);
		return;
	}
	result = cm_result_of(cm, event);
	if (result.end != CM_REJECT || !try_alias(lookup))
		core_lookup_failed(lookup->owner, result.end, result.why, &result.data);
}

static DAT_RETURN start_lookup(struct transport_qp *qp, struct lookup *owner,
			       const union address *peer, DAT_CONN_QUAL qualifier,
			       const struct private_data *data, struct transport_lookup **result)
{
	struct transport_lookup *lookup = malloc(sizeof(*lookup));
	union address target = *peer;
	DAT_RETURN ret;

	if (!lookup)
		return out_of(MEMORY);
	*lookup = (struct transport_lookup){
		.owner = owner, .qp = qp, .qualifier = qualifier, .data = *data
	};
	ret = cm_create(qp->transport, RDMA_PS_UDP, lookup_event, lookup, &lookup->cm);
	if (ret) {
		free(lookup);
		return ret;
	}
	*result = lookup;
	address_set_port(&target, qualifier_port(qualifier));
	cm_resolve(lookup->cm, &target);
	return DAT_SUCCESS;
}

static void end_lookup(struct transport_lookup *lookup)
{
	cm_release(lookup->cm);
	free(lookup);
}

/* A RoCE port lists an address once for each version. The connection manager prefers the second. */
static uint8_t own_gid_index(const struct transport *transport)
{
	uint8_t found = 0;

	for (int index = 0; index < MIN(transport->port.gid_tbl_len, UINT8_MAX + 1); index++) {
		union ibv_gid gid;

		if (ibv_query_gid(transport->verbs, transport->port_number, index, &gid) ||
		    memcmp(gid.raw, own_gid(transport)->raw, GID_SIZE) != 0)
			continue;
		found = (uint8_t)index;
		if (transport->port.link_layer != IBV_LINK_LAYER_ETHERNET ||
		    rdma_gid_is_roce_v2(ibv_get_device_name(transport->verbs->device),
					transport->port_number, found))
			break;
	}
	return found;
}

static struct ibv_ah_attr path_to(const struct transport *transport,
				  const struct ud_address *sender_qp)
{
	struct ibv_ah_attr attr = { .dlid = sender_qp->lid,
				    .sl = sender_qp->service_level,
				    .static_rate = sender_qp->rate,
				    .port_num = transport->port_number };

	memcpy(attr.grh.dgid.raw, sender_qp->gid, GID_SIZE);
	attr.is_global =
		transport->port.link_layer == IBV_LINK_LAYER_ETHERNET ||
		(transport->port.flags & IBV_QPF_GRH_REQUIRED) ||
		attr.grh.dgid.global.subnet_prefix != own_gid(transport)->global.subnet_prefix;
	if (attr.is_global) {
		attr.grh.sgid_index = own_gid_index(transport);
		attr.grh.hop_limit = HOP_LIMIT;
		attr.grh.traffic_class = (uint8_t)MAX(setting(SETTING_CM_TOS), 0);
	}
	return attr;
}

static void free_address(struct ibv_ah *ah)
{
	ibv_destroy_ah(ah);
}

static DAT_RETURN answer(struct transport_qp *qp, struct lookup *owner,
			 struct transport_conn_req *request, const struct private_data *data,
			 struct transport_lookup **result)
{
	DAT_IB_ADDR_HANDLE peer;
	struct ibv_ah_attr attr = path_to(qp->transport, &request->sender_qp);
	uint8_t wire[HELLO_SIZE];
	struct rdma_conn_param param = { .private_data = wire,
					 .private_data_len = sizeof(wire),
					 .qp_num = qp->qp_number };
	DAT_RETURN ret = make_address(qp, &attr, request->sender_qp.qp_number, request->cm, &peer);

	if (ret)
		return ret;
	hello_encode(wire, data, &cma_of(qp->transport)->address);
	if (rdma_accept(request->cm->id, &param)) {
		ret = system_failure(errno, DAT_RESOURCE_DEVICE, "answer a datagram lookup");
		free_address(peer.ah);
		return ret;
	}
	cm_release(request->cm);
	free(request);
	*result = NULL;
	core_lookup_done(owner, &peer, NULL);
	return DAT_SUCCESS;
}

const struct datagram_calls datagram_calls = { start_lookup, end_lookup, answer, free_address };
