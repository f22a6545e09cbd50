/* Every message that the node sends is checked for what OFA needs to match it. */
#include "test/dcm/script.h"

#include <stdio.h>

#include "dapl/os/bytes.h"
#include "test/dcm/clock.h"

struct script script;
static struct test_clock test_clock;
static char history[4096];

static void record(const char *word, const uint8_t *data, size_t size)
{
	size_t used = strlen(history);

	snprintf(history + used, sizeof(history) - used, "%s%s%s%.*s", used ? " " : "", word,
		 size ? ":" : "", (int)size, size ? (const char *)data : "");
}

const char *happened(void)
{
	static char copy[sizeof(history)];

	memcpy(copy, history, sizeof(copy));
	history[0] = 0;
	return copy;
}

static void send_message(struct ucm_node *node, uint16_t lid, uint32_t cm_qp, const uint8_t *wire,
			 size_t size)
{
	static const char *const names[] = { "?",      "REQ", "REP",  "CONSUMER_REJECT",
					     "REJECT", "RTU", "DREQ", "DREP" };
	uint16_t op = get16(wire + 2);

	CHECK(node == &script.node && get16(wire) == 9);
	CHECK(size == 148U + get16(wire + 16) && size <= 216);
	CHECK(get32(wire + 8) == OUR_CM_QP && get32(wire + 12) == cm_qp);
	CHECK(get16(wire + 38) == OUR_LID && get16(wire + 66) == lid);
	CHECK(op < COUNT_OF(names) || op == DCM_WAIT);
	memcpy(script.wire, wire, size);
	script.size = size;
	record(op == DCM_WAIT ? "WAIT" : names[op], wire + 148, size - 148);
}

static void arm_timer(struct ucm_node *node, struct timer *timer, uint64_t delay)
{
	(void)node;
	clock_arm(&test_clock, timer, delay);
}

static void *requested(struct exchange *exchange, const struct dcm_message *request)
{
	if (script.refuses)
		return NULL;
	record("requested", request->data.bytes, request->data.size);
	script.offered = exchange;
	return &script;
}

static bool replied(struct exchange *exchange, const struct dcm_message *reply)
{
	CHECK(exchange->owner && reply->op == DCM_REP);
	record("replied", NULL, 0);
	return !script.has_no_path;
}

static void established(struct exchange *exchange, const struct private_data *data)
{
	CHECK(exchange->owner && exchange->active == (data != NULL));
	record("established", data ? data->bytes : NULL, data ? data->size : 0);
}

static void ended(struct exchange *exchange, enum cm_status status, const char *why,
		  const struct private_data *data)
{
	static const char *const names[] = { [CM_CONSUMER_REJECT] = "peer_rejected",
					     [CM_REJECT] = "rejected",
					     [CM_UNREACHABLE] = "unreachable",
					     [CM_DISCONNECTED] = "disconnected",
					     [CM_FAILURE] = "failed" };

	CHECK(exchange->owner && why);
	record(names[status], data ? data->bytes : NULL, data ? data->size : 0);
}

struct peer start_script(void)
{
	static const struct ucm_calls calls = { send_message, arm_timer,   requested,
						replied,      established, ended };

	script.node = (struct ucm_node){ .calls = &calls, .lid = OUR_LID, .cm_qp = OUR_CM_QP };
	ucm_node_init(&script.node, 0x12345678);
	heap_account = &script.heap;
	return (struct peer){ .version = 9,
			      .lid = 0x0a0b,
			      .port = 77,
			      .our_port = OUR_SERVICE,
			      .cm_qp = 0x0c0d0e,
			      .qp = 0x0f1011,
			      .id = 7 };
}

void finish_script(void)
{
	pass_ms(3600000);
	EXPECT("");
	CHECK_EQ(script.heap.in_use, 0);
}

void peer_sends(const struct peer *peer, enum dcm_op op)
{
	size_t size = peer->data && op <= DCM_CONSUMER_REJECT ? strlen(peer->data) : 0;
	uint8_t wire[268] = { 0 };

	put16(wire, peer->version);
	put16(wire + 2, op);
	put16(wire + 4, peer->port);
	put16(wire + 6, peer->our_port);
	put32(wire + 8, peer->cm_qp);
	put32(wire + 12, OUR_CM_QP);
	/* Stale, as OFA leaves it. */
	put16(wire + 16, size ? size : 40);
	put32(wire + 20, peer->id);
	put32(wire + 24, op == DCM_REQ ? 0 : peer->our_id);
	wire[31] = peer->count;
	put16(wire + 38, peer->lid);
	put32(wire + 40, peer->qp);
	wire[63] = peer->datagram ? 4 : 2;
	put16(wire + 66, OUR_LID);
	wire[91] = 4;
	if (peer->redapl)
		memcpy(wire + 92, (uint8_t[]){ 'r', 'd', 'p', 'l', op }, 5);
	if (size)
		memcpy(wire + 148, peer->data, size);
	size += peer->version < 8 ? 150 : 148;
	(script.leaving ? ucm_receive_leaving : ucm_receive)(&script.node, wire, size);
}

static struct dcm_message our_message(const struct peer *peer, enum dcm_op op)
{
	return (struct dcm_message){ .op = op,
				     .sender = { .qp_number = OUR_QP, .datagram = peer->datagram },
				     .qualifier = PEER_SERVICE };
}

struct exchange *we_connect(struct peer *peer)
{
	struct dcm_message request = our_message(peer, DCM_REQ);
	struct exchange *exchange =
		exchange_connect(&script.node, &script, peer->lid, peer->cm_qp, &request);

	peer->port = PEER_SERVICE;
	peer->our_port = get16(script.wire + 4);
	peer->our_id = get32(script.wire + 20);
	return exchange;
}

void we_accept(struct peer *peer, struct exchange *exchange)
{
	struct dcm_message reply = our_message(peer, DCM_REP);

	exchange_accept(exchange, &script, &reply);
	peer->our_id = get32(script.wire + 20);
}

struct exchange *get_offered(struct peer *peer)
{
	peer_sends(peer, DCM_REQ);
	EXPECT("requested");
	return script.offered;
}

struct exchange *get_replied(struct peer *peer)
{
	we_accept(peer, get_offered(peer));
	EXPECT("REP");
	return script.offered;
}

struct exchange *get_connected(struct peer *peer, bool active)
{
	struct exchange *exchange = active ? we_connect(peer) : get_replied(peer);

	peer_sends(peer, active ? DCM_REP : DCM_RTU);
	EXPECT(active ? "REQ replied RTU established" : "established");
	return exchange;
}

void pass_ms(uint64_t duration)
{
	clock_run_to(&test_clock, test_clock.now + duration * MILLISECOND);
}

uint64_t ms_until_next(void)
{
	uint64_t start = test_clock.now;

	while (!history[0]) {
		CHECK(test_clock.timers.first);
		clock_run_to(&test_clock, test_clock.timers.first->deadline);
	}
	return (test_clock.now - start) / MILLISECOND;
}
