/* Success means placed: requests complete on the peer's word, and as its Terminate says. */
#include "providers/tcp/wire/terminate.h"
#include "test/tcp/peer.h"

static struct peer open_with_reads(uint16_t reads)
{
	struct mpa_terms terms = usual_terms;

	terms.reads_in = reads;
	open_side(&server);
	return connect_peer(&server, &terms);
}

static void answer_confirmation(const struct peer *peer)
{
	struct frame read = expect_confirmation(peer);

	put_frame(peer, response_frame(&read));
}

static void terminate(const struct peer *peer, enum fault fault, const struct frame *bad_frame)
{
	struct frame frame = { RDMAP_TERMINATE, true, .sequence = 1 };
	uint8_t wire[128];

	frame.length = terminate_encode(wire + FRAME_UNTAGGED_SIZE, fault, bad_frame);
	frame_encode_header(wire, &frame);
	frame_encode_trailer(wire + FRAME_UNTAGGED_SIZE + frame.length, &frame, NULL);
	put_bytes(peer, wire, frame_size(wire));
	expect_connection(&server, DAT_CONNECTION_EVENT_BROKEN);
}

TEST(confirm, completion_waits_for_the_answer)
{
	struct peer peer = open_with_peer();
	struct frame first, second;

	post_send(&server, 0, 8, 1);
	post_write(&server, &server.buffer, 0, 8, 2);
	expect_frame(&peer, RDMAP_SEND);
	first = expect_confirmation(&peer);
	expect_frame(&peer, RDMAP_WRITE);
	second = expect_confirmation(&peer);
	expect_quiet(server.request_evd);
	put_frame(&peer, response_frame(&first));
	expect_request(&server, 1, 8);
	expect_quiet(server.request_evd);
	put_frame(&peer, response_frame(&second));
	expect_request(&server, 2, 8);
}

TEST(confirm, one_read_serves_a_batch)
{
	struct peer peer = open_with_reads(1);

	for (int i = 0; i < 10; i++)
		post_send(&server, 0, 8, i);
	expect_frame(&peer, RDMAP_SEND);
	answer_confirmation(&peer);
	for (int i = 1; i < 10; i++)
		CHECK_EQ(expect_frame(&peer, RDMAP_SEND).sequence, i + 1);
	answer_confirmation(&peer);
	for (int i = 0; i < 10; i++)
		expect_request(&server, i, 8);
}

TEST(confirm, a_burst_goes_out_with_no_further_call_or_answer)
{
	struct peer peer = open_with_peer();

	for (int i = 0; i < 6; i++)
		post_send(&server, 0, 8, i);
	for (int sends = 0; sends < 6;)
		sends += next_frame(&peer).opcode == RDMAP_SEND;
	expect_confirmation(&peer);
}

TEST(confirm, hand_over_completes_if_the_peer_takes_no_reads)
{
	struct peer peer = open_with_reads(0);

	CHECK_EQ(peer.terms.reads_out, 0);
	post_send(&server, 0, 8, 1);
	expect_request(&server, 1, 8);
	expect_frame(&peer, RDMAP_SEND);
	expect_silence(&peer);
	post_read(&server, &server.buffer, 0, 8, 2);
	expect_status(server.request_evd, 2, DAT_DTO_ERR_LOCAL_EP);
}

TEST(confirm, other_implementations_get_no_empty_reads)
{
	struct mpa_terms terms = usual_terms;
	struct frame read;
	struct peer peer;

	terms.is_redapl = false;
	terms.timeout_ms = 0;
	open_side(&server);
	peer = connect_peer(&server, &terms);
	CHECK(!peer.terms.is_redapl);
	post_send(&server, 0, 8, 1);
	post_read(&server, &server.buffer, 0, 8, 2);
	post_write(&server, &server.buffer, 0, 8, 3);
	expect_frame(&peer, RDMAP_SEND);
	read = expect_frame(&peer, RDMAP_READ_REQUEST);
	expect_frame(&peer, RDMAP_WRITE);
	expect_silence(&peer);
	expect_request(&server, 1, 8);
	expect_empty(server.request_evd);
	put_frame(&peer, response_frame(&read));
	expect_request(&server, 2, 8);
	expect_request(&server, 3, 8);
}

TEST(confirm, a_count_of_messages_completes_them)
{
	struct peer peer = open_with_reads(1);

	post_send(&server, 0, 8, 0);
	post_write(&server, &server.buffer, 0, 0, 1);
	post_write(&server, &server.buffer, 0, 8, 2);
	post_send(&server, 0, 0, 3);
	post_send(&server, 0, 8, 4);
	expect_frame(&peer, RDMAP_SEND);
	answer_confirmation(&peer);
	expect_frame(&peer, RDMAP_WRITE);
	put_frame(&peer, ack_encode(ACK_PLACED, 3));
	for (int i = 0; i < 4; i++)
		expect_request(&server, i, i % 2 ? 0 : 8);
	expect_quiet(server.request_evd);
}

TEST(confirm, a_message_whose_confirmation_is_late_is_counted_at_once)
{
	struct peer peer = open_with_peer();

	put_frame(&peer, write_frame(&server.buffer, 0, 8));
	CHECK_EQ(expect_ack(&peer, ACK_PLACED), 1);
}

TEST(confirm, reads_stay_within_the_endpoints_limit)
{
	struct peer peer = open_with_peer();
	int limit = query_ep(server.ep).ep_attr.max_rdma_read_out;
	struct frame read;

	for (int i = 0; i <= limit; i++)
		post_read(&server, &server.buffer, 0, 8, i);
	for (int i = 0; i < limit; i++)
		read = expect_frame(&peer, RDMAP_READ_REQUEST);
	expect_silence(&peer);
	put_frame(&peer, response_frame(&read));
	expect_frame(&peer, RDMAP_READ_REQUEST);
}

TEST(confirm, terminate_fails_the_write_that_it_quotes)
{
	struct peer peer = open_with_peer();
	struct frame bad_frame = write_frame(&server.buffer, 8, 64);

	post_write(&server, &server.buffer, 0, 64, 1);
	post_write(&server, &server.buffer, 8, 64, 2);
	post_send(&server, 0, 8, 3);
	terminate(&peer, FAULT_RANGE, &bad_frame);
	expect_request(&server, 1, 64);
	expect_status(server.request_evd, 2, DAT_DTO_ERR_REMOTE_ACCESS);
	expect_status(server.request_evd, 3, DAT_DTO_ERR_FLUSHED);
}

TEST(confirm, terminate_fails_the_send_that_it_quotes)
{
	struct peer peer = open_with_peer();

	post_read(&server, &server.buffer, 0, 8, 1);
	post_send(&server, 0, 8, 2);
	post_send(&server, 0, 8, 3);
	terminate(&peer, FAULT_TOO_LONG, &(struct frame){ RDMAP_SEND, true, 8, .sequence = 2 });
	/* The read never had its data. */
	expect_status(server.request_evd, 1, DAT_DTO_ERR_FLUSHED);
	expect_status(server.request_evd, 2, DAT_DTO_ERR_FLUSHED);
	expect_status(server.request_evd, 3, DAT_DTO_ERR_REMOTE_RESPONDER);
}

TEST(confirm, terminate_without_a_quote_fails_the_first)
{
	struct peer peer = open_with_peer();

	post_write(&server, &server.buffer, 0, 8, 1);
	post_write(&server, &server.buffer, 0, 8, 2);
	terminate(&peer, FAULT_KEY, NULL);
	expect_status(server.request_evd, 1, DAT_DTO_ERR_REMOTE_ACCESS);
	expect_status(server.request_evd, 2, DAT_DTO_ERR_FLUSHED);
}

TEST(confirm, more_than_the_longest_message_is_refused)
{
	struct peer peer = open_with_peer();
	size_t longest = server.limits.max_message_size;

	replace_buffer(&server, longest + 1, DAT_MEM_PRIV_ALL_FLAG);
	CHECK_ERROR(try_send(&server, 0, longest + 1, 1, 0), DAT_LENGTH_ERROR);
	post_send(&server, 0, 8, 2);
	CHECK_EQ(expect_frame(&peer, RDMAP_SEND).sequence, 1);
	answer_confirmation(&peer);
	expect_request(&server, 2, 8);
}

TEST(confirm, masked_atomics)
{
	struct peer peer = open_with_peer();
	uint64_t *word = (uint64_t *)server.buffer.bytes;
	struct buffer target = register_memory(
		&server, word, 8, DAT_MEM_PRIV_ALL_FLAG | DAT_IB_MEM_PRIV_REMOTE_ATOMIC);
	struct frame add = add_frame(&peer, &target, 0), swap = add_frame(&peer, &target, 0);

	__atomic_store_n(word, 0x01ff, __ATOMIC_SEQ_CST);
	add.atomic.operand_mask = 0x80;
	put_frame(&peer, add);
	CHECK_EQ(expect_frame(&peer, RDMAP_ATOMIC_RESPONSE).original.value, 0x01ff);
	swap.atomic.operation = ATOMIC_COMPARE_SWAP;
	swap.atomic.compare = 0x01aa;
	swap.atomic.compare_mask = 0xff00;
	swap.atomic.operand = 0x7777;
	swap.atomic.operand_mask = 0x000f;
	put_frame(&peer, swap);
	CHECK_EQ(expect_frame(&peer, RDMAP_ATOMIC_RESPONSE).original.value, 0x0100);
	CHECK_EQ(__atomic_load_n(word, __ATOMIC_SEQ_CST), 0x0107);
}
