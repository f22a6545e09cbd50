/* The InfiniBand extensions on a connection: immediate data, atomics and counters. */
#include <unistd.h>

#include "test/conformance/conformance.h"

static DAT_RETURN try_immediate(size_t length, uint32_t data, unsigned flags)
{
	return dat_ib_post_rdma_write_immed(client.ep, 1, LOCAL(client.buffer, 0, length),
					    COOKIE(1), REMOTE(server.buffer, 0, length), data,
					    flags);
}

static DAT_RETURN try_add(const struct side *side, const struct buffer *target, uint64_t value)
{
	return dat_ib_post_fetch_and_add(side->ep, value, LOCAL(side->buffer, 0, 8), COOKIE(1),
					 REMOTE(*target, 0, 8), 0);
}

static DAT_RETURN try_swap(uint64_t expected, uint64_t value)
{
	return dat_ib_post_cmp_and_swap(client.ep, expected, value, LOCAL(client.buffer, 0, 8),
					COOKIE(1), REMOTE(server.buffer, 0, 8), 0);
}

/* Returns the immediate data. */
static uint32_t expect_ib_dto(DAT_EVD_HANDLE evd, DAT_IB_EXT_TYPE type, DAT_IB_DTOS operation,
			      size_t length)
{
	DAT_EVENT event;
	DAT_IB_EXTENSION_EVENT_DATA details = expect_extension(evd, DAT_IB_DTO_EVENT, type, &event);
	const DAT_DTO_COMPLETION_EVENT_DATA *dto = &event.event_data.dto_completion_event_data;

	CHECK_EQ(details.status, DAT_OP_SUCCESS);
	CHECK_EQ(dto->status, DAT_DTO_SUCCESS);
	CHECK_EQ(dto->user_cookie.as_64, 1);
	CHECK_EQ(dto->operation, operation);
	CHECK_EQ(dto->transfered_length, length);
	return details.val.immed.data;
}

static void expect_immediate(size_t length, uint32_t data)
{
	CHECK_EQ(expect_ib_dto(server.recv_evd, DAT_IB_RDMA_WRITE_IMMED_DATA, DAT_IB_DTO_RECV_IMMED,
			       length),
		 data);
	expect_ib_dto(client.request_evd, DAT_IB_RDMA_WRITE_IMMED, DAT_IB_DTO_RDMA_WRITE_IMMED,
		      length);
}

/* These two return what the target held. */
static uint64_t add(const struct side *side, uint64_t value)
{
	CHECK_OK(try_add(side, &server.buffer, value));
	expect_ib_dto(side->request_evd, DAT_IB_FETCH_AND_ADD, DAT_IB_DTO_FETCH_ADD, 8);
	return *(uint64_t *)side->buffer.bytes;
}

static uint64_t swap(uint64_t expected, uint64_t value)
{
	CHECK_OK(try_swap(expected, value));
	expect_ib_dto(client.request_evd, DAT_IB_CMP_AND_SWAP, DAT_IB_DTO_CMP_SWAP, 8);
	return *(uint64_t *)client.buffer.bytes;
}

static void open_with_immediates(void)
{
	open_connected();
	if (!has_feature(DAT_IB_ATTR_IMMED_DATA))
		CHECK_ERROR(try_immediate(8, 1, 0), DAT_MODEL_NOT_SUPPORTED);
	need_feature(DAT_IB_ATTR_IMMED_DATA);
}

static void open_with_atomics(void)
{
	open_connected();
	if (!has_feature(DAT_IB_ATTR_FETCH_AND_ADD)) {
		CHECK_ERROR(try_add(&client, &server.buffer, 1), DAT_MODEL_NOT_SUPPORTED);
		CHECK_ERROR(try_swap(0, 1), DAT_MODEL_NOT_SUPPORTED);
	}
	need_feature(DAT_IB_ATTR_FETCH_AND_ADD);
}

TEST(immediate, write_takes_a_receive_and_reports_its_length)
{
	static const size_t sizes[] = { 0, 5, 40000 };

	open_with_immediates();
	for (int i = 0; i < COUNT_OF(sizes); i++) {
		fill(client.buffer.bytes, sizes[i], i);
		post_recv(&server, 50000, 4, 1);
		CHECK_OK(try_immediate(sizes[i], 0x01020304 + i, 0));
		expect_immediate(sizes[i], 0x01020304 + i);
		check_filled(server.buffer.bytes, sizes[i], i);
	}
	check_zero(server.buffer.bytes + 50000, 4);
}

TEST(immediate, write_waits_for_a_receive)
{
	open_with_immediates();
	need_waiting_sends();
	CHECK_OK(try_immediate(8, 7, DAT_COMPLETION_SOLICITED_WAIT_FLAG));
	expect_quiet(client.request_evd);
	post_recv(&server, 100, 4, 1);
	expect_immediate(8, 7);
}

TEST(immediate, failure_is_a_plain_completion)
{
	open_with_immediates();
	post_recv(&server, 100, 4, 2);
	server.buffer.remote_key ^= 0x5a5a00;
	CHECK_OK(try_immediate(8, 7, 0));
	expect_access_refused(1);
	CHECK(expect_event(server.recv_evd, DAT_DTO_COMPLETION_EVENT)
		      .event_data.dto_completion_event_data.status != DAT_DTO_SUCCESS);
}

TEST(atomic, fetch_and_add_carries_and_wraps)
{
	open_with_atomics();
	CHECK_EQ(add(&client, UINT32_MAX), 0);
	CHECK_EQ(add(&client, 2), UINT32_MAX);
	CHECK_EQ(add(&client, UINT64_MAX), 0x100000001);
	CHECK_EQ(*(uint64_t *)server.buffer.bytes, 0x100000000);
	check_zero(server.buffer.bytes + 8, 8);
}

TEST(atomic, compare_and_swap_swaps_only_on_a_match)
{
	open_with_atomics();
	CHECK_EQ(swap(0, 0x1122334455667788), 0);
	CHECK_EQ(swap(0x55667788, 1), 0x1122334455667788);
	CHECK_EQ(*(uint64_t *)server.buffer.bytes, 0x1122334455667788);
	CHECK_EQ(swap(0x1122334455667788, 2), 0x1122334455667788);
	CHECK_EQ(*(uint64_t *)server.buffer.bytes, 2);
}

static void add_a_hundred_ones(void *side)
{
	for (int i = 0; i < 100; i++)
		add(side, 1);
}

TEST(atomic, adds_from_two_connections_are_all_counted)
{
	struct side active, passive;
	struct thread other;

	open_with_atomics();
	open_side(&active);
	passive = sibling(&server);
	connect_sides(&active, &passive);
	start_thread(&other, add_a_hundred_ones, &active);
	add_a_hundred_ones(&client);
	join_thread(&other);
	CHECK_EQ(add(&client, 0), 200);
	close_side(&active);
}

TEST(atomic, needs_eight_aligned_bytes)
{
	open_with_atomics();
	CHECK_ERROR(dat_ib_post_fetch_and_add(client.ep, 1, LOCAL(client.buffer, 0, 8), COOKIE(1),
					      REMOTE(server.buffer, 4, 8), 0),
		    DAT_INVALID_PARAMETER);
	CHECK_ERROR(dat_ib_post_fetch_and_add(client.ep, 1, LOCAL(client.buffer, 0, 4), COOKIE(1),
					      REMOTE(server.buffer, 0, 8), 0),
		    DAT_INVALID_PARAMETER);
	CHECK_ERROR(dat_ib_post_cmp_and_swap(client.ep, 0, 1, NULL, COOKIE(1),
					     REMOTE(server.buffer, 0, 8), 0),
		    DAT_INVALID_PARAMETER);
	CHECK_ERROR(dat_ib_post_cmp_and_swap(client.ep, 0, 1, LOCAL(client.buffer, 0, 8), COOKIE(1),
					     NULL, 0),
		    DAT_INVALID_PARAMETER);
	CHECK_EQ(add(&client, 1), 0);
}

TEST(atomic, needs_the_atomic_right)
{
	struct buffer target;

	open_with_atomics();
	target = new_buffer(&server, 8, DAT_MEM_PRIV_ALL_FLAG);
	CHECK_OK(try_add(&client, &target, 1));
	expect_access_refused(1);
	check_zero(target.bytes, 8);
}

TEST(extension, unknown_operations_are_refused)
{
	open_connected();
	CHECK_ERROR(dat_extension_op(client.ia, DAT_IB_COLLECTIVE_BARRIER_OP),
		    DAT_MODEL_NOT_SUPPORTED);
	CHECK_ERROR(dat_extension_op(client.ep, 999), DAT_INVALID_PARAMETER);
	check_connected(&client, &server);
}

static DAT_RETURN query_counters(DAT_HANDLE object, int which, DAT_UINT64 *values, bool reset)
{
	return dat_extension_op(object, DAT_IB_QUERY_COUNTERS_OP, which, values, (int)reset);
}

static DAT_UINT64 counter(DAT_HANDLE object, int which)
{
	DAT_UINT64 value = UINT64_MAX;

	CHECK_OK(query_counters(object, which, &value, false));
	return value;
}

TEST(counters, of_an_ia_count_objects_and_requests)
{
	DAT_UINT64 all[DCNT_IA_ALL_COUNTERS];
	struct side refused;

	open_connected();
	refused = sibling(&client);
	CHECK_OK(dat_cr_reject(request_connection(&refused, &server), 0, NULL));
	CHECK_OK(dat_pz_free(new_pz(&server)));
	CHECK_OK(dat_srq_free(new_srq(&server, 4)));
	CHECK_OK(query_counters(server.ia, DCNT_IA_ALL_COUNTERS, all, true));
	CHECK_EQ(all[DCNT_IA_PZ_CREATE], 2);
	CHECK_EQ(all[DCNT_IA_PZ_FREE], 1);
	CHECK_EQ(all[DCNT_IA_LMR_CREATE], 1);
	CHECK_EQ(all[DCNT_IA_EP_CREATE], 1);
	CHECK_EQ(all[DCNT_IA_EP_FREE], 0);
	CHECK_EQ(all[DCNT_IA_SRQ_FREE], 1);
	CHECK_EQ(all[DCNT_IA_PSP_CREATE_ANY], 1);
	CHECK_EQ(all[DCNT_IA_SP_CR], 2);
	CHECK_EQ(all[DCNT_IA_SP_CR_ACCEPTED], 1);
	CHECK_EQ(all[DCNT_IA_SP_CR_REJECTED], 1);
	CHECK_EQ(counter(server.ia, DCNT_IA_PZ_CREATE), 0);
	CHECK_EQ(counter(client.ia, DCNT_IA_EP_CREATE), 2);
}

TEST(counters, of_an_endpoint_count_operations_and_bytes)
{
	DAT_UINT64 value;

	open_connected();
	transfer(&client, &server, 100);
	transfer(&client, &server, 20);
	post_write(&client, &server.buffer, 0, 300, 1);
	post_read(&client, &server.buffer, 0, 400, 2);
	CHECK_EQ(counter(client.ep, DCNT_EP_CONNECT), 1);
	CHECK_EQ(counter(client.ep, DCNT_EP_POST_SEND), 2);
	CHECK_EQ(counter(client.ep, DCNT_EP_POST_SEND_DATA), 120);
	CHECK_EQ(counter(client.ep, DCNT_EP_POST_WRITE_DATA), 300);
	CHECK_EQ(counter(client.ep, DCNT_EP_POST_READ_DATA), 400);
	CHECK_EQ(counter(server.ep, DCNT_EP_POST_RECV), 2);
	CHECK_EQ(counter(server.ep, DCNT_EP_RECV_DATA), 120);
	CHECK_OK(query_counters(client.ep, DCNT_EP_POST_SEND, &value, true));
	CHECK_EQ(value, 2);
	CHECK_EQ(counter(client.ep, DCNT_EP_POST_SEND), 0);
	CHECK_EQ(counter(client.ep, DCNT_EP_POST_SEND_DATA), 120);
}

TEST(counters, of_an_evd_count_waits_and_dequeues)
{
	DAT_EVD_HANDLE evd;

	open_bare(&client);
	evd = new_evd(&client, 4, DAT_EVD_SOFTWARE_FLAG);
	post_software_event(evd, 1);
	post_software_event(evd, 2);
	expect_software_event(evd, 1);
	expect_queued(evd, DAT_SOFTWARE_EVENT);
	expect_empty(evd);
	expect_empty(evd);
	CHECK_EQ(counter(evd, DCNT_EVD_WAIT), 1);
	CHECK_EQ(counter(evd, DCNT_EVD_DEQUEUE), 3);
	CHECK_EQ(counter(evd, DCNT_EVD_DEQUEUE_FOUND), 1);
	CHECK_EQ(counter(evd, DCNT_EVD_DEQUEUE_NOT_FOUND), 2);
}

TEST(counters, print_goes_to_stderr)
{
	const char *text;

	open_connected();
	transfer(&client, &server, 12345);
	begin_capture(STDERR_FILENO);
	CHECK_OK(dat_extension_op(client.ep, DAT_IB_PRINT_COUNTERS_OP, DCNT_EP_POST_SEND_DATA, 0));
	text = end_capture();
	CHECK_CONTAINS(text, "POST_SEND_DATA");
	CHECK_CONTAINS(text, "12345");

	begin_capture(STDERR_FILENO);
	CHECK_OK(dat_extension_op(client.ia, DAT_IB_PRINT_COUNTERS_OP, DCNT_IA_ALL_COUNTERS, 1));
	CHECK_OK(dat_extension_op(client.request_evd, DAT_IB_PRINT_COUNTERS_OP,
				  DCNT_EVD_ALL_COUNTERS, 0));
	text = end_capture();
	CHECK_CONTAINS(text, "PZ_CREATE");
	CHECK_CONTAINS(text, "EVD_WAIT");
	CHECK_EQ(counter(client.ia, DCNT_IA_PZ_CREATE), 0);
}

TEST(counters, refuse_bad_arguments)
{
	DAT_UINT64 value;

	open_side(&client);
	CHECK_ERROR(query_counters(client.pz, 0, &value, false), DAT_INVALID_HANDLE);
	CHECK_ERROR(query_counters(client.ep, -1, &value, false), DAT_INVALID_PARAMETER);
	CHECK_ERROR(query_counters(client.ep, DCNT_EP_ALL_COUNTERS + 1, &value, false),
		    DAT_INVALID_PARAMETER);
	CHECK_ERROR(query_counters(client.ep, 0, NULL, false), DAT_INVALID_PARAMETER);
	CHECK_OK(dat_extension_op(client.ia, DAT_IB_START_COUNTERS_OP, DCNT_IA_CM));
	CHECK_OK(dat_extension_op(client.ia, DAT_IB_STOP_COUNTERS_OP, DCNT_IA_CM));
	CHECK_ERROR(dat_extension_op(client.ia, DAT_IB_START_COUNTERS_OP, DCNT_IA_LNK),
		    DAT_MODEL_NOT_SUPPORTED);
}
