/* The link to another host loses packets, is partitioned or goes down. See two-hosts. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "test/stress/far.h"

enum {
	/* Some thousands of packets each way. */
	LOSSY_MESSAGES = 40,
	STORM = 50,
};

struct connection {
	struct side side;
	struct buffer far_buffer;
	struct tally requests, receives;
};

static struct side far;

static void begin_with(DAT_CONN_QUAL qualifier)
{
	const char *path = getenv("FAR_HOST_FILE");
	FILE *file = path ? fopen(path, "re") : NULL;
	struct far_addresses addresses;

	/* What a test that failed may have left. */
	CHECK(run_program("ip link set " LINK " up"));
	open_for_stream(&server);
	lose_packets(&server, 0);
	CHECK(file && fread(&addresses, sizeof(addresses), 1, file) == 1);
	fclose(file);
	far = (struct side){ .address = addresses.by_qualifier[qualifier - FAR_QUALIFIER],
			     .qualifier = qualifier };
}

static void begin(void)
{
	shorten_timeouts();
	begin_with(FAR_QUALIFIER);
}

static struct connection ask_far_host(enum errand errand, DAT_TIMEOUT timeout, int size)
{
	struct connection connection = { .side = stranger_to(&server) };
	uint8_t request[REQUEST_MAX];

	memcpy(request, &errand, sizeof(errand));
	fill(request + sizeof(errand), size - sizeof(errand), size);
	if (errand != FLOOD)
		top_up_receives(&connection.side, &connection.receives);
	CHECK_OK(try_connect(&connection.side, &far, timeout, size, request));
	return connection;
}

static struct connection connect_far(enum errand errand)
{
	struct connection connection = ask_far_host(errand, DAT_TIMEOUT_INFINITE, sizeof(errand));

	memcpy(&connection.far_buffer,
	       expect_connection(&connection.side, DAT_CONNECTION_EVENT_ESTABLISHED).private_data,
	       sizeof(connection.far_buffer));
	return connection;
}

/* The far host checks what it receives, and dies of a fault. */
static void send_messages(struct connection *connection, uint64_t count)
{
	stream_out(&connection->side, &connection->requests, count);
	CHECK_EQ(connection->requests.succeeded, count);
}

static void receive_messages(struct connection *connection, uint64_t count)
{
	stream_in(&connection->side, &connection->receives, count);
	CHECK_EQ(connection->receives.succeeded, count);
}

static void write_and_read_back(const struct connection *connection, unsigned seed)
{
	const struct side *side = &connection->side;

	fill(side->buffer.bytes, STREAM_MESSAGE, seed);
	post_write(side, &connection->far_buffer, 0, STREAM_MESSAGE, seed);
	expect_request(side, seed, STREAM_MESSAGE);
	memset(side->buffer.bytes, 0, STREAM_MESSAGE);
	post_read(side, &connection->far_buffer, 0, STREAM_MESSAGE, seed);
	expect_request(side, seed, STREAM_MESSAGE);
	check_filled(side->buffer.bytes, STREAM_MESSAGE, seed);
}

/* Returns whether it had lost any. */
static bool tell_far_host_to_lose(struct connection *control, uint8_t percent)
{
	const struct side *side = &control->side;
	const uint8_t *answer = side->buffer.bytes + control->receives.completed * STREAM_MESSAGE;

	side->buffer.bytes[STREAM_BUFFER - 1] = percent;
	post_send(side, STREAM_BUFFER - 1, 1, 0);
	CHECK(take_completion(side->recv_evd, &control->receives));
	return *answer;
}

static struct connection begin_losing(uint8_t percent)
{
	struct connection control = connect_far(LOSE_PACKETS);

	tell_far_host_to_lose(&control, percent);
	lose_packets(&server, percent);
	return control;
}

/* Both hosts must have lost some. */
static void end_losing(struct connection *control)
{
	CHECK(packets_were_lost(&server));
	lose_packets(&server, 0);
	CHECK(tell_far_host_to_lose(control, 0));
}

TEST(link, data_is_intact_with_one_percent_loss)
{
	struct connection out, in, rdma, control;

	/* With short timeouts, a guest that is slow to answer would pass for a dead one. */
	begin_with(DEFAULTS_QUALIFIER);
	out = connect_far(RECEIVE_STREAM);
	rdma = connect_far(STAY_IDLE);
	control = begin_losing(1);
	/* Only now: Soft-RoCE adds up a send's losses for as long as it finds no receive. */
	in = connect_far(SEND_STREAM);
	receive_messages(&in, LOSSY_MESSAGES);
	send_messages(&out, LOSSY_MESSAGES);
	for (unsigned i = 0; i < LOSSY_MESSAGES / 4; i++)
		write_and_read_back(&rdma, i);
	end_losing(&control);
}

TEST(link, a_storm_of_connects_survives_ten_percent_loss_on_default_settings)
{
	struct connection control, storm[STORM];

	begin_with(DEFAULTS_QUALIFIER);
	control = begin_losing(10);
	/* On rdmacm the longest private data takes one more exchange. */
	for (int i = 0; i < STORM; i++)
		storm[i] = ask_far_host(GREET, DAT_TIMEOUT_INFINITE, i % 2 ? REQUEST_MAX : 8);
	for (int i = 0; i < STORM; i++) {
		expect_connection(&storm[i].side, DAT_CONNECTION_EVENT_ESTABLISHED);
		CHECK(take_completion(storm[i].side.recv_evd, &storm[i].receives));
	}
	end_losing(&control);
	for (int i = 0; i < STORM; i++) {
		CHECK_EQ(ep_state(storm[i].side.ep), DAT_EP_STATE_CONNECTED);
		expect_empty(storm[i].side.connect_evd);
	}
}

static DAT_EVENT_NUMBER end_by(struct connection *connection, int64_t due)
{
	DAT_EVENT_NUMBER number = await_end(&connection->side, due);

	take_remaining(connection->side.request_evd, &connection->requests);
	take_remaining(connection->side.recv_evd, &connection->receives);
	return number;
}

/* netem cuts only one way, so the far host may give up first and be heard to say so. */
static void expect_broken_by(struct connection *connection, int64_t due, bool far_is_heard)
{
	DAT_EVENT_NUMBER number = end_by(connection, due);

	if (!far_is_heard || number != DAT_CONNECTION_EVENT_DISCONNECTED)
		CHECK_EQ(number, DAT_CONNECTION_EVENT_BROKEN);
}

/* Connections of each kind end in the stated time. */
static void survive(void (*set_cut)(bool cut), bool far_is_heard)
{
	struct connection idle = connect_far(STAY_IDLE), blocked = connect_far(STAY_IDLE);
	struct connection out = connect_far(RECEIVE_STREAM), in = connect_far(SEND_STREAM);
	struct connection attempt;
	DAT_EVENT_NUMBER outcome;
	int64_t due;

	top_up_sends(&blocked.side, &blocked.requests);
	receive_messages(&in, STREAM_DEPTH);
	send_messages(&out, STREAM_DEPTH);
	set_cut(true);
	due = now_us() + silence_limit(&server);
	attempt = ask_far_host(STAY_IDLE, HANDSHAKE_TIMEOUT, sizeof(enum errand));
	outcome = end_by(&attempt, now_us() + HANDSHAKE_TIMEOUT);
	if (outcome != DAT_CONNECTION_EVENT_TIMED_OUT)
		CHECK_EQ(outcome, DAT_CONNECTION_EVENT_UNREACHABLE);
	expect_broken_by(&idle, due, far_is_heard);
	expect_broken_by(&blocked, due, far_is_heard);
	expect_broken_by(&out, due, far_is_heard);
	expect_broken_by(&in, due, far_is_heard);
	set_cut(false);
}

static void check_new_connection(void)
{
	struct connection fresh = connect_far(RECEIVE_STREAM);

	send_messages(&fresh, STREAM_DEPTH);
}

static void set_partitioned(bool cut)
{
	lose_packets(&server, cut ? 100 : 0);
}

TEST(link, partitioned)
{
	begin();
	connect_bystander();
	survive(set_partitioned, !on_tcp(&server));
	check_new_connection();
}

/* By then TCP's next window probe is due long after the timeout. */
TEST(link, partitioned_after_both_sides_have_long_lacked_receives)
{
	struct connection jammed;

	begin();
	jammed = connect_far(FLOOD);
	flood_with_sends(&jammed.side, &jammed.requests);
	expect_no_event_for(&jammed.side, on_tcp(&server) ? 15000000 : 0);
	set_partitioned(true);
	expect_broken_by(&jammed, now_us() + silence_limit(&server), !on_tcp(&server));
	set_partitioned(false);
}

static void set_down(bool down)
{
	CHECK(run_program("ip link set " LINK " %s", down ? "down" : "up"));
	expect_async(&server,
		     down ? DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR : DAT_HA_UP_TO_MULTI_PATH,
		     server.ia, DAT_IA_OTHER_ERROR);
}

TEST(link, down)
{
	begin();
	/* An RDMA port that is down carries nothing, even within its host. */
	if (on_tcp(&server))
		connect_bystander();
	survive(set_down, false);
	/* A send on a dead link leaves the kernel's own management QP in error for good. */
	if (!on_soft_roce(&server))
		check_new_connection();
}
