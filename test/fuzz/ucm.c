/*
 * Fuzzes ucm's handshake. The input is a list of steps for two nodes: their owners' calls, time,
 * and what becomes of the messages between them. Some messages are damaged, or are the input's own
 * bytes.
 */
#include "providers/verbs/ucm/exchange.h"
#include "test/dcm/clock.h"
#include "test/dcm/heap.h"
#include "test/fuzz/target.h"

enum {
	NODES = 2,
	OWNERS = 16,
	MESSAGES = 16,
	STEPS_MAX = 300,
	CM_QP = 0x48,
	AT_MARK = 92,
};

enum step {
	CONNECT,
	ACCEPT,
	REJECT,
	CLOSE,
	DELIVER,
	DELIVER_AS_OFA,
	DAMAGE,
	INVENT,
	PASS_TIME,
	FAIL_ALLOCATION,
	LEAVE,
	STEP_KINDS
};

enum stage {
	FREE,
	DIALLING,
	REPLIED,
	OFFERED,
	ACCEPTED,
	CONNECTED,
	ENDED,
};

struct owner {
	struct exchange *exchange;
	enum stage stage;
};

struct message {
	uint16_t lid;
	size_t size;
	uint8_t wire[DCM_RECEIVED_MAX + 1];
};

static struct {
	struct ucm_node nodes[NODES];
	struct owner owners[OWNERS];
	struct message messages[MESSAGES]; /* the last that were sent */
	unsigned sent;
	bool leaving[NODES];
	struct test_clock clock;
	struct heap_account heap;
} world;

static struct owner *new_owner(enum stage stage)
{
	for (struct owner *owner = world.owners; owner < world.owners + OWNERS; owner++) {
		if (owner->stage == FREE) {
			owner->stage = stage;
			return owner;
		}
	}
	return NULL;
}

static struct owner *owner_of(const struct exchange *exchange)
{
	struct owner *owner = exchange->owner;

	REQUIRE(owner && owner->stage != FREE && owner->exchange == exchange);
	return owner;
}

static void send_message(struct ucm_node *node, uint16_t lid, uint32_t cm_qp, const uint8_t *wire,
			 size_t size)
{
	struct message *message = &world.messages[world.sent++ % MESSAGES];
	struct dcm_message decoded;

	REQUIRE(lid && size <= DCM_HEADER_SIZE + DCM_DATA_MAX);
	REQUIRE(dcm_decode_datagram(wire, size, &decoded) && decoded.from_redapl);
	REQUIRE(decoded.sender.lid == node->lid && decoded.from.cm_qp == node->cm_qp);
	REQUIRE(decoded.receiver.lid == lid && decoded.to.cm_qp == cm_qp);
	REQUIRE(decoded.op != DCM_DREQ || !decoded.sender.datagram);
	*message = (struct message){ .lid = lid, .size = size };
	memcpy(message->wire, wire, size);
}

static void arm_timer(struct ucm_node *node, struct timer *timer, uint64_t delay)
{
	(void)node;
	REQUIRE(delay == NEVER || (delay && delay <= 410 * SECOND));
	clock_arm(&world.clock, timer, delay);
}

/* Port 0 has no listener. */
static void *requested(struct exchange *exchange, const struct dcm_message *request)
{
	struct owner *owner = request->to.port ? new_owner(OFFERED) : NULL;

	REQUIRE(!exchange->owner && request->op == DCM_REQ);
	REQUIRE(request->data.size <= DCM_OLD_DATA_MAX);
	if (owner)
		owner->exchange = exchange;
	return owner;
}

/* MTU 1 has no path. */
static bool replied(struct exchange *exchange, const struct dcm_message *reply)
{
	struct owner *owner = owner_of(exchange);

	REQUIRE(owner->stage == DIALLING && reply->op == DCM_REP);
	if (reply->mtu == 1)
		return false;
	owner->stage = REPLIED;
	return true;
}

static void established(struct exchange *exchange, const struct private_data *data)
{
	struct owner *owner = owner_of(exchange);

	REQUIRE(owner->stage == (data ? REPLIED : ACCEPTED));
	owner->stage = CONNECTED;
}

static void ended(struct exchange *exchange, enum cm_status status, const char *why,
		  const struct private_data *data)
{
	struct owner *owner = owner_of(exchange);

	REQUIRE(why && (data != NULL) == (status == CM_CONSUMER_REJECT));
	if (owner->stage == DIALLING)
		REQUIRE(status != CM_DISCONNECTED);
	else if (owner->stage == CONNECTED)
		REQUIRE(status == CM_DISCONNECTED);
	else
		REQUIRE(owner->stage == ACCEPTED && !data);
	owner->stage = ENDED;
}

static struct dcm_message take_message(struct input *input, enum dcm_op op)
{
	uint8_t flags = take_byte(input);

	return (struct dcm_message){ .op = op,
				     .sender = { .qp_number = flags & 1, .datagram = flags & 2 },
				     .mtu = flags >> 2 & 3,
				     .qualifier = flags >> 4,
				     .data.size = take_byte(input) % (DCM_DATA_MAX + 1) };
}

static void connect_to(struct ucm_node *node, uint16_t lid, struct dcm_message request)
{
	struct owner *owner = new_owner(DIALLING);

	if (owner && !(owner->exchange = exchange_connect(node, owner, lid, CM_QP, &request)))
		owner->stage = FREE;
}

static void let_go(struct owner *owner, const struct private_data *reject_data)
{
	enum stage stage = owner->stage;

	owner->stage = FREE;
	if (stage == OFFERED)
		exchange_reject(owner->exchange, reject_data);
	else if (stage != FREE)
		exchange_close(owner->exchange);
}

/* At the end of a buffer, so that AddressSanitizer sees a read past it. */
static void deliver(const struct message *message)
{
	uint8_t buffer[sizeof(message->wire)], *wire = buffer + sizeof(buffer) - message->size;
	unsigned before = world.sent, to = (message->lid + 1U) % NODES;

	memcpy(wire, message->wire, message->size);
	(world.leaving[to] ? ucm_receive_leaving : ucm_receive)(&world.nodes[to], wire,
								message->size);
	REQUIRE(world.sent - before <= 2);
	REQUIRE(world.nodes[to].unanswered_goodbyes <= STEPS_MAX);
}

static void leave(unsigned which)
{
	unsigned before = world.sent;

	ucm_node_leave(&world.nodes[which]);
	REQUIRE(world.nodes[which].unanswered_goodbyes <= world.sent - before);
	world.leaving[which] = true;
}

static void take_step(struct input *input)
{
	enum step step = take_byte(input) % STEP_KINDS;
	uint8_t which = take_byte(input);
	struct owner *owner = &world.owners[which % OWNERS];
	struct message message = world.messages[(world.sent - 1 - which) % MESSAGES];
	struct dcm_message answer;

	/* A node that leaves holds the lock, and so only receives. */
	if (step <= CLOSE || step == PASS_TIME)
		memset(world.leaving, 0, sizeof(world.leaving));
	switch (step) {
	case CONNECT:
		connect_to(&world.nodes[which % NODES], 1 + which / NODES % NODES,
			   take_message(input, DCM_REQ));
		break;
	case ACCEPT:
		answer = take_message(input, DCM_REP);
		if (owner->stage == OFFERED) {
			owner->stage = ACCEPTED;
			exchange_accept(owner->exchange, owner, &answer);
		}
		break;
	case REJECT:
		answer = take_message(input, DCM_CONSUMER_REJECT);
		let_go(owner, &answer.data);
		break;
	case CLOSE:
		let_go(owner, NULL);
		break;
	case DELIVER_AS_OFA:
		message.wire[1] = 6 + which / MESSAGES % 4;
		message.wire[AT_MARK] = 0;
		deliver(&message);
		break;
	case DAMAGE:
		which = take_byte(input);
		message.wire[which] ^= take_byte(input);
		world.messages[world.sent++ % MESSAGES] = message;
		/* fall through */
	case DELIVER:
		deliver(&message);
		break;
	case INVENT:
		message = (struct message){ .lid = which,
					    .size = sizeof(message.wire) - take_byte(input) };
		take(input, message.wire, message.size);
		deliver(&message);
		break;
	case PASS_TIME:
		clock_run_to(&world.clock, world.clock.now + (100 * MILLISECOND << which % 13));
		break;
	case FAIL_ALLOCATION:
		world.heap.fails_in = which % 4;
		break;
	default:
		leave(which % NODES);
	}
}

/* Left alone, every attempt comes to an end, and what nobody owns is freed. */
static void wind_down(bool by_clearing)
{
	if (!by_clearing)
		clock_run_to(&world.clock, world.clock.now + 1000 * SECOND);
	for (struct owner *owner = world.owners; owner < world.owners + OWNERS; owner++) {
		REQUIRE(by_clearing || (owner->stage != DIALLING && owner->stage != ACCEPTED));
		REQUIRE(owner->stage != REPLIED);
		let_go(owner, NULL);
	}
	for (int i = 0; i < NODES && by_clearing; i++)
		ucm_node_clear(&world.nodes[i]);
	clock_run_to(&world.clock, world.clock.now + 1000 * SECOND);
	REQUIRE(!world.clock.timers.first && !world.heap.in_use);
}

/* Or most of the time would go on repeats to silent peers. */
__attribute__((constructor)) static void shorten_patience(void)
{
	setenv("DAPL_UCM_RETRY", "4", 1);
	setenv("DAPL_UCM_DREP_TIME", "4000", 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static const struct ucm_calls calls = { send_message, arm_timer,   requested,
						replied,      established, ended };
	struct input input = { bytes, size };
	uint8_t flags = take_byte(&input);

	memset(&world, 0, sizeof(world));
	for (int i = 0; i < NODES; i++) {
		world.nodes[i] = (struct ucm_node){ .calls = &calls, .lid = i + 1, .cm_qp = CM_QP };
		/* Alike, and so low that ports meet qualifiers; or about to wrap. */
		ucm_node_init(&world.nodes[i], flags & 2 ? UINT32_MAX - 1 : 0);
	}
	heap_account = &world.heap;
	for (int steps = 0; input.size && steps < STEPS_MAX; steps++)
		take_step(&input);
	wind_down(flags & 1);
	heap_account = NULL;
	return 0;
}
