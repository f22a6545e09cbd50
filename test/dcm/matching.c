/* Telling connections apart when their ports are alike. */
#include "test/dcm/script.h"

TEST(match, needs_both_ports_the_cm_qp_and_the_lid)
{
	struct peer peer = start_script();

	for (int active = 0; active <= 1; active++) {
		get_connected(&peer, active);
		for (int field = 0; field < 5; field++) {
			struct peer other = peer;

			other.port += field == 0;
			other.our_port += field == 1;
			other.cm_qp += field == 2;
			other.lid += field == 3;
			other.our_id += (field == 4) << 30;
			peer_sends(&other, DCM_DREQ);
			EXPECT("DREP");
		}
		peer.our_id = 0;
		peer_sends(&peer, DCM_DREQ);
		EXPECT("DREP disconnected");
	}
}

TEST(match, ids_from_before_version_8_are_not_trusted)
{
	struct peer peer = start_script();

	peer.version = 7;
	get_replied(&peer);
	peer.our_id = 0xdeadbeef;
	peer_sends(&peer, DCM_RTU);
	EXPECT("established");
}

/* Every host of an OFA job may dial from the same port and QP number. */
TEST(match, peers_that_differ_only_in_lid_spread_over_the_table)
{
	struct peer peer = start_script();
	const struct table *table = &script.node.by_key;

	for (peer.lid = 1; peer.lid <= 500; peer.lid++)
		get_offered(&peer);
	for (size_t i = 0; i <= table->mask; i++) {
		size_t length = 0;

		for (const struct table_node *node = table->buckets[i]; node; node = node->next)
			length++;
		CHECK_AT_MOST(length, 4 * table->count / (table->mask + 1));
	}
}

TEST(match, both_dial_the_others_port)
{
	struct peer dialled = start_script();

	for (int round = 0; round < 4; round++, dialled.lid++) {
		struct exchange *active = we_connect(&dialled), *passive;
		struct peer dialler;

		EXPECT("REQ");
		dialled.redapl = round & 1;
		dialler = dialled;
		dialler.id++;
		passive = get_replied(&dialler);
		peer_sends(&dialler, DCM_RTU);
		peer_sends(&dialled, DCM_REP);
		EXPECT("established replied RTU established");
		peer_sends(round & 2 ? &dialler : &dialled, DCM_DREQ);
		EXPECT("DREP disconnected");
		CHECK_EQ(active->state, round & 2 ? EXCHANGE_CONNECTED : EXCHANGE_OVER);
		CHECK_EQ(passive->state, round & 2 ? EXCHANGE_OVER : EXCHANGE_CONNECTED);
	}
}

/* Such a reject has no id of ours. From OFA it refuses our request; from redapl it ends its own. */
TEST(match, a_reject_when_both_dial)
{
	struct peer dialled = start_script();

	for (int redapl = 0; redapl <= 1; redapl++) {
		struct exchange *active = we_connect(&dialled), *passive;
		struct peer dialler = dialled;

		EXPECT("REQ");
		dialler.redapl = redapl;
		dialler.our_id = 0;
		passive = get_offered(&dialler);
		peer_sends(&dialler, DCM_REJECT);
		EXPECT(redapl ? "" : "rejected");
		CHECK_EQ(active->state, redapl ? EXCHANGE_REQUESTED : EXCHANGE_OVER);
		CHECK_EQ(passive->state, redapl ? EXCHANGE_OVER : EXCHANGE_OFFERED);
	}
}

TEST(match, a_second_accept_of_one_request_is_rejected)
{
	struct peer peer = start_script();

	peer.redapl = true;
	get_connected(&peer, true);
	peer.id++;
	peer_sends(&peer, DCM_REP);
	peer_sends(&peer, DCM_DREQ);
	EXPECT("REJECT DREP");
}

TEST(match, repeats_are_recognised_with_no_count)
{
	struct peer peer = start_script();

	for (int redapl = 0; redapl <= 1; redapl++, peer.port++) {
		peer.redapl = redapl;
		peer.version = redapl ? 9 : 7;
		get_offered(&peer);
		peer_sends(&peer, DCM_REQ);
		peer_sends(&peer, DCM_REQ);
		we_accept(&peer, script.offered);
		peer_sends(&peer, DCM_REQ);
		peer_sends(&peer, DCM_RTU);
		peer_sends(&peer, DCM_REQ);
		EXPECT(redapl ? "WAIT WAIT REP REP established" : "REP REP established");
	}
}

TEST(reuse, ofa_dials_again_at_once_with_all_the_same_numbers)
{
	struct peer peer = start_script();

	for (int i = 0; i < 6; i++) {
		struct exchange *exchange;

		peer.version = i < 3 ? 9 : 7;
		exchange = get_connected(&peer, false);
		peer_sends(&peer, DCM_DREQ);
		EXPECT("DREP disconnected");
		exchange_close(exchange);
	}
	finish_script();
}

TEST(reuse, a_new_request_ends_a_connection_whose_dreq_was_lost)
{
	struct peer peer = start_script();
	struct exchange *first = get_connected(&peer, false);

	peer_sends(&peer, DCM_REQ);
	EXPECT("disconnected requested");
	exchange_close(first);
	pass_ms(3600000);
	we_accept(&peer, script.offered);
	peer_sends(&peer, DCM_RTU);
	EXPECT("REP established");
}

TEST(reuse, a_new_request_stops_our_dreqs)
{
	struct peer peer = start_script();

	exchange_close(get_connected(&peer, false));
	peer_sends(&peer, DCM_REQ);
	pass_ms(3600000);
	EXPECT("DREQ requested");
}

TEST(reuse, a_new_request_is_heard_although_its_first_message_was_lost)
{
	struct peer peer = start_script();

	for (int over = 0; over <= 1; over++, peer.port++) {
		peer.count = 0;
		get_connected(&peer, false);
		if (over) {
			peer_sends(&peer, DCM_DREQ);
			EXPECT("DREP disconnected");
			exchange_close(script.offered);
		}
		peer.count = 1;
		peer_sends(&peer, DCM_REQ);
		peer_sends(&peer, DCM_REQ);
		EXPECT("");
		peer.count = 2;
		peer_sends(&peer, DCM_REQ);
		EXPECT(over ? "requested" : "disconnected requested");
	}
}

TEST(reuse, another_qp_id_or_service_makes_a_counted_request_new)
{
	struct peer peer = start_script();

	peer.count = 1;
	for (int field = 0; field < 4; field++) {
		peer.qp += field == 1;
		peer.id += field == 2;
		peer.our_port += field == 3;
		get_offered(&peer);
	}
}

TEST(reuse, an_old_peer_is_not_rejected_for_ever)
{
	struct peer peer = start_script();

	peer.version = 7;
	exchange_reject(get_offered(&peer), &(struct private_data){ .size = 0 });
	peer_sends(&peer, DCM_REQ);
	peer_sends(&peer, DCM_REQ);
	EXPECT("CONSUMER_REJECT CONSUMER_REJECT requested");
}

/* OFA timed out, dialled again, and took the first request's reply: its QP has the wrong peer. */
TEST(reuse, the_rtu_of_an_earlier_reply_establishes_nothing)
{
	struct peer peer = start_script(), earlier;

	get_replied(&peer);
	earlier = peer;
	peer_sends(&peer, DCM_REQ);
	we_accept(&peer, script.offered);
	peer_sends(&earlier, DCM_RTU);
	EXPECT("disconnected requested REP");
}

TEST(reuse, our_ports_go_round_and_skip_those_in_use)
{
	struct peer peer = start_script();
	struct exchange *closing = get_connected(&peer, true), *rested;
	static bool used[UINT16_MAX + 1];

	used[0] = used[peer.our_port] = true;
	exchange_close(closing);
	for (int i = 1; i < UINT16_MAX; i++) {
		rested = we_connect(&peer);
		CHECK(rested && !used[peer.our_port]);
		used[peer.our_port] = true;
		happened();
	}
	CHECK(!we_connect(&peer));
	exchange_close(rested);
	CHECK(we_connect(&peer));
	peer.lid++;
	CHECK(we_connect(&peer));
}
