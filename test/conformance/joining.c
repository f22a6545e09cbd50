/*
 * Objects that come to share a data path, or cease to, while they carry traffic or have a waiter.
 * A library that locks or polls them apart must lose no event and no wake-up in the change.
 */
#include <semaphore.h>
#include <signal.h>

#include "test/conformance/conformance.h"

#define ROUNDS	     8
#define MESSAGE_SIZE 100
#define LONG_SEND    (16 * MIB) /* more than two sockets hold */

/* A connection with EVDs of its own, a thread that sends on it, and one that waits to receive. */
struct flow {
	struct side from, to;
	struct thread sender, receiver;
	sem_t credit;
	atomic_uint received;
	atomic_bool ending;
};

/* A message that is one byte longer is the last. */
static void send_messages(void *argument)
{
	struct flow *flow = argument;

	for (unsigned n = 0, last = false; !last; n++) {
		CHECK_EQ(sem_wait(&flow->credit), 0);
		last = flow->ending;
		fill(flow->from.buffer.bytes, MESSAGE_SIZE, n);
		post_send(&flow->from, 0, MESSAGE_SIZE + last, n);
		expect_request(&flow->from, n, MESSAGE_SIZE + last);
	}
}

static void receive_messages(void *argument)
{
	struct flow *flow = argument;
	DAT_DTO_COMPLETION_EVENT_DATA dto;

	do {
		post_recv(&flow->to, 0, MESSAGE_SIZE + 1, flow->received);
		CHECK_EQ(sem_post(&flow->credit), 0);
		dto = expect_status(flow->to.recv_evd, flow->received, DAT_DTO_SUCCESS);
		check_filled(flow->to.buffer.bytes, MESSAGE_SIZE, flow->received++);
	} while (dto.transfered_length == MESSAGE_SIZE);
}

static void await_messages(struct flow *flow)
{
	unsigned before = flow->received;

	AWAIT(flow->received > before + 4);
}

static void start_sender(struct flow *flow)
{
	start_thread(&flow->sender, send_messages, flow);
	await_messages(flow);
}

/* Returns with the receiver asleep, and no sender yet. */
static void open_flow(struct flow *flow)
{
	*flow = (struct flow){ .from = stranger_to(&client), .to = stranger_to(&server) };
	CHECK_EQ(sem_init(&flow->credit, 0, 0), 0);
	connect_sides(&flow->from, &flow->to);
	start_thread(&flow->receiver, receive_messages, flow);
	await_asleep(&flow->receiver);
}

static void end_flow(struct flow *flow)
{
	await_messages(flow);
	flow->ending = true;
	join_thread(&flow->sender);
	join_thread(&flow->receiver);
	expect_empty(flow->to.recv_evd);
	expect_empty(flow->from.request_evd);
}

/* Gives the joint of two of the server's EVDs, or checks that it works once they are quiet. */
struct joint {
	DAT_HANDLE (*make)(const struct side *one, const struct side *other);
	void (*check)(DAT_HANDLE joint, const struct flow *one, const struct flow *other);
};

/* The rounds take in turn each choice of which flows are busy and which asleep. */
static void join_flows(struct joint joint)
{
	open_pair();
	for (int round = 0; round < ROUNDS; round++) {
		struct flow flows[2];
		DAT_HANDLE made;

		for (int i = 0; i < 2; i++)
			open_flow(&flows[i]);
		for (int i = 0; i < 2; i++)
			if (round >> i & 1)
				start_sender(&flows[i]);
		made = joint.make(&flows[0].to, &flows[1].to);
		for (int i = 0; i < 2; i++)
			if (!(round >> i & 1))
				start_sender(&flows[i]);
		for (int i = 0; i < 2; i++)
			end_flow(&flows[i]);
		joint.check(made, &flows[0], &flows[1]);
	}
}

static struct side straddling(const struct side *one, const struct side *other)
{
	struct side both = *one;

	both.request_evd = other->recv_evd;
	return both;
}

static DAT_HANDLE create_ep_over(const struct side *one, const struct side *other)
{
	struct side both = straddling(one, other);

	return new_ep(&both, NULL);
}

static DAT_HANDLE move_ep_over(const struct side *one, const struct side *other)
{
	struct side both = straddling(one, other);

	adopt_ep(&both, new_ep(&server, NULL));
	return both.ep;
}

static void check_ep(DAT_HANDLE ep, const struct flow *one, const struct flow *other)
{
	struct side active = sibling(&client), both = straddling(&one->to, &other->to);

	both.ep = ep;
	connect_sides(&active, &both);
	check_connected(&active, &both);
}

TEST(joining, by_a_new_endpoint_loses_nothing)
{
	join_flows((struct joint){ create_ep_over, check_ep });
}

TEST(joining, by_a_modified_endpoint_loses_nothing)
{
	join_flows((struct joint){ move_ep_over, check_ep });
}

static DAT_HANDLE attach_cno(const struct side *one, const struct side *other)
{
	DAT_CNO_HANDLE cno = new_cno(&server);

	CHECK_OK(dat_evd_modify_cno(one->recv_evd, cno));
	CHECK_OK(dat_evd_modify_cno(other->recv_evd, cno));
	return cno;
}

static void check_wakes_cno(struct waiter *waiter, const struct flow *flow)
{
	post_recv(&flow->to, 0, MESSAGE_SIZE, 1);
	post_send(&flow->from, 0, MESSAGE_SIZE, 2);
	CHECK_OK(join_waiter(waiter));
	CHECK_EQ(waiter->ready, flow->to.recv_evd);
	expect_receive(&flow->to, 1, MESSAGE_SIZE);
	expect_request(&flow->from, 2, MESSAGE_SIZE);
}

static void check_cno(DAT_HANDLE cno, const struct flow *one, const struct flow *other)
{
	struct waiter waiter;
	DAT_EVD_HANDLE evd;

	for (int i = 0; i < 2; i++) {
		AWAIT(DAT_GET_TYPE(dat_cno_wait(cno, 0, &evd)) == DAT_QUEUE_EMPTY);
		start_cno_waiter(&waiter, cno);
		check_wakes_cno(&waiter, i ? one : other);
	}
}

TEST(joining, by_a_cno_loses_nothing)
{
	join_flows((struct joint){ attach_cno, check_cno });
}

TEST(joining, a_cno_with_a_waiter_hears_a_connected_evd)
{
	struct waiter waiter;
	DAT_CNO_HANDLE cno;

	open_connected();
	cno = new_cno(&server);
	CHECK_OK(dat_evd_modify_cno(new_evd(&server, 8, DAT_EVD_DTO_FLAG), cno));
	start_cno_waiter(&waiter, cno);
	CHECK_OK(dat_evd_modify_cno(server.recv_evd, cno));
	check_wakes_cno(&waiter, &(struct flow){ .from = client, .to = server });
}

static void check_woken_by(struct waiter *waiter, const struct side *side, size_t length)
{
	const DAT_DTO_COMPLETION_EVENT_DATA *dto =
		&waiter->event.event_data.dto_completion_event_data;

	CHECK_OK(join_waiter(waiter));
	CHECK_EQ(dto->ep_handle, side->ep);
	CHECK_EQ(dto->status, DAT_DTO_SUCCESS);
	CHECK_EQ(dto->transfered_length, length);
}

static void check_message_wakes(struct waiter *waiter, const struct side *from,
				const struct side *to)
{
	post_recv(to, 0, MESSAGE_SIZE, 1);
	expect_still_waiting(waiter);
	post_send(from, 0, MESSAGE_SIZE, 2);
	check_woken_by(waiter, to, MESSAGE_SIZE);
	expect_request(from, 2, MESSAGE_SIZE);
}

static void connect_siblings(struct side *active, struct side *passive)
{
	*active = sibling(&client);
	*passive = sibling(&server);
	connect_sides(active, passive);
}

TEST(joining, a_waiter_hears_a_second_connection)
{
	struct side active, passive;
	struct waiter waiter;

	open_connected();
	start_waiter(&waiter, server.recv_evd, 1);
	connect_siblings(&active, &passive);
	check_message_wakes(&waiter, &active, &passive);
}

TEST(joining, a_waiter_still_hears_the_first_connection)
{
	struct side active, passive;
	struct waiter waiter;

	open_connected();
	start_waiter(&waiter, server.recv_evd, 1);
	connect_siblings(&active, &passive);
	check_message_wakes(&waiter, &client, &server);
}

TEST(joining, a_waiter_outlasts_its_only_connection)
{
	struct waiter waiter;

	open_connected();
	for (int ending = 0; ending < 3; ending++) {
		start_waiter(&waiter, server.recv_evd, 1);
		if (ending == 0)
			disconnect_sides(&client, &server, DAT_CLOSE_GRACEFUL_FLAG);
		else if (ending == 1)
			disconnect_sides(&server, &client, DAT_CLOSE_ABRUPT_FLAG);
		replace_ep(&server, NULL);
		/* A waiter that kept the socket open would hide the end from the peer. */
		if (ending == 2)
			expect_connection_end(&client);
		replace_ep(&client, NULL);
		await_asleep(&waiter.thread);
		connect_sides(&client, &server);
		check_message_wakes(&waiter, &client, &server);
	}
}

TEST(joining, a_waiter_hears_the_connection_that_is_left)
{
	struct side active, passive;
	struct waiter waiter;

	open_connected();
	connect_siblings(&active, &passive);
	start_waiter(&waiter, server.recv_evd, 1);
	CHECK_OK(dat_ep_free(server.ep));
	expect_connection_end(&client);
	check_message_wakes(&waiter, &active, &passive);
}

static void answer_a_long_send(struct process parent)
{
	open_side(&server);
	replace_buffer(&server, LONG_SEND, DAT_MEM_PRIV_ALL_FLAG);
	post_recv(&server, 0, LONG_SEND, 1);
	serve_process(parent);
	expect_receive(&server, 1, LONG_SEND);
	check_filled(server.buffer.bytes, LONG_SEND, 1);
	post_send(&server, 0, MESSAGE_SIZE, 2);
	expect_request(&server, 2, MESSAGE_SIZE);
	meet(parent);
}

/* The waiter fell asleep with nothing to send, and the sender makes no call after its post. */
static void send_long_under_a_waiter(bool waits_for_answer)
{
	struct process child = start_process(answer_a_long_send);
	struct waiter waiter;

	open_side(&client);
	replace_buffer(&client, LONG_SEND + MESSAGE_SIZE, DAT_MEM_PRIV_ALL_FLAG);
	fill(client.buffer.bytes, LONG_SEND, 1);
	post_recv(&client, LONG_SEND, MESSAGE_SIZE, 1);
	connect_to_process(child);
	start_waiter(&waiter, waits_for_answer ? client.recv_evd : client.request_evd, 1);
	freeze_process(child);
	post_send(&client, 0, LONG_SEND, 2);
	stay_quiet();
	CHECK_EQ(kill(child.pid, SIGCONT), 0);
	check_woken_by(&waiter, &client, waits_for_answer ? MESSAGE_SIZE : LONG_SEND);
	if (waits_for_answer)
		expect_request(&client, 2, LONG_SEND);
	else
		expect_receive(&client, 1, MESSAGE_SIZE);
	meet(child);
	join_process(child);
}

TEST(joining, a_waiter_gets_the_completion_of_a_send_that_filled_the_socket)
{
	send_long_under_a_waiter(false);
}

TEST(joining, a_waiter_gets_the_answer_to_a_send_that_filled_the_socket)
{
	send_long_under_a_waiter(true);
}

static void connect_and_wait(struct side active, struct side passive)
{
	struct waiter waiter;

	passive.psp = server.psp;
	passive.cr_evd = server.cr_evd;
	connect_sides(&active, &passive);
	start_waiter(&waiter, passive.recv_evd, 1);
	check_message_wakes(&waiter, &active, &passive);
}

TEST(joining, evds_for_each_connection_cost_tcp_no_descriptor)
{
	int before;

	open_pair();
	if (!on_tcp(&client))
		exclude("only the tcp provider promises it");
	start_listening(&server);
	/* The first pays for what all of them share. */
	connect_and_wait(client, server);
	before = count_descriptors();
	for (int i = 0; i < ROUNDS; i++)
		connect_and_wait(stranger_to(&client), stranger_to(&server));
	CHECK_EQ(count_descriptors() - before, 2 * ROUNDS);
}
