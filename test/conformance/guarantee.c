/* What programs written for InfiniBand take for granted, on every fabric. */
#include <sched.h>
#include <signal.h>
#include <string.h>

#include "test/conformance/conformance.h"

/* Watching memory that the adapter writes is a race, and an intended one. */
#define RACY __attribute__((no_sanitize("thread")))

/* Spins until the word is not zero, calling nothing but the scheduler, and returns it. */
RACY static uint32_t spin_on(const volatile uint32_t *word)
{
	int64_t began = now_us();
	uint32_t value;

	for (unsigned spins = 1; !(value = *word); spins++) {
		if (spins % 4096)
			continue;
		if (now_us() - began > DEADLINE_US)
			fail("nothing arrived in %u s", deadline_seconds);
		sched_yield();
	}
	atomic_signal_fence(memory_order_acquire);
	return value;
}

/* Checks a message as soon as its last word shows, from that end, and clears it for reuse. */
RACY static void consume(volatile uint32_t *words, size_t count, uint32_t value)
{
	uint32_t word = spin_on(&words[count - 1]);

	for (size_t i = count; i--; word = i ? words[i - 1] : 0) {
		if (word != value)
			fail("word %zu of %zu: got %#x, wanted %#x", i, count, word, value);
		words[i] = 0;
	}
}

/* Waits for a mark that is one byte wide, so that it cannot be seen in part. */
static void await_mark(size_t offset, uint8_t mark)
{
	CHECK_EQ(spin_on((uint32_t *)(server.buffer.bytes + offset)), mark);
}

static void fill_words(void *memory, size_t count, uint32_t value)
{
	for (size_t i = 0; i < count; i++)
		((uint32_t *)memory)[i] = value;
}

static void tail_comes_last_and_once(bool send)
{
	static const size_t counts[] = { 1, 3, 17, 1000, 4097, 16384 };

	open_connected();
	if (on_soft_roce(&client) || on_fabric("iWARP"))
		exclude("the kernel's software devices copy a packet's bytes in any order");
	for (unsigned round = 0; round < 120; round++) {
		size_t count = counts[round % COUNT_OF(counts)];
		uint32_t value = 0x01010101 * (round + 1);

		fill_words(client.buffer.bytes, count, value);
		if (send) {
			post_recv(&server, 0, 4 * count, round);
			post_send(&client, 0, 4 * count, round);
		} else {
			post_write(&client, &server.buffer, 0, 4 * count, round);
		}
		consume((uint32_t *)server.buffer.bytes, count, value);
		expect_request(&client, round, 4 * count);
		if (send)
			expect_receive(&server, round, 4 * count);
		check_zero(server.buffer.bytes, 4 * count);
	}
}

TEST(guarantee, write_s_tail_comes_last_and_once_with_no_call)
{
	tail_comes_last_and_once(false);
}

TEST(guarantee, send_s_tail_comes_last_and_once_with_no_call)
{
	tail_comes_last_and_once(true);
}

TEST(guarantee, progress_resumes_after_a_consumer_stops_polling)
{
	DAT_EVENT event;

	open_connected();
	for (uint8_t round = 1; round <= 6; round++) {
		for (int i = 0; i < 2000; i++)
			CHECK_RETURN(dat_evd_dequeue(server.recv_evd, &event), DAT_QUEUE_EMPTY);
		fill_words(client.buffer.bytes + 4 * round, 1, round);
		if (round % 2) {
			post_write(&client, &server.buffer, 4 * round, 4, round);
		} else {
			post_recv(&server, 4 * round, 4, round);
			post_send(&client, 4 * round, 4, round);
		}
		await_mark(4 * round, round);
		expect_request(&client, round, 4);
		if (round % 2 == 0)
			expect_receive(&server, round, 4);
	}
}

TEST(guarantee, wait_straight_after_long_polling_sees_the_next_message)
{
	DAT_EVENT event;

	open_connected();
	for (int round = 0; round < 6; round++) {
		post_recv(&server, 0, 8, round);
		for (int i = 0; i < 4000; i++)
			CHECK_RETURN(dat_evd_dequeue(client.request_evd, &event), DAT_QUEUE_EMPTY);
		post_send(&client, 0, 8, round);
		expect_request(&client, round, 8);
		expect_receive(&server, round, 8);
	}
}

TEST(guarantee, burst_larger_than_a_socket_s_buffer_goes_with_no_call)
{
	const size_t part = 512 * KIB;

	open_connected();
	replace_buffer(&client, 12 * part, DAT_MEM_PRIV_ALL_FLAG);
	replace_buffer(&server, 12 * part, DAT_MEM_PRIV_ALL_FLAG);
	fill_words(client.buffer.bytes, 12 * part / 4, 7);
	for (int n = 0; n < 12; n++)
		CHECK_OK(try_write(&client, &server.buffer, n * part, part, n,
				   DAT_COMPLETION_SUPPRESS_FLAG));
	await_mark(12 * part - 4, 7);
}

TEST(guarantee, idle_process_serves_writes_reads_and_atomics)
{
	struct process child = start_process(idle_server);
	struct side peer;

	open_side(&client);
	peer = connect_to_process(child);
	fill(client.buffer.bytes, 50000, 1);
	post_write(&client, &peer.buffer, 0, 50000, 1);
	expect_request(&client, 1, 50000);
	memset(client.buffer.bytes, 0, 50000);
	post_read(&client, &peer.buffer, 0, 50000, 2);
	expect_request(&client, 2, 50000);
	check_filled(client.buffer.bytes, 50000, 1);
	if (has_feature(DAT_IB_ATTR_FETCH_AND_ADD)) {
		CHECK_OK(dat_ib_post_fetch_and_add(client.ep, 1, LOCAL(client.buffer, 50000, 8),
						   COOKIE(3), REMOTE(peer.buffer, 0, 8), 0));
		expect_extension(client.request_evd, DAT_IB_DTO_EVENT, DAT_IB_FETCH_AND_ADD, NULL);
		check_filled(client.buffer.bytes + 50000, 8, 1);
	}
	kill_process(child);
}

TEST(guarantee, completed_write_is_already_placed)
{
	open_connected();
	need_acknowledged_requests();
	for (unsigned round = 0; round < 100; round++) {
		size_t size = round % 2 ? 60000 : 8;

		fill(client.buffer.bytes, size, round);
		post_write(&client, &server.buffer, 0, size, round);
		expect_request(&client, round, size);
		CHECK_BYTES(server.buffer.bytes + size - 8, client.buffer.bytes + size - 8, 8);
		CHECK_BYTES(server.buffer.bytes, client.buffer.bytes, size);
	}
}

TEST(guarantee, write_to_a_frozen_software_peer_does_not_complete)
{
	struct process child = start_process(idle_server);
	struct side peer;

	open_side(&client);
	peer = connect_to_process(child);
	freeze_process(child);
	if (!on_tcp(&client))
		exclude("a device places writes for a frozen process");
	post_write(&client, &peer.buffer, 0, 8, 1);
	expect_quiet(client.request_evd);
	CHECK_EQ(kill(child.pid, SIGCONT), 0);
	expect_request(&client, 1, 8);
	kill_process(child);
}

TEST(guarantee, order_holds_across_kinds_of_request)
{
	open_connected();
	for (unsigned round = 0; round < 20; round++) {
		fill(client.buffer.bytes, 60000, round);
		post_recv(&server, 61000, 8, round);
		post_write(&client, &server.buffer, 0, 60000, 1);
		post_read(&client, &server.buffer, 62000, 100, 2);
		CHECK_OK(dat_ep_post_send(client.ep, 0, NULL, COOKIE(3), 0));
		CHECK_OK(try_write(&client, &server.buffer, 63000, 8, 4,
				   DAT_COMPLETION_BARRIER_FENCE_FLAG));
		expect_receive(&server, round, 0);
		check_filled(server.buffer.bytes, 60000, round);
		expect_request(&client, 1, 60000);
		expect_request(&client, 2, 100);
		expect_request(&client, 3, 0);
		expect_request(&client, 4, 8);
	}
}

TEST(guarantee, send_waits_for_a_receive_and_holds_back_later_requests)
{
	open_connected();
	need_waiting_sends();
	fill(client.buffer.bytes, 60000, 1);
	post_send(&client, 0, 50000, 1);
	post_write(&client, &server.buffer, 50000, 10000, 2);
	expect_quiet(client.request_evd);
	check_zero(server.buffer.bytes, 60000);
	post_recv(&server, 0, 50000, 3);
	expect_receive(&server, 3, 50000);
	expect_request(&client, 1, 50000);
	expect_request(&client, 2, 10000);
	check_filled(server.buffer.bytes, 60000, 1);
}

TEST(guarantee, waiting_send_does_not_block_the_other_direction)
{
	open_connected();
	need_waiting_sends();
	post_send(&client, 60000, 100, 1);
	expect_quiet(client.request_evd);
	transfer(&server, &client, 30000);
	post_read(&server, &client.buffer, 0, 30000, 2);
	expect_request(&server, 2, 30000);
	post_recv(&server, 0, 100, 3);
	expect_receive(&server, 3, 100);
	expect_request(&client, 1, 100);
}

TEST(guarantee, both_sides_may_send_before_either_receives)
{
	open_connected();
	need_waiting_sends();
	for (int n = 0; n < 8; n++) {
		post_send(&server, 0, 1000, n);
		post_send(&client, 0, 1000, n);
	}
	for (int i = 0; i < 2; i++) {
		const struct side *receiver = i ? &client : &server,
				  *sender = i ? &server : &client;

		for (int n = 0; n < 8; n++) {
			post_recv(receiver, 2000, 1000, n);
			expect_receive(receiver, n, 1000);
			expect_request(sender, n, 1000);
		}
	}
}

TEST(guarantee, passive_side_may_send_first)
{
	open_connected();
	transfer(&server, &client, 100);
}

TEST(guarantee, completed_send_survives_an_abrupt_disconnect)
{
	open_connected();
	need_acknowledged_requests();
	post_recv(&server, 0, 100, 1);
	post_send(&client, 0, 100, 2);
	expect_request(&client, 2, 100);
	disconnect_sides(&client, &server, DAT_CLOSE_ABRUPT_FLAG);
	expect_receive(&server, 1, 100);
}

TEST(guarantee, received_send_succeeds_though_the_receiver_closes_at_once)
{
	open_pair();
	for (int round = 0; round < 10; round++) {
		connect_sides(&client, &server);
		post_recv(&server, 0, 100, 1);
		post_send(&client, 0, 100, 2);
		expect_receive(&server, 1, 100);
		disconnect_sides(&server, &client, DAT_CLOSE_GRACEFUL_FLAG);
		expect_request(&client, 2, 100);
		CHECK_OK(dat_ep_reset(client.ep));
		CHECK_OK(dat_ep_reset(server.ep));
	}
}

TEST(guarantee, lmr_free_stops_writes_that_are_under_way)
{
	struct buffer target;

	open_connected();
	replace_buffer(&client, MIB, DAT_MEM_PRIV_ALL_FLAG);
	target = new_buffer(&server, MIB, DAT_MEM_PRIV_ALL_FLAG);
	fill_words(client.buffer.bytes, MIB / 4, UINT32_MAX);
	for (int n = 0; n < 15; n++)
		post_write(&client, &target, 0, MIB, n);
	spin_on((uint32_t *)target.bytes);
	CHECK_OK(dat_lmr_free(target.lmr));
	memset(target.bytes, 0, MIB);
	post_write(&client, &target, 0, 8, 15);
	expect_connection_end(&client);
	expect_connection_end(&server);
	check_zero(target.bytes, MIB);
}

TEST(guarantee, lmr_free_does_not_wait_for_the_peer)
{
	struct process child = start_process(idle_server);

	lengthen_timeouts();
	open_side(&client);
	connect_to_process(child);
	freeze_process(child);
	need_waiting_sends();
	replace_buffer(&client, 4 * MIB, DAT_MEM_PRIV_ALL_FLAG);
	for (int n = 0; n < 8; n++)
		post_send(&client, 0, 4 * MIB, n);
	free_buffer(&client.buffer);
	CHECK_OK(dat_ep_disconnect(client.ep, DAT_CLOSE_ABRUPT_FLAG));
	for (int n = 0; n < 8; n++)
		CHECK(expect_queued(client.request_evd, DAT_DTO_COMPLETION_EVENT)
			      .event_data.dto_completion_event_data.status != DAT_DTO_SUCCESS);
	kill_process(child);
}
