/* A QP's attributes from the peer's message, and the outcome of the handshake. */
#include "providers/verbs/dcm/conn.h"

#include <errno.h>

#include "dat/common/settings.h"
#include "providers/verbs/describe.h"

enum {
	FIRST_PSN = 1,
	ARP_TRIES = 3,
	ACK_EXPONENT_MIN = 14,
	ACK_EXPONENT_MAX = 20,
	ACK_UNIT = 4096, /* nanoseconds */
	ACK_WAITS = 8,
};

static enum ibv_mtu own_mtu(const struct transport *transport)
{
	return capped_mtu(transport->port.active_mtu);
}

static enum ibv_mtu agreed_mtu(const struct transport *transport, const struct dcm_message *peer)
{
	enum ibv_mtu unsaid =
		setting(SETTING_IB_MTU) == SETTING_UNSET ? IBV_MTU_2048 : IBV_MTU_4096;

	return MIN(own_mtu(transport), peer->mtu ? (enum ibv_mtu)peer->mtu : unsaid);
}

/* Nobody gives us the path's lifetime. This is as long as still finds a dead host in time. */
static uint8_t ack_exponent(const struct transport *transport)
{
	uint64_t patience = (uint64_t)setting(SETTING_PEER_TIMEOUT_MS) * MILLISECOND / 2;
	uint8_t exponent = ACK_EXPONENT_MAX;

	if (setting(SETTING_ACK_TIMER) != SETTING_UNSET)
		return (uint8_t)setting(SETTING_ACK_TIMER);
	while (exponent > ACK_EXPONENT_MIN && (uint64_t)ACK_WAITS * ACK_UNIT << exponent > patience)
		exponent--;
	return MAX(exponent, transport->limits.local_ca_ack_delay);
}

static bool is_ipv4(const struct ip_gid *gid)
{
	static const uint8_t prefix[12] = { [10] = 0xff, 0xff };

	return !memcmp(gid->gid, prefix, sizeof(prefix));
}

static bool shares_ip_gids(const struct dcm_port *port, const struct dcm_message *peer)
{
	return port->ip_gid.kind && port->ip_gid.kind == peer->ip_gid.kind &&
	       is_ipv4(&port->ip_gid) == is_ipv4(&peer->ip_gid);
}

static struct ibv_ah_attr path_to(const struct dcm_port *port, const struct dcm_message *peer,
				  bool by_ip)
{
	const struct transport *transport = &port->transport;
	struct ibv_ah_attr path = {
		.dlid = peer->sender.lid,
		.sl = (uint8_t)MAX(setting(SETTING_IB_SL), 0),
		.port_num = transport->port_number,
		.is_global = transport->port.link_layer == IBV_LINK_LAYER_ETHERNET ||
			     (transport->port.flags & IBV_QPF_GRH_REQUIRED) ||
			     setting(SETTING_GLOBAL_ROUTING),
	};
	int64_t class = setting(SETTING_TCLASS);

	if (!path.is_global)
		return path;
	memcpy(path.grh.dgid.raw, by_ip ? peer->ip_gid.gid : peer->sender.gid, DCM_GID_SIZE);
	path.grh.sgid_index = by_ip ? port->ip_gid_index : 0;
	path.grh.hop_limit = (uint8_t)setting(SETTING_HOP_LIMIT);
	path.grh.traffic_class =
		(uint8_t)MAX(class == SETTING_UNSET ? setting(SETTING_CM_TOS) : class, 0);
	return path;
}

/* These three give an errno, or 0. */
static int make_address(struct conn *conn, const struct dcm_message *peer, struct ibv_ah_attr path)
{
	conn->lookup->peer.qpn = peer->sender.qp_number;
	conn->lookup->peer.ah = ibv_create_ah(conn->qp->pd->verbs, &path);
	return conn->lookup->peer.ah ? 0 : errno;
}

static int move_to_rts(struct conn *conn, const struct dcm_message *peer, struct ibv_ah_attr path)
{
	struct transport_qp *qp = conn->qp;
	const struct transport *transport = qp->transport;
	/* OFA's ucm issues as many reads as it serves, whatever our reply says. */
	int served = peer->op == DCM_REQ && !peer->from_redapl ? MAX(qp->reads_in, peer->reads_in)
							       : qp->reads_in;
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_RTR,
		.ah_attr = path,
		.path_mtu = agreed_mtu(transport, peer),
		.dest_qp_num = peer->sender.qp_number,
		.rq_psn = FIRST_PSN,
		.sq_psn = FIRST_PSN,
		.max_dest_rd_atomic = (uint8_t)MIN(served, transport->limits.max_qp_rd_atom),
		.max_rd_atomic = MIN(qp->reads_out, MAX(peer->reads_in, 1)),
		.timeout = ack_exponent(transport),
	};
	int error =
		qp_modify(qp, &attr,
			  IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
				  IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);

	if (error)
		return error;
	conn->qp_ready = true;
	attr.qp_state = IBV_QPS_RTS;
	return qp_modify(qp, &attr,
			 IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
				 IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC);
}

static int reach_peer(struct conn *conn, const struct dcm_message *peer, bool by_ip)
{
	struct ibv_ah_attr path = path_to(dcm_of(conn->qp->transport), peer, by_ip);
	int error = ETIMEDOUT;

	if (peer->sender.datagram != conn->qp->datagram)
		return EPROTO;
	/* On RoCE the kernel asks for the peer's MAC address, and waits only a second. */
	for (int tries = 0; error == ETIMEDOUT && tries < ARP_TRIES; tries++)
		error = conn->lookup ? make_address(conn, peer, path)
				     : move_to_rts(conn, peer, path);
	return error;
}

static DAT_RETURN reach_result(int error)
{
	return error ? system_failure(error, DAT_RESOURCE_TEP, "set up a path to the peer")
		     : DAT_SUCCESS;
}

struct dcm_message conn_request(const struct conn *conn, DAT_CONN_QUAL qualifier,
				const struct private_data *data)
{
	const struct transport_qp *qp = conn->qp;
	const struct dcm_port *port = dcm_of(qp->transport);
	struct dcm_message message = {
		.version = DCM_VERSION,
		.op = DCM_REQ,
		.reads_in = qp->reads_in,
		.mtu = (uint8_t)own_mtu(qp->transport),
		.sender = { .qp_number = qp->qp_number,
			    .lid = qp->transport->port.lid,
			    .datagram = qp->datagram },
		.data = *data,
		.qualifier = qualifier,
		.ip_gid = port->ip_gid,
	};

	memcpy(message.sender.gid, port->gid, DCM_GID_SIZE);
	return message;
}

DAT_RETURN conn_answer(struct conn *conn, const struct dcm_message *request,
		       const struct private_data *data, struct dcm_message *reply)
{
	bool by_ip = shares_ip_gids(dcm_of(conn->qp->transport), request);
	int error = reach_peer(conn, request, by_ip);

	/* Two ports on one Ethernet may have no IP route between them. */
	if (by_ip && (error == ENETUNREACH || error == EHOSTUNREACH || error == ETIMEDOUT)) {
		by_ip = false;
		error = reach_peer(conn, request, by_ip);
	}
	*reply = conn_request(conn, 0, data);
	reply->op = DCM_REP;
	reply->mtu = (uint8_t)agreed_mtu(conn->qp->transport, request);
	if (!by_ip)
		reply->ip_gid = (struct ip_gid){ GID_NONE };
	return reach_result(error);
}

DAT_RETURN conn_take_reply(struct conn *conn, const struct dcm_message *reply)
{
	return reach_result(
		reach_peer(conn, reply, shares_ip_gids(dcm_of(conn->qp->transport), reply)));
}

void conn_established(struct conn *conn, const struct private_data *data)
{
	struct transport_lookup *lookup = conn->lookup;

	if (!lookup) {
		conn->qp->connected = true;
		core_qp_established(conn->qp->ep, data);
	} else if (lookup->owner) {
		core_lookup_done(lookup->owner, &lookup->peer, data);
		lookup->owner = NULL;
		lookup->peer.ah = NULL;
	}
}

void conn_ended(struct conn *conn, enum cm_status end, const char *why,
		const struct private_data *data)
{
	struct transport_lookup *lookup = conn->lookup;

	if (!lookup) {
		core_qp_ended(conn->qp->ep, end, why, data);
	} else if (lookup->owner) {
		core_lookup_failed(lookup->owner, end, why, data);
		lookup->owner = NULL;
	}
}
