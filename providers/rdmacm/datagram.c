/* Datagram lookups by SIDR, and the address handles on both of their sides. */
#include "providers/rdmacm/datagram.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "dat/common/settings.h"
#include "providers/rdmacm/link.h"
#include "providers/rdmacm/sidr.h"

enum {
	HOP_LIMIT = 64
};

struct transport_lookup {
	struct lookup *owner;
	struct transport_link *link;
	struct cm *cm;
	struct private_data data;
};

static const union ibv_gid *own_gid(const struct transport *transport)
{
	return &transport->anchor->id->route.addr.addr.ibaddr.sgid;
}

static DAT_RETURN make_address(const struct transport_link *link, struct ibv_ah_attr *attr,
			       uint32_t qp_number, const struct cm *cm, DAT_IB_ADDR_HANDLE *address)
{
	union address peer = peer_of(cm);

	if (setting(SETTING_IB_SL) != SETTING_UNSET)
		attr->sl = (uint8_t)setting(SETTING_IB_SL);
	*address = (DAT_IB_ADDR_HANDLE){ .ah = ibv_create_ah(link->pd->verbs, attr),
					 .qpn = qp_number };
	if (!address->ah)
		return system_failure(errno, DAT_RESOURCE_DEVICE, "create an address handle");
	address_set_port(&peer, 0);
	memcpy(&address->ia_addr, &peer, address_size(&peer));
	return DAT_SUCCESS;
}

static void ask(struct transport_lookup *lookup)
{
	const struct transport *transport = lookup->link->transport;
	struct datagram_place place = { lookup->link->qp_number, transport->port.lid, { 0 } };

	memcpy(place.gid, own_gid(transport), sizeof(place.gid));
	if (!sidr_send(lookup->cm, &lookup->data, &place))
		return;
	lookup->cm->handle = NULL;
	core_lookup_failed(lookup->owner, LINK_FAILURE, "the request could not be sent", NULL);
}

static void take_answer(struct transport_lookup *lookup, const struct cm_event *event)
{
	struct ibv_ah_attr attr = event->ud.ah_attr;
	DAT_IB_ADDR_HANDLE address;

	hello_decode(event->data, event->size, &lookup->data);
	if (make_address(lookup->link, &attr, event->ud.qp_num, lookup->cm, &address))
		core_lookup_failed(lookup->owner, LINK_FAILURE, "it has no address handle", NULL);
	else
		core_lookup_done(lookup->owner, &address, &lookup->data);
}

static void lookup_event(struct cm *cm, const struct cm_event *event)
{
	struct transport_lookup *lookup = cm->owner;
	struct verdict verdict;

	if (event->type == RDMA_CM_EVENT_ROUTE_RESOLVED) {
		ask(lookup);
		return;
	}
	cm->handle = NULL;
	if (event->type == RDMA_CM_EVENT_ESTABLISHED) {
		take_answer(lookup, event);
		return;
	}
	verdict = cm_verdict(cm, event);
	core_lookup_failed(lookup->owner, verdict.end, verdict.why, &verdict.data);
}

static DAT_RETURN start_lookup(struct transport_link *link, struct lookup *owner,
			       const union address *peer, const struct private_data *data,
			       struct transport_lookup **result)
{
	struct transport_lookup *lookup = malloc(sizeof(*lookup));
	DAT_RETURN ret;

	if (!lookup)
		return out_of(MEMORY);
	*lookup = (struct transport_lookup){ .owner = owner, .link = link, .data = *data };
	ret = cm_create(link->transport, RDMA_PS_UDP, lookup_event, lookup, &lookup->cm);
	if (ret) {
		free(lookup);
		return ret;
	}
	*result = lookup;
	cm_resolve(lookup->cm, peer);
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
		struct ibv_gid_entry entry;

		if (ibv_query_gid_ex(transport->verbs, transport->port_number, (uint32_t)index,
				     &entry, 0) ||
		    memcmp(entry.gid.raw, own_gid(transport)->raw, GID_SIZE) != 0)
			continue;
		found = (uint8_t)index;
		if (entry.gid_type != IBV_GID_TYPE_ROCE_V1)
			break;
	}
	return found;
}

static struct ibv_ah_attr path_to(const struct transport *transport,
				  const struct datagram_place *place)
{
	struct ibv_ah_attr attr = { .dlid = place->lid, .port_num = transport->port_number };

	memcpy(attr.grh.dgid.raw, place->gid, GID_SIZE);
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

static DAT_RETURN answer(struct transport_link *link, struct transport_request *request,
			 const struct private_data *data, DAT_IB_ADDR_HANDLE *peer)
{
	struct ibv_ah_attr attr = path_to(link->transport, &request->place);
	uint8_t wire[HELLO_SIZE];
	struct rdma_conn_param param = { .private_data = wire,
					 .private_data_len = sizeof(wire),
					 .qp_num = link->qp_number };
	DAT_RETURN ret = make_address(link, &attr, request->place.qp_number, request->cm, peer);

	if (ret)
		return ret;
	hello_encode(wire, data, &link->transport->address);
	if (rdma_accept(request->cm->id, &param)) {
		ret = system_failure(errno, DAT_RESOURCE_DEVICE, "answer a datagram lookup");
		free_address(peer->ah);
		return ret;
	}
	cm_release(request->cm);
	free(request);
	return DAT_SUCCESS;
}

const struct datagram_calls datagram_calls = { start_lookup, end_lookup, answer, free_address };
