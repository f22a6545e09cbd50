/* Sends and receives. */
#include <string.h>

#include "test/conformance/conformance.h"

TEST(send, completions_name_their_operation)
{
	open_connected();
	post_recv(&server, 0, 100, UINT64_MAX);
	post_send(&client, 0, 30, UINT64_MAX - 1);
	CHECK_EQ(expect_receive(&server, UINT64_MAX, 30).operation, DAT_DTO_RECEIVE);
	CHECK_EQ(expect_request(&client, UINT64_MAX - 1, 30).operation, DAT_DTO_SEND);
}

TEST(send, of_each_awkward_size_arrives_whole_and_alone)
{
	static const size_t sizes[] = { 0,    1,    7,	  63,	 64,	65,    511,   513,
					1024, 4095, 4097, 16385, 65535, 65537, 300000 };

	open_connected();
	replace_buffer(&client, 300001, DAT_MEM_PRIV_ALL_FLAG);
	replace_buffer(&server, 300001, DAT_MEM_PRIV_ALL_FLAG);
	for (int i = 0; i < COUNT_OF(sizes); i++) {
		transfer(&client, &server, sizes[i]);
		check_zero(server.buffer.bytes + sizes[i], 1);
	}
	transfer(&server, &client, 300000);
}

TEST(send, with_no_segments)
{
	open_connected();
	post_recv(&server, 0, 8, 1);
	CHECK_OK(dat_ep_post_send(client.ep, 0, NULL, COOKIE(2), 0));
	expect_receive(&server, 1, 0);
	expect_request(&client, 2, 0);
}

TEST(send, into_a_receive_with_no_segments)
{
	open_pair();
	CHECK_OK(dat_ep_post_recv(server.ep, 0, NULL, COOKIE(1), 0));
	connect_sides(&client, &server);
	CHECK_OK(dat_ep_post_recv(server.ep, 0, NULL, COOKIE(2), 0));
	for (int n = 1; n <= 2; n++) {
		CHECK_OK(dat_ep_post_send(client.ep, 0, NULL, COOKIE(n), 0));
		expect_receive(&server, n, 0);
	}
}

/* The cuts of the two ends differ, and each list runs backwards through memory. */
static void gather_and_scatter(uint32_t unit)
{
	uint8_t *from = client.buffer.bytes, *to = server.buffer.bytes;
	DAT_LMR_TRIPLET gather[] = { *LOCAL(client.buffer, 40001, 3 * unit),
				     { 0, 0, 0xbad },
				     *LOCAL(client.buffer, 20002, unit),
				     *LOCAL(client.buffer, 3, 4 * unit) };
	DAT_LMR_TRIPLET scatter[] = { *LOCAL(server.buffer, 50005, unit),
				      *LOCAL(server.buffer, 20006, 5 * unit),
				      { 0, 0, 0xbad },
				      *LOCAL(server.buffer, 7, 3 * unit) };

	fill(from, SIDE_BUFFER_SIZE, unit);
	memset(to, 0, SIDE_BUFFER_SIZE);
	CHECK_OK(dat_ep_post_recv(server.ep, 4, scatter, COOKIE(1), 0));
	memset(scatter, 0xff, sizeof(scatter));
	CHECK_OK(dat_ep_post_send(client.ep, 4, gather, COOKIE(2), 0));
	memset(gather, 0xff, sizeof(gather));
	expect_receive(&server, 1, 8 * unit);
	expect_request(&client, 2, 8 * unit);
	CHECK_BYTES(to + 50005, from + 40001, unit);
	CHECK_BYTES(to + 20006, from + 40001 + unit, 2 * unit);
	CHECK_BYTES(to + 20006 + 2 * unit, from + 20002, unit);
	CHECK_BYTES(to + 20006 + 3 * unit, from + 3, 2 * unit);
	CHECK_BYTES(to + 7, from + 3 + 2 * unit, 2 * unit);
	check_zero(to + 7 + 2 * unit, unit);
}

TEST(send, gathers_and_scatters_lists_copied_at_the_post)
{
	open_connected();
	if (client.limits.max_iov_segments_per_dto < 4)
		exclude("the adapter takes fewer than four segments");
	gather_and_scatter(3);
	gather_and_scatter(4001);
}

TEST(send, receives_posted_before_connecting_come_first)
{
	open_pair();
	for (int n = 0; n < 15; n++) {
		post_recv(&server, n * 10, 10, n);
		post_recv(&client, 1000, 10, n);
	}
	connect_sides(&client, &server);
	post_recv(&server, 150, 10, 15);
	fill(client.buffer.bytes, 160, 1);
	for (int n = 0; n < 16; n++)
		post_send(&client, n * 10, 10, n);
	for (int n = 0; n < 16; n++)
		expect_receive(&server, n, 10);
	check_filled(server.buffer.bytes, 160, 1);
	post_send(&server, 0, 10, 0);
	expect_receive(&client, 0, 10);
}

TEST(send, needs_no_local_read_right)
{
	open_connected();
	replace_buffer(&client, 4 * KIB, DAT_MEM_PRIV_LOCAL_WRITE_FLAG);
	check_connected(&client, &server);
}

TEST(send, stream_keeps_its_order_when_polled)
{
	enum {
		TOTAL = 1000
	};
	uint32_t *from, *to, sent = 0, done = 0, received = 0;
	DAT_EVENT event;

	open_connected();
	from = (uint32_t *)client.buffer.bytes;
	to = (uint32_t *)server.buffer.bytes;
	while (received < TOTAL || done < TOTAL) {
		if (sent < TOTAL && sent - done < 16 && sent - received < 16) {
			from[sent] = ~sent;
			post_recv(&server, sent * 4, 4, sent);
			post_send(&client, sent * 4, 4, sent);
			sent++;
		} else if (dat_evd_dequeue(client.request_evd, &event) == DAT_SUCCESS) {
			CHECK_EQ(event.event_data.dto_completion_event_data.user_cookie.as_64,
				 done++);
		} else if (dat_evd_dequeue(server.recv_evd, &event) == DAT_SUCCESS) {
			CHECK_EQ(event.event_data.dto_completion_event_data.user_cookie.as_64,
				 received);
			CHECK_EQ(to[received], ~received);
			received++;
		}
	}
}

TEST(send, too_long_for_its_receive_breaks_the_connection)
{
	DAT_DTO_COMPLETION_EVENT_DATA dto;

	open_connected();
	post_recv(&server, 0, 100, 1);
	post_recv(&server, 200, 200, 2);
	fill(client.buffer.bytes, 101, 1);
	post_send(&client, 0, 101, 3);
	dto = expect_event(server.recv_evd, DAT_DTO_COMPLETION_EVENT)
		      .event_data.dto_completion_event_data;
	CHECK_EQ(dto.user_cookie.as_64, 1);
	CHECK_EQ(dto.operation, DAT_DTO_RECEIVE);
	/* Soft-RoCE misreports it. */
	if (!on_soft_roce(&client) || dto.status != DAT_DTO_ERR_LOCAL_EP)
		CHECK_EQ(dto.status, DAT_DTO_ERR_LOCAL_LENGTH);
	expect_status(server.recv_evd, 2, DAT_DTO_ERR_FLUSHED);
	expect_connection(&server, DAT_CONNECTION_EVENT_BROKEN);
	if (!on_fabric("iWARP"))
		expect_status(client.request_evd, 3, DAT_DTO_ERR_REMOTE_RESPONDER);
	expect_connection_end(&client);
	check_zero(server.buffer.bytes + 100, 300);
}
