/* Ports find an exchange. Ids and counts tell it from an earlier one that had the same ports. */
#include "providers/verbs/ucm/match.h"

/*
 * OFA compares only the low 16 bits of a port. Its peers often differ in nothing but the LID, and a
 * small table does not hash the top of a key, so the top is folded in.
 */
static uint64_t key_of(bool active, uint16_t lid, uint32_t cm_qp, uint16_t port)
{
	uint64_t key = (uint64_t)active << 56 | (uint64_t)lid << 40 | (uint64_t)cm_qp << 16 | port;

	return key ^ key >> 32;
}

void match_add(struct exchange *exchange)
{
	const struct dcm_end *requester = exchange->active ? &exchange->own : &exchange->peer;

	table_add(&exchange->node->by_key, &exchange->by_key,
		  key_of(exchange->active, exchange->peer_lid, exchange->peer.cm_qp,
			 (uint16_t)requester->port));
}

struct exchange *match_port(struct ucm_node *node, bool active, uint16_t lid, uint32_t cm_qp,
			    uint16_t port)
{
	struct table_node *found = table_find(&node->by_key, key_of(active, lid, cm_qp, port));

	return found ? container_of(found, struct exchange, by_key) : NULL;
}

/*
 * OFA may use a port, an id and a QP number again at once. From version 8 it counts its repeats,
 * but the first message of a new request may be lost. So where it should have stopped asking, one
 * request is taken for a straggler, and a further one is new.
 */
static bool ofa_repeats(struct exchange *exchange, const struct dcm_message *request)
{
	uint8_t late_count = exchange->late_count;

	if (request->version > DCM_VERSION_LONG) {
		if (exchange->was_connected)
			exchange->late_count = request->repeats;
		return request->repeats && (!late_count || request->repeats <= late_count);
	}
	exchange->late_count = exchange->was_connected || exchange->state == EXCHANGE_REJECTED;
	return !late_count && exchange->state != EXCHANGE_OVER &&
	       exchange->state != EXCHANGE_CLOSING;
}

bool match_repeat(struct exchange *exchange, const struct dcm_message *request)
{
	return request->from.id == exchange->peer.id &&
	       request->sender.qp_number == exchange->peer_qp &&
	       request->to.port == exchange->own.port &&
	       (request->from_redapl || ofa_repeats(exchange, request));
}

static bool ids_agree(const struct exchange *exchange, const struct dcm_message *message)
{
	bool names_ours = message->to.id == exchange->own.id;

	if (!message->from_redapl)
		return names_ours || !message->to.id || message->version <= DCM_VERSION_LONG;
	/* Until the reply, only the requester's id is known to both. */
	if (exchange->active)
		return names_ours && (!exchange->peer.id || message->from.id == exchange->peer.id);
	return message->from.id == exchange->peer.id && (names_ours || !message->to.id);
}

static struct exchange *match_side(struct ucm_node *node, const struct dcm_message *message,
				   bool active)
{
	const struct dcm_end *requester = active ? &message->to : &message->from;
	struct exchange *exchange = match_port(node, active, message->sender.lid,
					       message->from.cm_qp, (uint16_t)requester->port);

	if (!exchange || (uint16_t)exchange->own.port != (uint16_t)message->to.port ||
	    (uint16_t)exchange->peer.port != (uint16_t)message->from.port)
		return NULL;
	return ids_agree(exchange, message) ? exchange : NULL;
}

/* Two processes may each have dialled the other's port from their own. */
struct exchange *match_answer(struct ucm_node *node, const struct dcm_message *message)
{
	struct exchange *active = message->op == DCM_RTU ? NULL : match_side(node, message, true);
	struct exchange *passive;

	if (message->op == DCM_REP || (active && active->own.id == message->to.id))
		return active;
	passive = match_side(node, message, false);
	return passive && (!active || passive->own.id == message->to.id) ? passive : active;
}
