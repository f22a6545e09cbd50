/* MPA's handshake with peers that are foreign, slow or wrong. */
#include "test/tcp/peer.h"

static void check_listener_works(void)
{
	open_side(&client);
	connect_sides(&client, &server);
	check_connected(&client, &server);
}

/* Connects the client to a bare socket, up to the arrival of its request. */
static struct peer take_request(void)
{
	struct side stand_in = { 0 };
	int listener = listen_as(&stand_in);
	struct peer peer;

	open_side(&client);
	CHECK_OK(try_connect(&client, &stand_in, DAT_TIMEOUT_INFINITE, 3, "abc"));
	peer = pick_up(listener);
	CHECK_EQ(expect_greeting(&peer, MPA_REQUEST), 92 + 12);
	return peer;
}

TEST(handshake, request_has_the_hello_and_spare_reads)
{
	struct peer peer = take_request();
	DAT_EP_ATTR attr = query_ep(client.ep).ep_attr;

	CHECK_BYTES(payload, "abc", 3);
	CHECK(peer.terms.is_redapl && peer.terms.peer_to_peer && peer.terms.ready_by_write);
	CHECK(!peer.terms.crc && !peer.terms.markers);
	CHECK_EQ(peer.terms.reads_out, attr.max_rdma_read_out + 4);
	CHECK_EQ(peer.terms.reads_in, attr.max_rdma_read_in + 4);

	send_greeting(&peer, MPA_REPLY, &usual_terms);
	expect_connection(&client, DAT_CONNECTION_EVENT_ESTABLISHED);
	CHECK_EQ(next_frame(&peer).opcode, RDMAP_WRITE);
}

TEST(handshake, reply_may_turn_crc_on)
{
	struct peer peer = take_request();
	struct mpa_terms terms = usual_terms;

	peer.crc = terms.crc = true;
	send_greeting(&peer, MPA_REPLY, &terms);
	confirm(&peer);
}

TEST(handshake, setting_asks_for_crc)
{
	setenv("DAPL_TCP_CRC", "1", 1);
	CHECK(take_request().terms.crc);
	open_side(&server);
	CHECK(connect_peer(&server, &usual_terms).terms.crc);
}

TEST(handshake, reply_that_is_not_mpa)
{
	struct peer peer = take_request();

	put_bytes(&peer, "HTTP/1.1 400", 12);
	expect_connection(&client, DAT_CONNECTION_EVENT_NON_PEER_REJECTED);
}

TEST(handshake, no_reply_but_a_close)
{
	close(take_request().fd);
	expect_connection(&client, DAT_CONNECTION_EVENT_NON_PEER_REJECTED);
}

TEST(handshake, established_waits_for_the_requester)
{
	struct peer peer;

	open_side(&server);
	peer = get_accepted(&server, &usual_terms);
	expect_quiet(server.connect_evd);
	close(peer.fd);
	expect_connection(&server, DAT_CONNECTION_EVENT_ACCEPT_COMPLETION_ERROR);
}

TEST(handshake, ready_by_read)
{
	struct mpa_terms terms = usual_terms;
	struct peer peer;

	terms.ready_by_write = false;
	terms.ready_by_read = true;
	open_side(&server);
	peer = get_accepted(&server, &terms);
	CHECK(peer.terms.ready_by_read && !peer.terms.ready_by_write);
	confirm(&peer);
	expect_connection(&server, DAT_CONNECTION_EVENT_ESTABLISHED);
}

TEST(handshake, revision_1_requester_speaks_first)
{
	struct peer peer;

	open_side(&server);
	peer = get_accepted(&server, &(struct mpa_terms){ .revision = 1 });
	CHECK_EQ(peer.terms.revision, 1);
	expect_connection(&server, DAT_CONNECTION_EVENT_ESTABLISHED);
	post_send(&server, 0, 8, 1);
	expect_silence(&peer);
	put_frame(&peer, write_frame(&server.buffer, 0, 8));
	expect_frame(&peer, RDMAP_SEND);
}

TEST(handshake, markers_are_refused)
{
	struct peer peer;

	open_side(&server);
	peer = dial(&server);
	send_greeting(&peer, MPA_REQUEST, &(struct mpa_terms){ .revision = 1, .markers = true });
	expect_greeting(&peer, MPA_REPLY);
	CHECK(peer.terms.rejected);
	expect_closed(&peer);
	expect_empty(server.cr_evd);
}

TEST(handshake, bad_requests_are_dropped)
{
	static const char *const requests[] = {
		"GET / HTTP/1.1\r\n\r\n..",	    "MPA ID Rep Frame\x00\x01\x00\x00",
		"MPA ID Req Frame\x00\x03\x00\x00", "MPA ID Req Frame\x00\x01\x02\x01",
		"MPA ID Req Frame\x10\x02\x00\x00",
	};

	open_side(&server);
	for (int i = 0; i < COUNT_OF(requests); i++) {
		struct peer peer = dial(&server);

		put_bytes(&peer, requests[i], MPA_HEADER_SIZE);
		expect_closed(&peer);
	}
	expect_empty(server.cr_evd);
	check_listener_works();
}

TEST(handshake, silent_clients_are_timed_out)
{
	struct peer silent, slow;
	int64_t began = now_us();

	setenv("DAPL_TCP_HANDSHAKE_TIMEOUT_MS", "400", 1);
	open_side(&server);
	begin_capture(STDERR_FILENO);
	silent = dial(&server);
	slow = dial(&server);
	put_bytes(&slow, "MPA ID", 6);
	expect_closed(&silent);
	expect_closed(&slow);
	check_timed_out(began, 400000);
	CHECK_CONTAINS(end_capture(), "DAPL_TCP_HANDSHAKE_TIMEOUT_MS");
	check_listener_works();
}

TEST(handshake, silent_clients_are_limited)
{
	struct peer peers[8];
	int before;

	setenv("DAPL_CR_BACKLOG", "3", 1);
	open_side(&server);
	start_listening(&server);
	before = count_descriptors() + COUNT_OF(peers);
	for (int i = 0; i < COUNT_OF(peers); i++)
		peers[i] = dial(&server);
	AWAIT(count_descriptors() >= before + 3);
	stay_quiet();
	CHECK_EQ(count_descriptors(), before + 3);
	for (int i = 0; i < COUNT_OF(peers); i++)
		close(peers[i].fd);
	check_listener_works();
}

TEST(handshake, a_connection_does_not_keep_a_listener_off_its_port)
{
	DAT_PSP_HANDLE psp;

	open_connected();
	CHECK_OK(dat_psp_create(client.ia, query_ep(client.ep).local_port_qual, client.cr_evd,
				DAT_PSP_CONSUMER_FLAG, &psp));
}

TEST(handshake, listens_only_on_the_adapters_address)
{
	struct sockaddr_in other;

	open_side(&server);
	start_listening(&server);
	other = (struct sockaddr_in){
		AF_INET, htons(server.qualifier), { htonl(INADDR_LOOPBACK + 1) }, { 0 }
	};
	CHECK_EQ(bind(socket(AF_INET, SOCK_STREAM, 0), (struct sockaddr *)&other, sizeof(other)),
		 0);
}

/* Run in a network namespace whose only local port is this one. */
TEST(one_port, never_connects_to_itself)
{
	setenv("DAPL_DBG_TYPE", "15", 1);
	open_pair();
	server.qualifier = 40000;
	begin_capture(STDERR_FILENO);
	CHECK_OK(try_connect(&client, &server, DAT_TIMEOUT_INFINITE, 0, NULL));
	expect_connection(&client, DAT_CONNECTION_EVENT_NON_PEER_REJECTED);
	CHECK_CONTAINS(end_capture(), "nothing listens");
	CHECK_OK(dat_psp_create(server.ia, 40000, server.cr_evd, DAT_PSP_CONSUMER_FLAG,
				&server.psp));
}
