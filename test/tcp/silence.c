/* Peers that fall silent while their hosts still answer. */
#include "test/tcp/peer.h"

TEST(silence, a_peer_that_owes_a_response_is_waited_for)
{
	struct frame read;
	struct peer peer;
	DAT_EVENT event;

	setenv("DAPL_PEER_TIMEOUT_MS", "100", 1);
	peer = open_with_peer();
	post_send(&server, 0, 8, 1);
	expect_frame(&peer, RDMAP_SEND);
	read = expect_confirmation(&peer);
	CHECK_RETURN(dat_evd_wait(server.connect_evd, 2500000, 1, &event, &(DAT_COUNT){ 0 }),
		     DAT_TIMEOUT_EXPIRED);
	put_frame(&peer, response_frame(&read));
	expect_request(&server, 1, 8);
}

/* It would give us up otherwise. */
TEST(silence, a_peer_of_one_mark_gets_signs_of_life_while_its_send_waits)
{
	struct peer peer = open_with_peer_of_one_mark();

	CHECK_EQ(peer.terms.timeout_ms, 0);
	put_frame(&peer, send_frame(&peer, 8));
	for (int i = 0; i < 3; i++)
		CHECK_EQ(expect_ack(&peer, ACK_HOLD), 1);
	post_recv(&server, 0, 8, 1);
	expect_receive(&server, 1, 8);
}
