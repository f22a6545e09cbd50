/* A connection or lookup, as the owner of an exchange. */
#include "providers/verbs/ucm/conn.h"

#include "providers/verbs/ucm/listener.h"

struct ucm_conn {
	struct conn conn;
	struct exchange *exchange;
};

static struct ucm_conn *ucm_conn_of(struct conn *conn)
{
	return container_of(conn, struct ucm_conn, conn);
}

static DAT_RETURN open_conn(struct transport *transport, bool active, struct conn **result)
{
	struct ucm_conn *conn = calloc(1, sizeof(*conn));

	(void)transport;
	if (!conn)
		return out_of(MEMORY);
	conn->conn.progress = (struct qp_progress){ .stage = active ? "waiting for the reply"
								    : "waiting for the RTU",
						    .peer_reached = true };
	*result = &conn->conn;
	return DAT_SUCCESS;
}

static void connect_conn(struct conn *conn, const union address *peer, struct dcm_message *request)
{
	struct exchange *exchange =
		exchange_connect(&ucm_of(conn->qp->transport)->node, conn, address_port(peer),
				 ntohl(peer->v6.sin6_flowinfo), request);

	ucm_conn_of(conn)->exchange = exchange;
	if (exchange)
		conn->progress.local_qualifier = exchange->own.port;
	else
		conn_ended(conn, CM_FAILURE, "there is no memory or no port for the request", NULL);
}

static void accept_conn(struct conn *conn, struct transport_conn_req *base,
			struct dcm_message *reply)
{
	struct ucm_request *request = container_of(base, struct ucm_request, base);

	if (!reply) {
		transport_reject(base, NULL);
		return;
	}
	ucm_conn_of(conn)->exchange = request->exchange;
	exchange_accept(request->exchange, conn, reply);
	free(request);
}

static void close_conn(struct conn *conn)
{
	if (ucm_conn_of(conn)->exchange)
		exchange_close(ucm_conn_of(conn)->exchange);
	free(ucm_conn_of(conn));
}

const struct dcm_calls ucm_conn_calls = { "ucm", open_conn, connect_conn, accept_conn, close_conn };

static void send_message(struct ucm_node *node, uint16_t lid, uint32_t cm_qp, const uint8_t *wire,
			 size_t size)
{
	channel_send(&ucm_of_node(node)->channel, lid, cm_qp, wire, size);
}

static void arm_timer(struct ucm_node *node, struct timer *timer, uint64_t delay)
{
	loop_arm(ucm_of_node(node)->dcm.transport.loop, timer,
		 delay == NEVER ? NEVER : time_now() + delay);
}

static bool replied(struct exchange *exchange, const struct dcm_message *reply)
{
	return !conn_take_reply(exchange->owner, reply);
}

static void established(struct exchange *exchange, const struct private_data *data)
{
	conn_established(exchange->owner, data);
}

static void ended(struct exchange *exchange, enum cm_status end, const char *why,
		  const struct private_data *data)
{
	conn_ended(exchange->owner, end, why, data);
}

const struct ucm_calls ucm_node_calls = { send_message, arm_timer,   ucm_requested,
					  replied,	established, ended };
