/* What each message, timer and call does to an exchange. See doc/wire-format.md. */
#include "providers/verbs/ucm/exchange.h"

#include "dat/common/settings.h"
#include "providers/verbs/ucm/match.h"

enum {
	PORT_MASK = 0xffffff,
	/* Doubling for ever, as OFA does, would turn a few lost messages into minutes. */
	DOUBLINGS_MAX = 2,
	DOUBLINGS_IF_UNHURRIED = 4,
	DOUBLED_MAX_MS = 12800,
	INTERVALS_TO_LINGER = 4,
	OFA_PATIENCE_MS = 409600,
	/* A peer that is slow to take a DREQ finds out by its probes. */
	DREQ_PATIENCE_MS = 30000,
};

struct kept_message {
	size_t size;
	uint8_t wire[];
};

static struct repeat_policy policy_of(enum setting first, int64_t doublings)
{
	int64_t patience = setting(first) << MIN(doublings, 31);

	return (struct repeat_policy){ (uint32_t)setting(first),
				       (uint32_t)MIN(patience, INT32_MAX) };
}

void ucm_node_init(struct ucm_node *node, uint32_t seed)
{
	struct repeat_policy *dreq = &node->policies[EXCHANGE_CLOSING];

	node->policies[EXCHANGE_REQUESTED] =
		policy_of(SETTING_UCM_REP_TIME, setting(SETTING_UCM_RETRY) - 1);
	node->policies[EXCHANGE_REPLIED] =
		policy_of(SETTING_UCM_RTU_TIME, setting(SETTING_UCM_RETRY) - 1);
	*dreq = policy_of(SETTING_UCM_DREP_TIME, setting(SETTING_UCM_DREQ_RETRY));
	dreq->patience_ms = MAX(dreq->patience_ms, DREQ_PATIENCE_MS);
	node->linger_ms = (uint32_t)setting(SETTING_UCM_WAIT_TIME);
	node->next_id = seed;
	node->last_port = (uint16_t)(seed >> 16);
	list_init(&node->exchanges);
}

static void arm(struct exchange *exchange, uint64_t delay)
{
	exchange->node->calls->arm(exchange->node, &exchange->timer, delay);
}

static void destroy(struct exchange *exchange)
{
	arm(exchange, NEVER);
	table_remove(&exchange->node->by_key, &exchange->by_key);
	list_remove(&exchange->siblings);
	free(exchange->kept);
	free(exchange);
}

/* Sending */

static size_t encode(const struct exchange *exchange, struct dcm_message *message,
		     uint8_t wire[DCM_SENT_MAX])
{
	message->version = DCM_VERSION;
	message->from = exchange->own;
	message->to = exchange->peer;
	message->sender.lid = exchange->own_lid;
	message->sender.qp_number = exchange->own_qp;
	/* OFA chooses the event for a reject by the type here. */
	message->sender.datagram = exchange->datagram;
	memcpy(message->sender.gid, exchange->node->gid, DCM_GID_SIZE);
	message->receiver = (struct qp_address){ .qp_number = exchange->peer_qp,
						 .lid = exchange->peer_lid,
						 .datagram = exchange->datagram };
	return dcm_encode(wire, message);
}

static void transmit(const struct exchange *exchange, const uint8_t *wire, size_t size)
{
	exchange->node->calls->send(exchange->node, exchange->peer_lid, exchange->peer.cm_qp, wire,
				    size);
}

static void send_bare(const struct exchange *exchange, enum dcm_op op)
{
	uint8_t wire[DCM_SENT_MAX];

	transmit(exchange, wire,
		 encode(exchange, &(struct dcm_message){ .op = (uint16_t)op }, wire));
}

static void drop_kept(struct exchange *exchange)
{
	free(exchange->kept);
	exchange->kept = NULL;
}

static bool keep(struct exchange *exchange, struct dcm_message *message)
{
	uint8_t wire[DCM_SENT_MAX];
	size_t size = encode(exchange, message, wire);

	drop_kept(exchange);
	exchange->kept = malloc(sizeof(*exchange->kept) + size);
	if (!exchange->kept)
		return false;
	exchange->kept->size = size;
	memcpy(exchange->kept->wire, wire, size);
	return true;
}

/* OFA takes a request for a new one unless it is counted as a repeat. */
static void send_kept(struct exchange *exchange)
{
	uint8_t *count = &exchange->kept->wire[DCM_REPEATS_AT];

	transmit(exchange, exchange->kept->wire, exchange->kept->size);
	if (*count < UINT8_MAX)
		++*count;
}

/* Up to a quarter is added, so that the messages of a burst that was lost do not return as one. */
static uint32_t interval_ms(const struct exchange *exchange, int doublings)
{
	uint32_t first = exchange->node->policies[exchange->state].first_ms;
	uint64_t interval = MIN(first << doublings, MAX(first, DOUBLED_MAX_MS));
	uint32_t chance = (exchange->own.id + exchange->repeats * 0x51edU) * 0x9e3779b9U >> 24;

	return (uint32_t)(interval + interval * chance / (4 << 8));
}

static void await_answer(struct exchange *exchange)
{
	int most = exchange->state == EXCHANGE_CLOSING ? DOUBLINGS_IF_UNHURRIED : DOUBLINGS_MAX;
	uint32_t left = exchange->node->policies[exchange->state].patience_ms - exchange->waited_ms;
	uint32_t interval = MIN(interval_ms(exchange, MIN(exchange->repeats, most)), left);

	/* Counted apart from the clock, so that a suspended job loses one interval at most. */
	exchange->waited_ms += interval;
	arm(exchange, interval * MILLISECOND);
}

/* The peer is alive, and will repeat an accept by itself. Its silence is counted afresh. */
static void await_consumer(struct exchange *exchange)
{
	int doublings = MIN(exchange->repeats + 1, DOUBLINGS_IF_UNHURRIED);

	exchange->waited_ms = 0;
	arm(exchange, interval_ms(exchange, doublings) * MILLISECOND);
}

static void start_repeating(struct exchange *exchange, enum exchange_state state)
{
	exchange->state = (uint8_t)state;
	exchange->repeats = 0;
	exchange->waited_ms = 0;
	await_answer(exchange);
}

/* Ending */

/* A reject and a lookup's RTU are not acknowledged, so they must outlast the peer's repeats. */
static uint64_t linger_ms(const struct exchange *exchange)
{
	const struct ucm_node *node = exchange->node;
	const struct repeat_policy *peer =
		&node->policies[exchange->active ? EXCHANGE_REPLIED : EXCHANGE_REQUESTED];
	bool had_last_word = exchange->active ? exchange->was_connected && exchange->datagram
					      : !exchange->was_connected;

	if (!had_last_word)
		return node->linger_ms;
	if (!exchange->peer_is_redapl)
		return MAX(node->linger_ms, OFA_PATIENCE_MS);
	return MAX(node->linger_ms, INTERVALS_TO_LINGER * MAX(peer->first_ms, DOUBLED_MAX_MS));
}

static void settle(struct exchange *exchange, enum exchange_state state)
{
	exchange->state = (uint8_t)state;
	if (state != EXCHANGE_REJECTED)
		drop_kept(exchange);
	arm(exchange, exchange->owner ? NEVER : linger_ms(exchange) * MILLISECOND);
}

/* For as long as the peer goes on asking. */
static void linger_on(struct exchange *exchange)
{
	if (exchange->state > EXCHANGE_CLOSING)
		settle(exchange, exchange->state);
}

/* Once we have replied, the peer may be connected. If it is not, it takes a DREQ for a reject. */
static bool needs_dreq(const struct exchange *exchange)
{
	return !exchange->datagram &&
	       (exchange->state == EXCHANGE_REPLIED || exchange->state == EXCHANGE_CONNECTED ||
		exchange->state == EXCHANGE_CLOSING);
}

static void say_goodbye(const struct exchange *exchange)
{
	if (needs_dreq(exchange))
		send_bare(exchange, DCM_DREQ);
	else if (exchange->state < EXCHANGE_CLOSING || exchange->state == EXCHANGE_OFFERED)
		send_bare(exchange, DCM_REJECT);
}

static void end(struct exchange *exchange, enum cm_status status, const char *why,
		const struct private_data *data)
{
	bool tells_owner = exchange->owner && exchange->state != EXCHANGE_OFFERED &&
			   exchange->state != EXCHANGE_OVER;

	settle(exchange, EXCHANGE_OVER);
	if (tells_owner)
		exchange->node->calls->ended(exchange, status, why, data);
}

static void timer_expired(struct timer *timer)
{
	struct exchange *exchange = container_of(timer, struct exchange, timer);

	if (exchange->state > EXCHANGE_CLOSING) {
		destroy(exchange);
	} else if (exchange->waited_ms < exchange->node->policies[exchange->state].patience_ms) {
		if (exchange->repeats < UINT8_MAX)
			exchange->repeats++;
		if (exchange->kept)
			send_kept(exchange);
		else
			send_bare(exchange, DCM_DREQ);
		await_answer(exchange);
	} else {
		say_goodbye(exchange);
		end(exchange, CM_UNREACHABLE, "no answer within DAPL_UCM_RETRY", NULL);
	}
}

void exchange_close(struct exchange *exchange)
{
	exchange->owner = NULL;
	say_goodbye(exchange);
	drop_kept(exchange);
	if (needs_dreq(exchange))
		start_repeating(exchange, EXCHANGE_CLOSING);
	else
		settle(exchange, EXCHANGE_OVER);
}

void ucm_node_leave(struct ucm_node *node)
{
	node->unanswered_goodbyes = 0;
	list_each(each, &node->exchanges) {
		struct exchange *exchange = container_of(each, struct exchange, siblings);

		if (exchange->goodbye_answered)
			continue;
		say_goodbye(exchange);
		node->unanswered_goodbyes += needs_dreq(exchange);
	}
}

void ucm_node_clear(struct ucm_node *node)
{
	list_each(each, &node->exchanges)
		destroy(container_of(each, struct exchange, siblings));
}

/* Starting */

static struct exchange *exchange_new(const struct exchange *model)
{
	struct ucm_node *node = model->node;
	struct exchange *exchange = malloc(sizeof(*exchange));

	if (!exchange)
		return NULL;
	*exchange = *model;
	exchange->timer.expired = timer_expired;
	exchange->own.id = ++node->next_id ? node->next_id : ++node->next_id;
	match_add(exchange);
	list_append(&node->exchanges, &exchange->siblings);
	return exchange;
}

/* Ports go round in turn, so one that still lingers has rested longest. 0 if none is free. */
static uint16_t take_port(struct ucm_node *node, uint16_t lid, uint32_t cm_qp)
{
	for (unsigned tries = 0; tries <= UINT16_MAX; tries++) {
		uint16_t port = ++node->last_port;
		struct exchange *user = match_port(node, true, lid, cm_qp, port);

		if (!port || (user && (user->owner || user->state == EXCHANGE_CLOSING)))
			continue;
		if (user)
			destroy(user);
		return port;
	}
	return 0;
}

struct exchange *exchange_connect(struct ucm_node *node, void *owner, uint16_t lid, uint32_t cm_qp,
				  struct dcm_message *request)
{
	struct exchange *exchange, model = {
		.node = node,
		.owner = owner,
		.own = { .port = take_port(node, lid, cm_qp), .cm_qp = node->cm_qp },
		.peer = { .port = request->qualifier & PORT_MASK, .cm_qp = cm_qp },
		.own_qp = request->sender.qp_number,
		.own_lid = node->lid,
		.peer_lid = lid,
		.active = true,
		.datagram = request->sender.datagram,
	};

	exchange = model.own.port ? exchange_new(&model) : NULL;
	if (!exchange)
		return NULL;
	if (!keep(exchange, request)) {
		destroy(exchange);
		return NULL;
	}
	send_kept(exchange);
	start_repeating(exchange, EXCHANGE_REQUESTED);
	return exchange;
}

void exchange_accept(struct exchange *exchange, void *owner, struct dcm_message *reply)
{
	exchange->owner = owner;
	exchange->own_qp = reply->sender.qp_number;
	if (exchange->state == EXCHANGE_OVER) {
		exchange->node->calls->ended(exchange, CM_REJECT, "the peer has given up", NULL);
	} else if (keep(exchange, reply)) {
		send_kept(exchange);
		start_repeating(exchange, EXCHANGE_REPLIED);
	} else {
		exchange->state = EXCHANGE_REPLIED;
		send_bare(exchange, DCM_REJECT);
		end(exchange, CM_FAILURE, "there is no memory for the reply", NULL);
	}
}

void exchange_reject(struct exchange *exchange, const struct private_data *data)
{
	struct dcm_message reject = { .op = DCM_CONSUMER_REJECT };
	uint8_t wire[DCM_SENT_MAX];

	if (!data || exchange->state == EXCHANGE_OVER) {
		exchange_close(exchange);
		return;
	}
	exchange->owner = NULL;
	reject.data = *data;
	transmit(exchange, wire, encode(exchange, &reject, wire));
	settle(exchange, keep(exchange, &reject) ? EXCHANGE_REJECTED : EXCHANGE_OVER);
}

/* Receiving */

/* The end that @message is addressed to, as far as the message itself tells. */
static struct exchange addressee(struct ucm_node *node, const struct dcm_message *message)
{
	return (struct exchange){
		.node = node,
		.own = { message->to.port, node->cm_qp, message->to.id },
		.peer = message->from,
		.peer_qp = message->sender.qp_number,
		.own_lid = node->lid,
		.peer_lid = message->sender.lid,
		.state = EXCHANGE_OFFERED,
		.datagram = message->sender.datagram,
		.peer_is_redapl = message->from_redapl,
	};
}

static void answer_again(struct exchange *exchange)
{
	if (exchange->state == EXCHANGE_REPLIED || exchange->state == EXCHANGE_REJECTED)
		send_kept(exchange);
	else if (exchange->state == EXCHANGE_OFFERED && exchange->peer_is_redapl)
		send_bare(exchange, DCM_WAIT);
	else if (exchange->state != EXCHANGE_OFFERED && !exchange->was_connected)
		send_bare(exchange, DCM_REJECT);
	linger_on(exchange);
}

static void take_request(struct ucm_node *node, const struct dcm_message *request)
{
	struct exchange *exchange = match_port(node, false, request->sender.lid,
					       request->from.cm_qp, (uint16_t)request->from.port);
	struct exchange model;

	if (exchange && match_repeat(exchange, request)) {
		answer_again(exchange);
		return;
	}
	if (exchange && exchange->owner) {
		end(exchange, CM_DISCONNECTED, "the peer has given its port to a new request",
		    NULL);
		table_remove(&node->by_key, &exchange->by_key);
	} else if (exchange) {
		destroy(exchange);
	}
	/* Without memory it is as if the request were lost. */
	model = addressee(node, request);
	exchange = exchange_new(&model);
	if (!exchange)
		return;
	exchange->owner = node->calls->requested(exchange, request);
	if (!exchange->owner)
		exchange_close(exchange);
}

static void establish(struct exchange *exchange, const struct private_data *data)
{
	exchange->was_connected = true;
	settle(exchange, EXCHANGE_CONNECTED);
	exchange->node->calls->established(exchange, data);
}

static void take_reply(struct exchange *exchange, const struct dcm_message *reply)
{
	if (exchange->state != EXCHANGE_REQUESTED) {
		/* OFA takes no DREQ until it has had the RTU. */
		send_bare(exchange, exchange->was_connected ? DCM_RTU : DCM_REJECT);
		if (exchange->was_connected && !exchange->datagram &&
		    exchange->state != EXCHANGE_CONNECTED)
			send_bare(exchange, DCM_DREQ);
		linger_on(exchange);
		return;
	}
	exchange->peer.id = reply->from.id;
	exchange->peer_qp = reply->sender.qp_number;
	exchange->peer_is_redapl = reply->from_redapl;
	if (exchange->node->calls->replied(exchange, reply)) {
		send_bare(exchange, DCM_RTU);
		establish(exchange, &reply->data);
	} else {
		send_bare(exchange, DCM_REJECT);
		end(exchange, CM_FAILURE, "the device has no path to the peer", NULL);
	}
}

static void take_rtu(struct exchange *exchange)
{
	if (exchange->state == EXCHANGE_REPLIED)
		establish(exchange, NULL);
	/* A DREQ would put the QP of OFA's datagram endpoint in error. */
	else if (exchange->state == EXCHANGE_OVER && !exchange->was_connected &&
		 !exchange->datagram)
		send_bare(exchange, DCM_DREQ);
}

static void take_reject(struct exchange *exchange, const struct dcm_message *reject)
{
	/* OFA forgets what it has answered, so this is about a repeat of our request. */
	if (exchange->state != EXCHANGE_REQUESTED && !reject->from_redapl)
		return;
	if (exchange->state == EXCHANGE_CONNECTED)
		end(exchange, CM_DISCONNECTED, "the peer has withdrawn", NULL);
	else if (exchange->state != EXCHANGE_REQUESTED)
		end(exchange, CM_REJECT, "the peer has given up", NULL);
	else if (reject->op == DCM_CONSUMER_REJECT)
		end(exchange, CM_CONSUMER_REJECT, "the peer rejected it", &reject->data);
	else
		end(exchange, CM_REJECT, "nobody listens on that qualifier, or its backlog is full",
		    NULL);
}

static void take_dreq(struct exchange *exchange)
{
	/* It is of the port's last connection. OFA would take a DREP for this request's reject. */
	if (exchange->state == EXCHANGE_OFFERED || exchange->state == EXCHANGE_REJECTED)
		return;
	/* A requester disconnects only if it is connected: its RTU was lost. */
	if (exchange->state == EXCHANGE_REPLIED)
		establish(exchange, NULL);
	send_bare(exchange, DCM_DREP);
	if (exchange->state == EXCHANGE_REQUESTED)
		end(exchange, CM_REJECT, "the peer withdrew its accept", NULL);
	else
		end(exchange, CM_DISCONNECTED, "the peer has disconnected", NULL);
}

static void answer_stray(struct ucm_node *node, const struct dcm_message *message)
{
	struct exchange model = addressee(node, message);

	if (message->op == DCM_REP || message->op == DCM_DREQ)
		send_bare(&model, message->op == DCM_REP ? DCM_REJECT : DCM_DREP);
}

void ucm_receive(struct ucm_node *node, const uint8_t *wire, size_t size)
{
	struct dcm_message message;
	struct exchange *exchange;

	if (!dcm_decode_datagram(wire, size, &message) || !message.sender.lid)
		return;
	if (message.op == DCM_REQ) {
		take_request(node, &message);
		return;
	}
	exchange = match_answer(node, &message);
	if (!exchange) {
		answer_stray(node, &message);
	} else if (message.op == DCM_REP) {
		take_reply(exchange, &message);
	} else if (message.op == DCM_RTU) {
		take_rtu(exchange);
	} else if (message.op == DCM_REJECT || message.op == DCM_CONSUMER_REJECT) {
		take_reject(exchange, &message);
	} else if (message.op == DCM_DREQ) {
		take_dreq(exchange);
	} else if (message.op == DCM_DREP && exchange->state == EXCHANGE_CLOSING) {
		settle(exchange, EXCHANGE_OVER);
	} else if (message.op == DCM_WAIT && exchange->state == EXCHANGE_REQUESTED) {
		await_consumer(exchange);
	}
}

void ucm_receive_leaving(struct ucm_node *node, const uint8_t *wire, size_t size)
{
	struct dcm_message message;
	struct exchange *exchange;

	if (!dcm_decode_datagram(wire, size, &message) || !message.sender.lid ||
	    (message.op != DCM_DREQ && message.op != DCM_DREP))
		return;
	answer_stray(node, &message);
	exchange = match_answer(node, &message);
	if (exchange && needs_dreq(exchange) && !exchange->goodbye_answered) {
		exchange->goodbye_answered = true;
		node->unanswered_goodbyes--;
	}
}
