/* Sends that find no receive. */
#include "test/tcp/peer.h"

#define LONG_SEND 60000

/* Sends until the provider has stopped reading or has closed. Returns how many were begun. */
static int flood(struct peer *peer, int most)
{
	static uint8_t wire[FRAME_SIZE_MAX];
	struct timeval patience = { .tv_usec = 4 * QUIET_US };

	CHECK_EQ(setsockopt(peer->fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience)), 0);
	for (int sent = 0; sent < most; sent++) {
		size_t size = encode(peer, send_frame(peer, LONG_SEND), wire);

		if (send(peer->fd, wire, size, MSG_NOSIGNAL) != (ssize_t)size)
			return sent;
	}
	return most;
}

TEST(hold, requests_wait_behind_a_send_and_responses_pass)
{
	struct peer peer = open_with_peer();
	struct frame read;

	put_frame(&peer, send_frame(&peer, 8));
	put_frame(&peer, write_frame(&server.buffer, 100, 8));
	put_frame(&peer, confirmation_frame(&peer));
	post_read(&server, &server.buffer, 200, 8, 1);
	read = expect_frame(&peer, RDMAP_READ_REQUEST);
	put_frame(&peer, response_frame(&read));
	expect_request(&server, 1, 8);
	check_zero(server.buffer.bytes, 200);
	expect_silence(&peer);

	post_recv(&server, 0, 8, 2);
	expect_frame(&peer, RDMAP_READ_RESPONSE);
	expect_receive(&server, 2, 8);
	check_filled(server.buffer.bytes + 100, 8, 1);
}

TEST(hold, the_held_send_is_named)
{
	struct peer peer = open_with_peer_of_one_mark();

	post_recv(&server, 0, 8, 1);
	put_frame(&peer, send_frame(&peer, 8));
	put_frame(&peer, send_frame(&peer, 8));
	while (next_frame(&peer).offset != 0x686f6c6400000002)
		count_check();
	expect_receive(&server, 1, 8);
}

TEST(hold, requests_ahead_of_the_named_send_complete)
{
	struct mpa_terms terms = usual_terms;
	struct frame notice = { RDMAP_WRITE, true, .offset = 0x686f6c6400000003 }, read;
	struct peer peer;

	terms.reads_in = 1;
	open_side(&server);
	peer = connect_peer(&server, &terms);
	post_send(&server, 0, 8, 1);
	post_send(&server, 0, 8, 2);
	post_write(&server, &server.buffer, 0, 8, 3);
	post_send(&server, 0, 8, 4);
	expect_frame(&peer, RDMAP_SEND);
	read = expect_confirmation(&peer);
	/* That send has not left yet, so this is a lie. */
	put_frame(&peer, notice);
	expect_quiet(server.request_evd);

	put_frame(&peer, response_frame(&read));
	expect_frame(&peer, RDMAP_SEND);
	put_frame(&peer, notice);
	for (int i = 1; i <= 3; i++)
		expect_request(&server, i, 8);
	expect_quiet(server.request_evd);
}

TEST(hold, terminate_passes)
{
	struct peer peer = open_with_peer();

	put_frame(&peer, send_frame(&peer, 8));
	put_frame(&peer, (struct frame){ RDMAP_TERMINATE, true, .sequence = 1 });
	expect_connection(&server, DAT_CONNECTION_EVENT_BROKEN);
}

TEST(hold, reading_stops_while_nothing_is_owed_to_us)
{
	struct peer peer;
	int sent;

	setenv("DAPL_TCP_HOLD_MAX", "1", 1);
	peer = open_with_peer_of_one_mark();
	sent = flood(&peer, 4000);
	CHECK(sent < 4000);
	expect_empty(server.connect_evd);
	for (int i = 0; i < sent; i++) {
		post_recv(&server, 0, LONG_SEND, i);
		expect_receive(&server, i, LONG_SEND);
	}
	check_filled(server.buffer.bytes, LONG_SEND, 1);
}

TEST(hold, limit_breaks_the_connection_of_a_peer_that_takes_no_nak)
{
	struct peer peer;

	setenv("DAPL_TCP_HOLD_MAX", "1000000", 1);
	peer = open_with_peer_of_one_mark();
	post_read(&server, &server.buffer, 0, 8, 1);
	expect_frame(&peer, RDMAP_READ_REQUEST);
	for (int i = 0; i < 1000000 / LONG_SEND; i++)
		put_frame(&peer, send_frame(&peer, LONG_SEND));
	expect_quiet(server.connect_evd);
	begin_capture(STDERR_FILENO);
	put_frame(&peer, send_frame(&peer, LONG_SEND));
	expect_terminate(&peer, &server, 0x1202);
	CHECK_CONTAINS(end_capture(), "DAPL_TCP_HOLD_MAX");
}

TEST(hold, too_much_is_dropped_and_asked_for_again)
{
	struct peer peer = open_with_peer();

	post_read(&server, &server.buffer, 0, 8, 1);
	expect_frame(&peer, RDMAP_READ_REQUEST);
	CHECK_EQ(flood(&peer, 10), 10);
	CHECK_EQ(expect_ack(&peer, ACK_RNR_NAK), 1);
	post_recv(&server, 0, LONG_SEND, 2);
	CHECK_EQ(expect_ack(&peer, ACK_RESEND), 1);
	/* These were on their way. */
	put_frame(&peer, send_frame(&peer, 8));
	put_frame(&peer, write_frame(&server.buffer, 100, 8));
	put_frame(&peer, confirmation_frame(&peer));
	peer.sends = peer.reads = 0;
	put_frame(&peer, send_frame(&peer, 16));
	confirm(&peer);
	expect_receive(&server, 2, 16);
	check_zero(server.buffer.bytes + 100, 8);
}

TEST(hold, a_refused_immediate_is_sent_again_without_its_data)
{
	struct peer peer = open_with_peer();
	struct frame read;

	CHECK_OK(dat_ib_post_rdma_write_immed(server.ep, 1, LOCAL(server.buffer, 0, 8), COOKIE(1),
					      REMOTE(server.buffer, 0, 8), 7, 0));
	post_send(&server, 0, 8, 2);
	expect_frame(&peer, RDMAP_WRITE);
	expect_frame(&peer, RDMAP_IMMEDIATE);
	expect_confirmation(&peer);
	expect_frame(&peer, RDMAP_SEND);
	expect_confirmation(&peer);
	put_frame(&peer, ack_encode(ACK_RNR_NAK, 1));
	expect_silence(&peer);
	put_frame(&peer, ack_encode(ACK_RESEND, 1));
	CHECK_EQ(expect_frame(&peer, RDMAP_IMMEDIATE).sequence, 1);
	read = expect_confirmation(&peer);
	CHECK_EQ(read.sequence, 1);
	expect_silence(&peer);
	put_frame(&peer, response_frame(&read));
	CHECK_EQ(expect_frame(&peer, RDMAP_SEND).sequence, 2);
}

TEST(hold, a_nak_for_nothing_is_a_fault)
{
	struct peer peer = open_with_peer();

	put_frame(&peer, ack_encode(ACK_RNR_NAK, 1));
	expect_terminate(&peer, &server, 0x0207);
}

TEST(hold, a_reset_is_seen_while_reading_has_stopped)
{
	struct peer peer = open_with_peer();

	flood(&peer, 4000);
	CHECK_EQ(setsockopt(peer.fd, SOL_SOCKET, SO_LINGER, &(struct linger){ 1, 0 },
			    sizeof(struct linger)),
		 0);
	close(peer.fd);
	expect_connection(&server, DAT_CONNECTION_EVENT_DISCONNECTED);
}

static void send_unexpected(size_t size)
{
	open_pair();
	replace_buffer(&client, size, DAT_MEM_PRIV_ALL_FLAG);
	replace_buffer(&server, size, DAT_MEM_PRIV_ALL_FLAG);
	connect_sides(&client, &server);
	post_send(&client, 0, size, 1);
}

static void outlast_the_timeout(size_t size)
{
	DAT_EVENT event;

	setenv("DAPL_PEER_TIMEOUT_MS", "2000", 1);
	send_unexpected(size);
	CHECK_RETURN(dat_evd_wait(client.connect_evd, 2500000, 1, &event, &(DAT_COUNT){ 0 }),
		     DAT_TIMEOUT_EXPIRED);
	post_recv(&server, 0, size, 1);
	expect_request(&client, 1, size);
}

TEST(hold, a_short_send_outlasts_the_peer_timeout)
{
	outlast_the_timeout(8);
}

TEST(hold, a_send_that_fills_the_window_outlasts_the_peer_timeout)
{
	outlast_the_timeout(48 * MIB);
}

TEST(hold, a_disconnect_gets_past_a_full_window)
{
	send_unexpected(48 * MIB);
	stay_quiet();
	disconnect_sides(&client, &server, DAT_CLOSE_ABRUPT_FLAG);
	expect_status(client.request_evd, 1, DAT_DTO_ERR_FLUSHED);
}
