/* What a post checks, and the completion flags. */
#include "test/conformance/conformance.h"

enum kind {
	SEND,
	WRITE,
	RECV,
	READ,
	KINDS
};

static struct waiter waiter;

static DAT_RETURN post(enum kind kind, DAT_COUNT count, DAT_LMR_TRIPLET *segments, unsigned flags)
{
	const DAT_RMR_TRIPLET *remote = REMOTE(server.buffer, 0, SIDE_BUFFER_SIZE);

	switch (kind) {
	case SEND:
		return dat_ep_post_send(client.ep, count, segments, COOKIE(0), flags);
	case WRITE:
		return dat_ep_post_rdma_write(client.ep, count, segments, COOKIE(0), remote, flags);
	case RECV:
		return dat_ep_post_recv(client.ep, count, segments, COOKIE(0), flags);
	default:
		return dat_ep_post_rdma_read(client.ep, count, segments, COOKIE(0), remote, flags);
	}
}

static uint64_t waiter_s_cookie(void)
{
	CHECK_OK(join_waiter(&waiter));
	return waiter.event.event_data.dto_completion_event_data.user_cookie.as_64;
}

TEST(post, checks_each_segment)
{
	struct buffer foreign, freed, unwritable;
	struct side other;

	open_connected();
	other = client;
	other.pz = new_pz(&client);
	foreign = new_buffer(&other, 100, DAT_MEM_PRIV_ALL_FLAG);
	unwritable = new_buffer(&client, 100, DAT_MEM_PRIV_LOCAL_READ_FLAG);
	freed = new_buffer(&client, 100, DAT_MEM_PRIV_ALL_FLAG);
	CHECK_OK(try_write(&(struct side){ .ep = client.ep, .buffer = freed }, &server.buffer, 0, 8,
			   1, 0));
	expect_request(&client, 1, 8);
	CHECK_OK(dat_lmr_free(freed.lmr));
	for (enum kind kind = 0; kind < KINDS; kind++) {
		DAT_LMR_TRIPLET wrapping = { UINT64_MAX - 3, 8, client.buffer.key };
		DAT_LMR_TRIPLET second_bad[] = { *LOCAL(client.buffer, 0, 8), *LOCAL(freed, 0, 8) };

		CHECK_ERROR(post(kind, 1, LOCAL(freed, 0, 8), 0), DAT_PRIVILEGES_VIOLATION);
		CHECK_ERROR(post(kind, 1, LOCAL(foreign, 0, 8), 0), DAT_PROTECTION_VIOLATION);
		CHECK_ERROR(post(kind, 1, LOCAL(client.buffer, -1, 8), 0), DAT_INVALID_PARAMETER);
		CHECK_ERROR(post(kind, 1, LOCAL(client.buffer, SIDE_BUFFER_SIZE - 7, 8), 0),
			    DAT_INVALID_PARAMETER);
		CHECK_ERROR(post(kind, 1, &wrapping, 0), DAT_INVALID_PARAMETER);
		if (kind != READ)
			CHECK_ERROR(post(kind, 2, second_bad, 0), DAT_PRIVILEGES_VIOLATION);
		if (kind >= RECV)
			CHECK_ERROR(post(kind, 1, LOCAL(unwritable, 0, 8), 0),
				    DAT_PRIVILEGES_VIOLATION);
	}
	check_connected(&client, &server);
}

TEST(post, checks_counts_and_flags)
{
	DAT_LMR_TRIPLET five[5];

	open_connected();
	for (int i = 0; i < 5; i++)
		five[i] = *LOCAL(client.buffer, i, 1);
	for (enum kind kind = 0; kind < KINDS; kind++) {
		CHECK_BAD_ARG(post(kind, -1, five, 0), 2);
		CHECK_BAD_ARG(post(kind, 5, five, 0), 2);
		CHECK_BAD_ARG(post(kind, 1, NULL, 0), 3);
		CHECK_ERROR(post(kind, 1, five, 0x4000), DAT_INVALID_PARAMETER);
	}
	CHECK_BAD_ARG(dat_ep_post_rdma_write(client.ep, 1, five, COOKIE(0), NULL, 0), 5);
	CHECK_BAD_ARG(dat_ep_post_rdma_read(client.ep, 1, five, COOKIE(0), NULL, 0), 5);
	CHECK_ERROR(dat_ep_post_rdma_write(client.ep, 2, five, COOKIE(0),
					   REMOTE(server.buffer, 0, 1), 0),
		    DAT_LENGTH_ERROR);
	check_connected(&client, &server);
}

TEST(post, requests_need_a_connection)
{
	open_pair();
	CHECK_SUBTYPE(try_send(&client, 0, 8, 1, 0), DAT_INVALID_STATE,
		      DAT_INVALID_STATE_EP_UNCONNECTED);
	request_connection(&client, &server);
	CHECK_ERROR(try_send(&client, 0, 8, 1, 0), DAT_INVALID_STATE);
	CHECK_ERROR(try_write(&client, &server.buffer, 0, 8, 1, 0), DAT_INVALID_STATE);
	CHECK_ERROR(try_read(&client, &server.buffer, 0, 8, 1, 0), DAT_INVALID_STATE);
	post_recv(&client, 0, 8, 1);
	expect_empty(client.request_evd);
}

TEST(post, slot_is_held_until_its_event_is_taken)
{
	open_connected();
	for (int n = 0; n < 16; n++) {
		post_recv(&server, 0, 8, n);
		post_send(&client, 0, 8, n);
	}
	AWAIT(count_events(client.request_evd) == 16 && count_events(server.recv_evd) == 16);
	for (int n = 0; n < 40; n++) {
		CHECK_ERROR(try_recv(&server, 0, 8, 0, 0), DAT_INSUFFICIENT_RESOURCES);
		CHECK_ERROR(try_send(&client, 0, 8, 0, 0), DAT_INSUFFICIENT_RESOURCES);
		expect_receive(&server, n, 8);
		expect_request(&client, n, 8);
		post_recv(&server, 0, 8, n + 16);
		post_send(&client, 0, 8, n + 16);
	}
}

TEST(flags, suppressed_success_gives_no_event_and_frees_its_slot)
{
	open_connected();
	for (int round = 0; round < 10; round++) {
		for (int n = 0; n < 15; n++)
			CHECK_OK(try_write(&client, &server.buffer, 0, 8, n,
					   DAT_COMPLETION_SUPPRESS_FLAG));
		post_write(&client, &server.buffer, 0, 8, 99);
		expect_request(&client, 99, 8);
	}
	expect_empty(client.request_evd);
}

/* A slot is free only once the library has learnt of the success. */
static bool found_a_slot(DAT_RETURN status)
{
	if (status)
		CHECK_ERROR(status, DAT_INSUFFICIENT_RESOURCES);
	return !status;
}

TEST(flags, suppressed_alone_free_their_slots)
{
	open_connected();
	for (int n = 0; n < 100; n++) {
		post_recv(&server, 0, 8, n);
		AWAIT(found_a_slot(try_send(&client, 0, 8, n, DAT_COMPLETION_SUPPRESS_FLAG)));
		expect_receive(&server, n, 8);
	}
	/* A read shows that all before it are done. */
	AWAIT(found_a_slot(try_read(&client, &server.buffer, 0, 8, 100, 0)));
	expect_request(&client, 100, 8);
	disconnect_sides(&client, &server, DAT_CLOSE_ABRUPT_FLAG);
	expect_empty(client.request_evd);
}

TEST(flags, suppressed_success_gives_no_event_at_teardown)
{
	open_connected();
	post_recv(&server, 0, 8, 1);
	CHECK_OK(try_send(&client, 0, 8, 2, DAT_COMPLETION_SUPPRESS_FLAG));
	expect_receive(&server, 1, 8);
	transfer(&server, &client, 8);
	disconnect_sides(&server, &client, DAT_CLOSE_GRACEFUL_FLAG);
	expect_empty(client.request_evd);
}

TEST(flags, unsignalled_is_queued_but_wakes_nobody)
{
	open_pair();
	use_completion_flags(&client, DAT_COMPLETION_DEFAULT_FLAG, DAT_COMPLETION_UNSIGNALLED_FLAG);
	connect_sides(&client, &server);
	start_waiter(&waiter, client.request_evd, 1);
	CHECK_OK(try_write(&client, &server.buffer, 0, 8, 1, DAT_COMPLETION_UNSIGNALLED_FLAG));
	expect_still_waiting(&waiter);
	/* With the default flags a post notifies even here, as MVAPICH2 needs. */
	post_write(&client, &server.buffer, 0, 8, 2);
	CHECK_EQ(waiter_s_cookie(), 1);
	expect_request(&client, 2, 8);
}

TEST(flags, unsignalled_triggers_no_cno_and_can_be_dequeued)
{
	DAT_EVD_HANDLE ready;
	DAT_CNO_HANDLE cno;
	DAT_EVENT event;

	open_pair();
	use_completion_flags(&server, DAT_COMPLETION_UNSIGNALLED_FLAG, DAT_COMPLETION_DEFAULT_FLAG);
	connect_sides(&client, &server);
	cno = new_cno(&server);
	CHECK_OK(dat_evd_modify_cno(server.recv_evd, cno));
	CHECK_OK(try_recv(&server, 0, 8, 1, DAT_COMPLETION_UNSIGNALLED_FLAG));
	post_send(&client, 0, 8, 2);
	expect_request(&client, 2, 8);
	CHECK_RETURN(dat_cno_wait(cno, QUIET_US, &ready), DAT_QUEUE_EMPTY);
	AWAIT(dat_evd_dequeue(server.recv_evd, &event) == DAT_SUCCESS);
	CHECK_EQ(event.event_data.dto_completion_event_data.user_cookie.as_64, 1);
}

static void start_solicited_wait(void)
{
	open_pair();
	use_completion_flags(&server, DAT_COMPLETION_SOLICITED_WAIT_FLAG,
			     DAT_COMPLETION_DEFAULT_FLAG);
	connect_sides(&client, &server);
	post_recv(&server, 0, 8, 1);
	post_recv(&server, 0, 8, 2);
	start_waiter(&waiter, server.recv_evd, 1);
}

TEST(flags, solicited_wait_sleeps_until_a_solicited_send)
{
	start_solicited_wait();
	if (on_soft_iwarp(&client)) {
		close_pair();
		join_waiter(&waiter);
		exclude("on Soft-iWARP every receive wakes a sleeper");
	}
	post_send(&client, 0, 8, 1);
	expect_request(&client, 1, 8);
	expect_still_waiting(&waiter);
	CHECK_OK(try_send(&client, 0, 8, 2, DAT_COMPLETION_SOLICITED_WAIT_FLAG));
	CHECK_EQ(waiter_s_cookie(), 1);
	expect_receive(&server, 2, 8);
}

TEST(flags, solicited_wait_wakes_for_a_flush)
{
	start_solicited_wait();
	disconnect_sides(&client, &server, DAT_CLOSE_ABRUPT_FLAG);
	CHECK_EQ(waiter_s_cookie(), 1);
	CHECK_EQ(waiter.event.event_data.dto_completion_event_data.status, DAT_DTO_ERR_FLUSHED);
}

/* The EVD may also take the server's requests, and the receives may come from an SRQ. */
static void check_only_solicited_triggers(bool shares_evd, bool uses_srq)
{
	DAT_SRQ_HANDLE srq = NULL;
	DAT_CNO_HANDLE cno;
	DAT_COUNT held;

	open_pair();
	if (on_soft_iwarp(&client))
		exclude("on Soft-iWARP every receive notifies");
	if (shares_evd)
		server.request_evd = server.recv_evd;
	use_completion_flags(&server, DAT_COMPLETION_SOLICITED_WAIT_FLAG,
			     DAT_COMPLETION_DEFAULT_FLAG);
	if (uses_srq)
		use_srq(&server, srq = new_srq(&server, 4));
	cno = new_cno(&server);
	CHECK_OK(dat_evd_modify_cno(server.recv_evd, cno));
	connect_sides(&client, &server);
	for (int round = 0; round < 3; round++) {
		for (int n = 1; n <= 2; n++)
			CHECK_OK(srq ? dat_srq_post_recv(srq, 1, LOCAL(server.buffer, 0, 8),
							 COOKIE(n))
				     : try_recv(&server, 0, 8, n, 0));
		start_cno_waiter(&waiter, cno);
		post_send(&client, 0, 8, 1);
		expect_request(&client, 1, 8);
		/* Nor may it trigger when a query comes upon it. */
		if (round)
			CHECK_OK(dat_ep_recv_query(server.ep, &held, NULL));
		expect_still_waiting(&waiter);
		CHECK_OK(try_send(&client, 0, 8, 2, DAT_COMPLETION_SOLICITED_WAIT_FLAG));
		CHECK_OK(join_waiter(&waiter));
		expect_receive(&server, 1, 8);
		expect_receive(&server, 2, 8);
		expect_request(&client, 2, 8);
	}
	if (!shares_evd)
		return;
	start_cno_waiter(&waiter, cno);
	post_write(&server, &client.buffer, 0, 8, 3);
	CHECK_OK(join_waiter(&waiter));
	expect_request(&server, 3, 8);
}

TEST(flags, unsolicited_receive_triggers_no_cno)
{
	check_only_solicited_triggers(false, false);
}

TEST(flags, unsolicited_receive_triggers_no_cno_where_requests_do)
{
	check_only_solicited_triggers(true, false);
}

TEST(flags, unsolicited_receive_from_an_srq_triggers_no_cno)
{
	check_only_solicited_triggers(false, true);
}

TEST(flags, unsolicited_receive_wakes_no_waiter_where_requests_do)
{
	open_pair();
	if (on_soft_iwarp(&client))
		exclude("on Soft-iWARP every receive notifies");
	server.request_evd = server.recv_evd;
	use_completion_flags(&server, DAT_COMPLETION_SOLICITED_WAIT_FLAG,
			     DAT_COMPLETION_DEFAULT_FLAG);
	connect_sides(&client, &server);
	post_recv(&server, 0, 8, 1);
	start_waiter(&waiter, server.recv_evd, 1);
	post_send(&client, 0, 8, 1);
	expect_request(&client, 1, 8);
	expect_still_waiting(&waiter);
	post_write(&server, &client.buffer, 0, 8, 2);
	CHECK_OK(join_waiter(&waiter));
	CHECK_EQ(waiter.more, 1);
}

TEST(flags, fence_waits_for_the_read_before_it)
{
	static const size_t sizes[] = { 8, 30000 };

	open_connected();
	for (int i = 0; i < COUNT_OF(sizes); i++) {
		fill(server.buffer.bytes, sizes[i], i);
		post_recv(&server, 32 * KIB, sizes[i], 1);
		post_read(&client, &server.buffer, 0, sizes[i], 2);
		CHECK_OK(try_send(&client, 0, sizes[i], 3, DAT_COMPLETION_BARRIER_FENCE_FLAG));
		expect_receive(&server, 1, sizes[i]);
		check_filled(server.buffer.bytes + 32 * KIB, sizes[i], i);
		expect_request(&client, 2, sizes[i]);
		expect_request(&client, 3, sizes[i]);
	}
}
