/* When messages are repeated and exchanges forgotten, and what the settings change. */
#include "test/dcm/script.h"

static void set(const char *name, const char *value)
{
	CHECK_EQ(setenv(name, value, 1), 0);
}

/* @word is sent after @base ms, or up to a quarter more. Returns how long it took. */
static uint64_t expect_after(const char *word, uint64_t base)
{
	uint64_t waited = ms_until_next();

	EXPECT(word);
	CHECK_AT_LEAST(waited, base);
	CHECK_AT_MOST(waited, base + base / 4);
	return waited;
}

/* Waits double from @first to @longest, and end with @last after just @patience. */
static void check_repeats(const char *word, uint64_t first, uint64_t longest, uint64_t patience,
			  const char *last)
{
	uint64_t base = first, waited = 0;

	for (int count = 1; waited + base + base / 4 < patience; count++) {
		note_step("repeat %d", count);
		waited += expect_after(word, base);
		/* OFA would raise a request with count 0 again. */
		if (strcmp(word, "DREQ"))
			CHECK_EQ(script.wire[31], MIN(count, 255));
		base = MIN(2 * base, longest);
	}
	pass_ms(patience - waited - 1);
	const char *meanwhile = happened();

	CHECK(!*meanwhile || !strcmp(meanwhile, word));
	CHECK_EQ(ms_until_next(), 1);
	EXPECT(last);
}

static void check_request(uint64_t first, uint64_t longest, uint64_t patience)
{
	struct peer peer = start_script();
	struct exchange *exchange = we_connect(&peer);

	EXPECT("REQ");
	check_repeats("REQ", first, longest, patience, "REJECT unreachable");
	exchange_close(exchange);
	finish_script();
}

static void check_reply(uint64_t first, uint64_t longest, uint64_t patience)
{
	struct peer peer = start_script();
	struct exchange *exchange = get_replied(&peer);

	check_repeats("REP", first, longest, patience, "DREQ unreachable");
	exchange_close(exchange);
	finish_script();
}

static void check_dreq(uint64_t first, uint64_t longest, uint64_t patience)
{
	struct peer peer = start_script();

	exchange_close(get_connected(&peer, true));
	EXPECT("DREQ");
	check_repeats("DREQ", first, longest, patience, "DREQ");
	finish_script();
}

static void check_forgotten_after(uint64_t duration)
{
	happened();
	pass_ms(duration - 1);
	CHECK(script.heap.in_use);
	pass_ms(1);
	CHECK_EQ(script.heap.in_use, 0);
}

static void check_lingering(uint64_t duration)
{
	struct peer peer = start_script();

	exchange_close(get_connected(&peer, false));
	peer_sends(&peer, DCM_DREP);
	check_forgotten_after(duration);
}

TEST(timers, defaults)
{
	check_request(800, 3200, 409600);
	check_reply(800, 3200, 409600);
	check_dreq(200, 3200, 30000);
	check_lingering(60000);
}

TEST(timers, rep_time)
{
	set("DAPL_UCM_REP_TIME", "2000");
	check_request(2000, 8000, 1024000);
	check_reply(800, 3200, 409600);
}

TEST(timers, rtu_time)
{
	set("DAPL_UCM_RTU_TIME", "100");
	check_request(800, 3200, 409600);
	check_reply(100, 400, 51200);
}

TEST(timers, long_first_waits_grow_little_or_not_at_all)
{
	set("DAPL_UCM_REP_TIME", "8000");
	set("DAPL_UCM_RTU_TIME", "16000");
	check_request(8000, 12800, 4096000);
	check_reply(16000, 16000, 8192000);
}

TEST(timers, retry)
{
	set("DAPL_UCM_RETRY", "7");
	check_request(800, 3200, 51200);
	check_reply(800, 3200, 51200);
}

TEST(timers, a_retry_of_1_sends_once)
{
	set("DAPL_UCM_RETRY", "1");
	check_request(800, 800, 800);
}

TEST(timers, the_largest_values_do_not_overflow)
{
	set("DAPL_UCM_REP_TIME", "86400000");
	set("DAPL_UCM_RETRY", "1000");
	check_request(86400000, 86400000, INT32_MAX);
}

TEST(timers, drep_time)
{
	set("DAPL_UCM_DREP_TIME", "50");
	check_dreq(50, 800, 30000);
}

TEST(timers, dreq_retry)
{
	set("DAPL_UCM_DREQ_RETRY", "9");
	check_dreq(200, 3200, 102400);
}

TEST(timers, wait_time)
{
	set("DAPL_UCM_WAIT_TIME", "10000");
	check_lingering(10000);
}

TEST(timers, a_short_wait_time_does_not_forget_a_reject_between_repeats)
{
	struct peer peer;

	set("DAPL_UCM_WAIT_TIME", "10000");
	peer = start_script();
	peer.redapl = true;
	exchange_reject(get_offered(&peer), NULL);
	pass_ms(3 * 16000);
	peer_sends(&peer, DCM_REQ);
	EXPECT("REJECT REJECT");
	check_forgotten_after(51200);
}

TEST(timers, a_peer_that_says_wait_is_asked_seldom_and_without_end)
{
	struct peer peer = start_script();

	peer.redapl = true;
	we_connect(&peer);
	EXPECT("REQ");
	expect_after("REQ", 800);
	for (int count = 2; count < 300; count++) {
		peer_sends(&peer, DCM_WAIT);
		expect_after("REQ", 800 << MIN(count, 4));
		CHECK_EQ(script.wire[31], MIN(count, 255));
	}
	peer_sends(&peer, DCM_REP);
	EXPECT("replied RTU established");
}

TEST(timers, a_lost_wait_leaves_the_whole_patience)
{
	struct peer peer;

	set("DAPL_UCM_RETRY", "5");
	peer = start_script();
	peer.redapl = true;
	we_connect(&peer);
	for (int i = 0; i < 4; i++) {
		happened();
		peer_sends(&peer, DCM_WAIT);
		ms_until_next();
	}
	EXPECT("REQ");
	for (int i = 0; i < 3; i++)
		expect_after("REQ", 3200);
}

TEST(timers, the_repeats_of_a_burst_are_spread)
{
	struct peer peer = start_script();
	int moments = 0;

	for (int i = 0; i < 100; i++)
		we_connect(&peer);
	happened();
	for (uint64_t now = ms_until_next(); now <= 1000; now += ms_until_next(), moments++)
		happened();
	CHECK_AT_LEAST(moments, 50);
}
