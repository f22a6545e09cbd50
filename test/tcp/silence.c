/* Peers that fall silent while their hosts still answer. */
#include "test/tcp/peer.h"

#define TIMEOUT_US 100000

static struct peer open_impatiently(void)
{
	setenv("DAPL_PEER_TIMEOUT_MS", "100", 1);
	return open_with_peer();
}

static void expect_given_up(void)
{
	int64_t began = now_us();

	begin_capture(STDERR_FILENO);
	post_send(&server, 0, 8, 1);
	expect_connection(&server, DAT_CONNECTION_EVENT_BROKEN);
	check_within(began, TIMEOUT_US);
	expect_status(server.request_evd, 1, DAT_DTO_ERR_FLUSHED);
	CHECK_CONTAINS(end_capture(), "DAPL_PEER_TIMEOUT_MS");
}

TEST(silence, a_peer_that_owes_a_response_is_given_up)
{
	open_impatiently();
	expect_given_up();
}

TEST(silence, our_own_signs_of_life_do_not_speak_for_the_peer)
{
	struct peer peer = open_impatiently();

	put_frame(&peer, send_frame(&peer, 8));
	CHECK_EQ(next_frame(&peer).opcode, RDMAP_WRITE);
	expect_given_up();
}

TEST(silence, a_peer_that_owes_nothing_may_wait_for_a_receive)
{
	struct peer peer = open_impatiently();

	put_frame(&peer, send_frame(&peer, 8));
	for (int64_t began = now_us(); now_us() - began < 4 * TIMEOUT_US;)
		CHECK_EQ(next_frame(&peer).opcode, RDMAP_WRITE);
	post_recv(&server, 0, 8, 1);
	expect_receive(&server, 1, 8);
}
