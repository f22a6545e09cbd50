/* What each message and call does in each state. */
#include "dapl/os/bytes.h"
#include "test/dcm/script.h"

static const struct private_data reason = { .bytes = "busy", .size = 4 };

static void check_addressed_to(const struct peer *peer)
{
	CHECK_EQ(get16(script.wire + 4), peer->our_port);
	CHECK_EQ(get16(script.wire + 6), peer->port);
	CHECK_EQ(get32(script.wire + 12), peer->cm_qp);
	CHECK_EQ(get32(script.wire + 24), peer->id);
	CHECK_EQ(get16(script.wire + 66), peer->lid);
	CHECK_EQ(script.wire[63], peer->datagram ? 4 : 2);
}

static void close_silently(struct exchange *exchange)
{
	exchange_close(exchange);
	finish_script();
}

TEST(none, a_request_is_offered_and_accepted_in_each_version)
{
	struct peer peer = start_script();

	peer.data = "hello";
	for (peer.version = 6; peer.version <= 9; peer.version++, peer.port++) {
		peer_sends(&peer, DCM_REQ);
		EXPECT("requested:hello");
		we_accept(&peer, script.offered);
		EXPECT("REP");
		check_addressed_to(&peer);
		CHECK_EQ(get32(script.wire + 40), OUR_QP);
		CHECK_EQ(get32(script.wire + 68), peer.qp);
		peer_sends(&peer, DCM_RTU);
		peer_sends(&peer, DCM_DREQ);
		EXPECT("established DREP disconnected");
		exchange_close(script.offered);
	}
	finish_script();
}

/* OFA chooses its event by the type at offset 63. */
TEST(none, a_refusal_has_the_requesters_type)
{
	struct peer peer = start_script();

	script.refuses = true;
	for (int datagram = 0; datagram <= 1; datagram++, peer.port++) {
		peer.datagram = datagram;
		peer_sends(&peer, DCM_REQ);
		EXPECT("REJECT");
		check_addressed_to(&peer);
	}
	finish_script();
}

TEST(none, strays_are_answered_only_if_they_would_be_repeated)
{
	struct peer peer = start_script();

	peer.our_id = 0xffffffff;
	for (int op = 0; op <= DCM_WAIT; op++) {
		if (op == DCM_REQ)
			continue;
		note_step("operation %d", op);
		peer_sends(&peer, op);
		EXPECT(op == DCM_REP ? "REJECT" : op == DCM_DREQ ? "DREP" : "");
	}
	check_addressed_to(&peer);
	peer.lid = 0;
	peer_sends(&peer, DCM_REQ);
	CHECK_EQ(script.heap.peak, 0);
	finish_script();
}

TEST(requested, a_reply_establishes_in_each_version)
{
	struct peer peer = start_script();

	peer.data = "welcome";
	for (peer.version = 6; peer.version <= 9; peer.version++) {
		struct exchange *exchange = we_connect(&peer);

		EXPECT("REQ");
		CHECK_EQ(get16(script.wire + 6), PEER_SERVICE);
		CHECK_EQ(get32(script.wire + 40), OUR_QP);
		CHECK(!get32(script.wire + 24) && !script.wire[31] && !get32(script.wire + 68));
		peer_sends(&peer, DCM_REP);
		EXPECT("replied RTU established:welcome");
		check_addressed_to(&peer);
		exchange_close(exchange);
		EXPECT("DREQ");
		check_addressed_to(&peer);
		peer_sends(&peer, DCM_DREP);
	}
	finish_script();
}

TEST(requested, a_reject_or_a_dreq_ends_it)
{
	static const struct {
		enum dcm_op op;
		const char *outcome;
	} cases[] = { { DCM_CONSUMER_REJECT, "REQ peer_rejected:no" },
		      { DCM_REJECT, "REQ rejected" },
		      { DCM_DREQ, "REQ DREP rejected" } };
	struct peer peer = start_script();

	peer.data = "no";
	for (int i = 0; i < 2 * COUNT_OF(cases); i++) {
		struct exchange *exchange = we_connect(&peer);

		if (i % 2)
			peer.our_id = 0;
		peer_sends(&peer, cases[i / 2].op);
		EXPECT(cases[i / 2].outcome);
		peer_sends(&peer, DCM_REJECT);
		exchange_close(exchange);
	}
	finish_script();
}

TEST(requested, other_messages_do_nothing)
{
	struct peer peer = start_script();
	struct exchange *exchange = we_connect(&peer);

	peer_sends(&peer, DCM_RTU);
	peer_sends(&peer, DCM_DREP);
	peer_sends(&peer, 99);
	peer_sends(&peer, DCM_REJECT);
	EXPECT("REQ rejected");
	close_silently(exchange);
}

TEST(requested, giving_up_tells_the_peer_now_and_at_each_reply)
{
	struct peer peer = start_script();

	exchange_close(we_connect(&peer));
	EXPECT("REQ REJECT");
	for (int i = 0; i < 2; i++) {
		peer_sends(&peer, DCM_REP);
		EXPECT("REJECT");
		finish_script();
	}
}

TEST(requested, a_reply_with_no_path_is_rejected)
{
	struct peer peer = start_script();
	struct exchange *exchange = we_connect(&peer);

	script.has_no_path = true;
	peer_sends(&peer, DCM_REP);
	peer_sends(&peer, DCM_REP);
	EXPECT("REQ replied REJECT failed REJECT");
	close_silently(exchange);
}

/* OFA would take anything that we sent for a reject. */
TEST(offered, ofa_hears_nothing_however_long_the_consumer_takes)
{
	struct peer peer = start_script();
	struct exchange *exchange = get_offered(&peer);

	peer.count = 1;
	for (int op = DCM_REQ; op <= DCM_DREP; op++)
		if (op != DCM_REP)
			peer_sends(&peer, op);
	pass_ms(3600000);
	we_accept(&peer, exchange);
	EXPECT("REP");
}

TEST(offered, our_own_peer_is_told_to_wait_and_may_withdraw)
{
	struct peer peer = start_script();
	struct exchange *exchange;

	peer.redapl = true;
	exchange = get_offered(&peer);
	peer_sends(&peer, DCM_REQ);
	peer_sends(&peer, DCM_REJECT);
	EXPECT("WAIT");
	we_accept(&peer, exchange);
	EXPECT("rejected");
	close_silently(exchange);
}

TEST(offered, a_lost_reject_is_repeated)
{
	struct peer peer = start_script();

	exchange_reject(get_offered(&peer), &reason);
	EXPECT("CONSUMER_REJECT:busy");
	check_addressed_to(&peer);
	/* OFA's gaps grow past the usual lingering. */
	for (peer.count = 1; peer.count <= 9; peer.count++) {
		pass_ms(800 << (peer.count - 1));
		peer_sends(&peer, DCM_DREQ);
		peer_sends(&peer, DCM_REQ);
		EXPECT("CONSUMER_REJECT:busy");
	}
	finish_script();
}

TEST(offered, a_lost_refusal_is_repeated)
{
	struct peer peer = start_script();

	exchange_reject(get_offered(&peer), NULL);
	peer.count = 1;
	peer_sends(&peer, DCM_REQ);
	EXPECT("REJECT REJECT");
	finish_script();
}

TEST(replied, a_repeated_request_gets_the_reply_again)
{
	struct peer peer = start_script();

	get_replied(&peer);
	peer.count = 1;
	peer_sends(&peer, DCM_REQ);
	EXPECT("REP");
	CHECK_EQ(script.wire[31], 1);
	peer_sends(&peer, DCM_RTU);
	peer_sends(&peer, DCM_RTU);
	peer_sends(&peer, DCM_REQ);
	pass_ms(3600000);
	EXPECT("established");
}

TEST(replied, a_dreq_stands_in_for_a_lost_rtu)
{
	struct peer peer = start_script();
	struct exchange *exchange = get_replied(&peer);

	peer_sends(&peer, DCM_DREQ);
	EXPECT("established DREP disconnected");
	close_silently(exchange);
}

TEST(replied, a_reject_stops_the_repeats)
{
	struct peer peer = start_script();
	struct exchange *exchange;

	peer.redapl = true;
	exchange = get_replied(&peer);
	peer.our_id = 0;
	peer_sends(&peer, DCM_REJECT);
	EXPECT("rejected");
	close_silently(exchange);
}

TEST(replied, closing_reaches_a_peer_that_may_be_connected)
{
	struct peer peer = start_script();

	exchange_close(get_replied(&peer));
	EXPECT("DREQ");
	ms_until_next();
	peer.count = 1;
	peer_sends(&peer, DCM_REQ);
	peer_sends(&peer, DCM_DREP);
	EXPECT("DREQ REJECT");
	peer_sends(&peer, DCM_RTU);
	EXPECT("DREQ");
	finish_script();
}

TEST(connected, a_lost_rtu_is_repeated)
{
	struct peer peer = start_script();

	get_connected(&peer, true);
	pass_ms(3600000);
	peer_sends(&peer, DCM_REP);
	EXPECT("RTU");
}

TEST(connected, a_dreq_is_reported_once_and_always_answered)
{
	struct peer peer = start_script();

	for (int active = 0; active <= 1; active++) {
		struct exchange *exchange = get_connected(&peer, active);

		peer_sends(&peer, DCM_DREQ);
		peer_sends(&peer, DCM_DREQ);
		exchange_close(exchange);
		peer_sends(&peer, DCM_DREQ);
		EXPECT("DREP disconnected DREP DREP");
		check_addressed_to(&peer);
		finish_script();
	}
}

/* OFA raises a repeat again once it has forgotten the request, and a consumer may reject that. */
TEST(connected, only_our_own_peers_reject_ends_it)
{
	struct peer peer = start_script();

	for (int redapl = 0; redapl <= 1; redapl++) {
		peer.redapl = redapl;
		get_connected(&peer, true);
		peer_sends(&peer, DCM_REJECT);
		EXPECT(redapl ? "disconnected" : "");
	}
}

TEST(closing, a_lost_dreq_or_drep_is_made_good)
{
	struct peer peer = start_script();

	for (int active = 0; active <= 1; active++) {
		exchange_close(get_connected(&peer, active));
		EXPECT("DREQ");
		ms_until_next();
		EXPECT("DREQ");
		peer_sends(&peer, DCM_DREP);
		finish_script();
	}
}

TEST(closing, dreqs_cross)
{
	struct peer peer = start_script();

	exchange_close(get_connected(&peer, true));
	peer_sends(&peer, DCM_DREQ);
	EXPECT("DREQ DREP");
	finish_script();
}

/* OFA takes no DREQ until it has had the RTU. */
TEST(closing, a_repeated_reply_gets_the_rtu_and_the_dreq)
{
	struct peer peer = start_script();

	exchange_close(get_connected(&peer, true));
	peer_sends(&peer, DCM_REP);
	EXPECT("DREQ RTU DREQ");
	pass_ms(40000);
	happened();
	peer_sends(&peer, DCM_REP);
	EXPECT("RTU DREQ");
	finish_script();
}

TEST(lookup, ends_in_silence_and_goes_on_answering_replies)
{
	struct peer peer = start_script();

	peer.datagram = true;
	exchange_close(get_connected(&peer, false));
	exchange_close(get_connected(&peer, true));
	for (int i = 0; i < 9; i++) {
		pass_ms(800 << i);
		peer_sends(&peer, DCM_REP);
		EXPECT("RTU");
		check_addressed_to(&peer);
	}
	finish_script();
}

TEST(lookup, a_withdrawn_accept_sends_no_dreq)
{
	struct peer peer = start_script();

	peer.datagram = true;
	exchange_close(get_replied(&peer));
	peer_sends(&peer, DCM_RTU);
	EXPECT("REJECT");
	finish_script();
}

TEST(node, leaving_says_goodbye_once_to_those_who_wait)
{
	struct peer peer = start_script();

	get_offered(&peer);
	peer.port++;
	get_replied(&peer);
	peer.port++;
	exchange_reject(get_offered(&peer), &reason);
	EXPECT("CONSUMER_REJECT:busy");
	get_connected(&peer, true);
	exchange_close(get_connected(&peer, true));
	we_connect(&peer);
	EXPECT("DREQ REQ");
	ucm_node_leave(&script.node);
	EXPECT("REJECT DREQ DREQ DREQ REJECT");
	ucm_node_clear(&script.node);
	CHECK_EQ(script.heap.in_use, 0);
	finish_script();
}

TEST(node, leaving_repeats_only_the_dreqs_that_are_unanswered)
{
	struct peer peers[3];

	peers[0] = peers[1] = peers[2] = start_script();
	for (int i = 0; i < COUNT_OF(peers); i++)
		get_connected(&peers[i], true);
	script.leaving = true;
	ucm_node_leave(&script.node);
	EXPECT("DREQ DREQ DREQ");
	peer_sends(&peers[0], DCM_DREP);
	peer_sends(&peers[0], DCM_DREP);
	peer_sends(&peers[1], DCM_DREQ);
	peer_sends(&peers[2], DCM_REQ);
	EXPECT("DREP");
	CHECK_EQ(script.node.unanswered_goodbyes, 1);
	ucm_node_leave(&script.node);
	EXPECT("DREQ");
	check_addressed_to(&peers[2]);
}

TEST(node, runs_out_of_memory_at_each_step)
{
	struct peer peer = start_script(), dialled = peer;

	for (unsigned allocation = 1; allocation <= 2; allocation++) {
		script.heap.fails_in = allocation;
		CHECK(!we_connect(&dialled));
	}
	script.heap.fails_in = 1;
	peer_sends(&peer, DCM_REQ);
	finish_script();

	get_offered(&peer);
	script.heap.fails_in = 1;
	we_accept(&peer, script.offered);
	EXPECT("REJECT failed");
	close_silently(script.offered);

	get_offered(&peer);
	script.heap.fails_in = 1;
	exchange_reject(script.offered, &reason);
	peer.count = 1;
	peer_sends(&peer, DCM_REQ);
	EXPECT("CONSUMER_REJECT:busy REJECT");
	finish_script();
}
