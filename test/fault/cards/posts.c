/* Work that a card's driver would cut short, misplace or refuse. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "test/fault/cards/cards.h"

static void short_lists_arrive_whole(void)
{
	DAT_LMR_TRIPLET halves[2];

	open_connected();
	halves[0] = *LOCAL(client.buffer, 0, 16);
	halves[1] = *LOCAL(client.buffer, 16, 16);
	fill(client.buffer.bytes, 32, 1);
	post_recv(&server, 0, 32, 1);
	CHECK_OK(dat_ep_post_rdma_write(client.ep, 2, halves, COOKIE(2),
					REMOTE(server.buffer, KIB, 32), 0));
	CHECK_OK(dat_ep_post_send(client.ep, 2, halves, COOKIE(3), 0));
	expect_receive(&server, 1, 32);
	check_filled(server.buffer.bytes, 32, 1);
	check_filled(server.buffer.bytes + KIB, 32, 1);
	CHECK_EQ(model.inline_posts, card_has(INLINES_FIRST_SEGMENT) ? 0 : 2);
}

ON_CARD(irdma, short_lists_arrive_whole)
ON_CARD(irdma_roce, short_lists_arrive_whole)
ON_CARD(i40iw, short_lists_arrive_whole)
ON_CARD(mlx5, short_lists_arrive_whole)

static void inlines_what_the_driver_grants(void)
{
	open_connected();
	for (size_t length = 48; length <= 65; length++) {
		int before = model.inline_posts;

		transfer(&client, &server, length);
		CHECK_EQ(model.inline_posts - before,
			 length <= 64 && length <= card()->most_inline);
	}
}

ON_EVERY_CARD(inlines_what_the_driver_grants)

static void an_empty_receive_takes_no_data(void)
{
	open_connected();
	transfer(&client, &server, 8);
	memset(server.buffer.bytes, 0, 8);
	CHECK_OK(dat_ep_post_recv(server.ep, 0, NULL, COOKIE(1), 0));
	post_send(&client, 0, 8, 2);
	CHECK(next_event(server.recv_evd).event_data.dto_completion_event_data.status !=
	      DAT_DTO_SUCCESS);
	check_zero(server.buffer.bytes, 8);
}

ON_CARD(irdma_roce, an_empty_receive_takes_no_data)
ON_CARD(i40iw, an_empty_receive_takes_no_data)

static void empty_requests_complete(void)
{
	DAT_LMR_TRIPLET unused;

	open_connected();
	unused = *LOCAL(client.buffer, 0, 8);
	post_recv(&server, 0, 8, 1);
	CHECK_OK(dat_ep_post_send(client.ep, 0, &unused, COOKIE(2), 0));
	expect_receive(&server, 1, 0);
	expect_request(&client, 2, 0);
	CHECK_OK(dat_ep_post_rdma_read(client.ep, 0, NULL, COOKIE(3), REMOTE(server.buffer, 0, 0),
				       0));
	expect_request(&client, 3, 0);
}

ON_CARD(irdma_roce, empty_requests_complete)
ON_CARD(i40iw, empty_requests_complete)

static void a_refused_post_is_logged_and_changes_nothing(void)
{
	DAT_RETURN status;

	open_connected();
	model.request_error = EINVAL;
	begin_capture(STDERR_FILENO);
	status = try_send(&client, 0, 8, 1, 0);
	CHECK_CONTAINS(end_capture(), "cannot post work: Invalid argument");
	CHECK_ERROR(status, DAT_INSUFFICIENT_RESOURCES);
	model.request_error = 0;
	check_connected(&client, &server);
}

ON_CARD(cxgb4, a_refused_post_is_logged_and_changes_nothing)
ON_CARD(bnxt_re, a_refused_post_is_logged_and_changes_nothing)
ON_CARD(qedr, a_refused_post_is_logged_and_changes_nothing)

TEST(i40iw, a_refused_post_that_ends_the_connection_is_logged)
{
	DAT_RETURN status;

	use_card("i40iw");
	open_connected();
	model.hides_qp_state = true;
	model.request_error = EINVAL;
	begin_capture(STDERR_FILENO);
	status = try_send(&client, 0, 8, 1, 0);
	CHECK_CONTAINS(end_capture(), "cannot post work: Invalid argument");
	CHECK_OK(status);
	expect_status(client.request_evd, 1, DAT_DTO_ERR_FLUSHED);
	expect_connection(&client, DAT_CONNECTION_EVENT_DISCONNECTED);
}

static void work_for_a_qp_in_error_is_flushed(void)
{
	open_connected();
	stop_newest_qp();
	post_recv(&server, 0, 8, 1);
	post_send(&server, 0, 8, 2);
	expect_status(server.recv_evd, 1, DAT_DTO_ERR_FLUSHED);
	expect_status(server.request_evd, 2, DAT_DTO_ERR_FLUSHED);
	expect_connection_end(&server);
}

ON_CARD(bnxt_re, work_for_a_qp_in_error_is_flushed)
ON_CARD(cxgb4, work_for_a_qp_in_error_is_flushed)

TEST(mlx4, gets_seven_retries)
{
	use_card("mlx4");
	open_connected();
	CHECK_EQ(model.retry_count, 7);
}
