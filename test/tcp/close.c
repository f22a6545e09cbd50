/* What a peer is owed when the connection or the process ends. */
#include <sched.h>

#include "test/tcp/peer.h"

/* Enough for the answers to have begun to wait for replies. */
#define ROUNDS 300

static void poll_for(DAT_EVD_HANDLE evd)
{
	int64_t began = now_us();
	DAT_EVENT event;

	while (dat_evd_dequeue(evd, &event) == DAT_QUEUE_EMPTY) {
		CHECK_AT_MOST(now_us() - began, DEADLINE_US);
		sched_yield();
	}
	CHECK_EQ(event.event_data.dto_completion_event_data.status, DAT_DTO_SUCCESS);
}

/* Returns on seeing the last message, to which it has not replied. */
static void echo(struct process parent)
{
	open_side(&server);
	post_recv(&server, 0, 8, 0);
	serve_process(parent);
	for (int i = 0; i < ROUNDS; i++) {
		poll_for(server.recv_evd);
		post_send(&server, 8, 8, 0);
		post_recv(&server, 0, 8, 0);
		poll_for(server.request_evd);
	}
	poll_for(server.recv_evd);
}

static struct process ping(void (*other)(struct process parent))
{
	struct process child = start_process(other);

	open_side(&client);
	connect_to_process(child);
	for (int i = 0; i < ROUNDS; i++) {
		post_recv(&client, 0, 8, 0);
		post_send(&client, 8, 8, 0);
		poll_for(client.recv_evd);
		poll_for(client.request_evd);
	}
	post_send(&client, 8, 8, 1);
	expect_request(&client, 1, 8);
	return child;
}

static void echo_and_idle(struct process parent)
{
	echo(parent);
	pause();
}

TEST(last_message, is_confirmed_though_no_call_follows)
{
	kill_process(ping(echo_and_idle));
}

TEST(close, end_of_stream_within_a_frame_is_a_disconnect)
{
	struct peer peer = open_with_peer();
	uint8_t wire[64];

	post_recv(&server, 0, 8, 1);
	put_bytes(&peer, wire, encode(&peer, send_frame(&peer, 8), wire) - 1);
	close(peer.fd);
	expect_connection(&server, DAT_CONNECTION_EVENT_DISCONNECTED);
	expect_status(server.recv_evd, 1, DAT_DTO_ERR_FLUSHED);
	check_zero(server.buffer.bytes, 8);
}

TEST(close, responses_survive_a_peer_that_goes_on_sending)
{
	struct peer peer = open_with_peer();
	struct buffer source = new_buffer(&server, 250 * KIB, DAT_MEM_PRIV_ALL_FLAG);

	put_frame(&peer, read_frame(&peer, &source, 0, source.size));
	CHECK_EQ(recv(peer.fd, payload, 1, MSG_PEEK), 1);
	CHECK_OK(dat_ep_disconnect(server.ep, DAT_CLOSE_ABRUPT_FLAG));
	put_frame(&peer, write_frame(&server.buffer, 0, 8));
	while (!expect_frame(&peer, RDMAP_READ_RESPONSE).last)
		;
	expect_closed(&peer);
	check_zero(server.buffer.bytes, 8);
}

TEST(close, lingering_is_bounded)
{
	struct buffer source;
	struct peer peer;
	int64_t began;
	int connected;

	setenv("DAPL_DISCONNECT_TIMEOUT_MS", "100", 1);
	peer = open_with_peer();
	source = new_buffer(&server, 64 * MIB, DAT_MEM_PRIV_ALL_FLAG);
	put_frame(&peer, read_frame(&peer, &source, 0, source.size));
	expect_frame(&peer, RDMAP_READ_RESPONSE);
	connected = count_descriptors();
	began = now_us();
	CHECK_OK(dat_ep_disconnect(server.ep, DAT_CLOSE_ABRUPT_FLAG));
	AWAIT(count_descriptors() == connected - 1);
	check_timed_out(began, 100000);
}

static void hold_descriptors(struct process parent)
{
	(void)parent;
	pause();
}

TEST(close, a_forked_child_keeps_nothing_open)
{
	struct peer peer = open_with_peer();
	struct process child = start_process(hold_descriptors);

	CHECK_OK(dat_ep_free(server.ep));
	expect_closed(&peer);
	CHECK_OK(dat_psp_free(server.psp));
	CHECK_OK(dat_psp_create(server.ia, server.qualifier, server.cr_evd, DAT_PSP_CONSUMER_FLAG,
				&server.psp));
	kill_process(child);
}

/* The provider's first send has left, and its receiver had offered a receive of @bytes. */
static struct peer send_on_credit(uint32_t bytes)
{
	struct frame credit = ack_encode(ACK_CREDIT, 1);
	struct peer peer = open_with_peer();

	credit.key = bytes;
	put_frame(&peer, credit);
	confirm(&peer);
	post_send(&server, 0, 8, 1);
	return peer;
}

static void read_and_close(const struct peer *peer, const struct frame *last)
{
	expect_frame(peer, RDMAP_SEND);
	expect_confirmation(peer);
	if (last)
		put_frame(peer, *last);
	close(peer->fd);
}

TEST(credit, send_succeeds_if_it_was_read_before_the_close)
{
	struct peer peer = send_on_credit(8);

	read_and_close(&peer, NULL);
	expect_request(&server, 1, 8);
}

TEST(credit, send_is_flushed_if_it_was_left_unread)
{
	struct peer peer = send_on_credit(8);
	char first;

	CHECK_EQ(recv(peer.fd, &first, 1, MSG_PEEK), 1);
	close(peer.fd);
	expect_status(server.request_evd, 1, DAT_DTO_ERR_FLUSHED);
}

TEST(credit, send_is_flushed_if_it_is_too_long)
{
	struct peer peer = send_on_credit(7);

	read_and_close(&peer, NULL);
	expect_status(server.request_evd, 1, DAT_DTO_ERR_FLUSHED);
}

TEST(credit, send_is_flushed_if_the_credit_was_taken_back)
{
	struct peer peer = send_on_credit(8);
	struct frame none = ack_encode(ACK_CREDIT, 0);

	read_and_close(&peer, &none);
	expect_status(server.request_evd, 1, DAT_DTO_ERR_FLUSHED);
}

TEST(credit, covers_no_second_send)
{
	struct peer peer = send_on_credit(8);

	post_send(&server, 0, 8, 2);
	expect_frame(&peer, RDMAP_SEND);
	expect_confirmation(&peer);
	read_and_close(&peer, NULL);
	expect_request(&server, 1, 8);
	expect_status(server.request_evd, 2, DAT_DTO_ERR_FLUSHED);
}
