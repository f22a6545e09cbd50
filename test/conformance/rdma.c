/* RDMA writes and reads, and the protection of their targets. */
#include <string.h>

#include "test/conformance/conformance.h"

TEST(rdma, write_lands_exactly_and_silently)
{
	static const size_t sizes[] = { 0, 1, 8, 63, 65, 4097, 60000 };

	open_connected();
	post_recv(&server, 0, 1, 9);
	for (int i = 0; i < COUNT_OF(sizes); i++) {
		fill(client.buffer.bytes + 3, sizes[i] + 1, i);
		post_write(&client, &server.buffer, 3, sizes[i], i);
		CHECK_EQ(expect_request(&client, i, sizes[i]).operation, DAT_DTO_RDMA_WRITE);
		await_placement();
		check_zero(server.buffer.bytes, 3);
		check_filled(server.buffer.bytes + 3, sizes[i], i);
		check_zero(server.buffer.bytes + 3 + sizes[i], 8);
	}
	expect_empty(server.recv_evd);
}

TEST(rdma, read_fetches_exactly)
{
	static const size_t sizes[] = { 0, 1, 8, 63, 65, 4097, 60000 };

	open_connected();
	for (int i = 0; i < COUNT_OF(sizes); i++) {
		fill(server.buffer.bytes + 3, sizes[i] + 1, i);
		post_read(&client, &server.buffer, 3, sizes[i], i);
		CHECK_EQ(expect_request(&client, i, sizes[i]).operation, DAT_DTO_RDMA_READ);
		check_zero(client.buffer.bytes, 3);
		check_filled(client.buffer.bytes + 3, sizes[i], i);
		check_zero(client.buffer.bytes + 3 + sizes[i], 8);
	}
}

TEST(rdma, eight_unaligned_mebibytes_go_there_and_back)
{
	const size_t size = 8 * MIB - 5;

	open_connected();
	replace_buffer(&client, 8 * MIB, DAT_MEM_PRIV_ALL_FLAG);
	replace_buffer(&server, 8 * MIB, DAT_MEM_PRIV_ALL_FLAG);
	fill(client.buffer.bytes + 3, size, 1);
	post_write(&client, &server.buffer, 3, size, 1);
	expect_request(&client, 1, size);
	memset(client.buffer.bytes, 0, 8 * MIB);
	post_read(&client, &server.buffer, 3, size, 2);
	expect_request(&client, 2, size);
	check_filled(server.buffer.bytes + 3, size, 1);
	CHECK_BYTES(client.buffer.bytes, server.buffer.bytes, 8 * MIB);
}

TEST(rdma, write_gathers)
{
	open_connected();
	DAT_LMR_TRIPLET gather[] = { *LOCAL(client.buffer, 9000, 5000),
				     *LOCAL(client.buffer, 1, 7) };

	fill(client.buffer.bytes, 14000, 1);
	CHECK_OK(dat_ep_post_rdma_write(client.ep, 2, gather, COOKIE(1),
					REMOTE(server.buffer, 0, 6000), 0));
	expect_request(&client, 1, 5007);
	await_placement();
	CHECK_BYTES(server.buffer.bytes, client.buffer.bytes + 9000, 5000);
	CHECK_BYTES(server.buffer.bytes + 5000, client.buffer.bytes + 1, 7);
}

TEST(rdma, read_scatters)
{
	open_connected();
	DAT_LMR_TRIPLET scatter[] = { *LOCAL(client.buffer, 9000, 5000),
				      *LOCAL(client.buffer, 1, 7) };
	DAT_RETURN status;

	fill(server.buffer.bytes, 5007, 1);
	status = dat_ep_post_rdma_read(client.ep, 2, scatter, COOKIE(1),
				       REMOTE(server.buffer, 0, 5007), 0);
	if (client.limits.max_iov_segments_per_rdma_read < 2) {
		CHECK_ERROR(status, DAT_INVALID_PARAMETER);
		exclude("the adapter reads into one segment only");
	}
	CHECK_OK(status);
	expect_request(&client, 1, 5007);
	CHECK_BYTES(client.buffer.bytes + 9000, server.buffer.bytes, 5000);
	CHECK_BYTES(client.buffer.bytes + 1, server.buffer.bytes + 5000, 7);
}

TEST(rdma, read_moves_the_shorter_length)
{
	open_connected();
	fill(server.buffer.bytes, 200, 1);
	CHECK_OK(dat_ep_post_rdma_read(client.ep, 1, LOCAL(client.buffer, 0, 50), COOKIE(1),
				       REMOTE(server.buffer, 0, 200), 0));
	CHECK_OK(dat_ep_post_rdma_read(client.ep, 1, LOCAL(client.buffer, 1000, 200), COOKIE(2),
				       REMOTE(server.buffer, 0, 70), 0));
	expect_request(&client, 1, 50);
	expect_request(&client, 2, 70);
	check_filled(client.buffer.bytes, 50, 1);
	check_zero(client.buffer.bytes + 50, 150);
	check_filled(client.buffer.bytes + 1000, 70, 1);
	check_zero(client.buffer.bytes + 1070, 130);
}

TEST(rdma, more_reads_than_the_depth_queue_up_on_both_ends)
{
	DAT_EP_ATTR attr;

	open_pair();
	attr = query_ep(client.ep).ep_attr;
	attr.max_rdma_read_in = attr.max_rdma_read_out = 2;
	replace_ep(&client, &attr);
	replace_ep(&server, &attr);
	connect_sides(&client, &server);
	fill(server.buffer.bytes, 32000, 1);
	fill(client.buffer.bytes + 32000, 32000, 2);
	for (int n = 0; n < 16; n++) {
		post_read(&client, &server.buffer, n * 2000, 2000, n);
		post_read(&server, &client.buffer, 32000 + n * 2000, 2000, n);
	}
	for (int n = 0; n < 16; n++) {
		expect_request(&client, n, 2000);
		expect_request(&server, n, 2000);
	}
	check_filled(client.buffer.bytes, 32000, 1);
	check_filled(server.buffer.bytes + 32000, 32000, 2);
}

TEST(rdma, works_without_reads)
{
	DAT_EP_ATTR attr;

	open_pair();
	attr = query_ep(client.ep).ep_attr;
	attr.max_rdma_read_in = attr.max_rdma_read_out = 0;
	replace_ep(&client, &attr);
	replace_ep(&server, &attr);
	connect_sides(&client, &server);
	post_write(&client, &server.buffer, 0, 100, 1);
	expect_request(&client, 1, 100);
	CHECK_ERROR(try_read(&client, &server.buffer, 0, 8, 2, 0), DAT_INSUFFICIENT_RESOURCES);
	check_connected(&client, &server);
}

TEST(rdma, read_needs_only_local_write_at_its_sink)
{
	DAT_PROVIDER_ATTR attr;

	open_connected();
	replace_buffer(&client, 4 * KIB, DAT_MEM_PRIV_LOCAL_WRITE_FLAG);
	CHECK_OK(dat_ia_query(client.ia, NULL, 0, NULL, DAT_PROVIDER_FIELD_ALL, &attr));
	if (attr.rdma_write_for_rdma_read_req)
		exclude("the adapter needs the remote write right at a read's sink");
	fill(server.buffer.bytes, 100, 1);
	post_read(&client, &server.buffer, 0, 100, 1);
	expect_request(&client, 1, 100);
	check_filled(client.buffer.bytes, 100, 1);
}

static void write_is_refused(const struct buffer *target, size_t offset)
{
	fill(client.buffer.bytes, SIDE_BUFFER_SIZE, 1);
	post_write(&client, target, offset, 100, 1);
	expect_access_refused(1);
	check_zero(target->bytes, offset + 100);
}

static void read_is_refused(const struct buffer *source, size_t offset)
{
	fill(source->bytes, offset + 100, 1);
	post_read(&client, source, offset, 100, 1);
	expect_access_refused(1);
	check_zero(client.buffer.bytes, offset + 100);
}

/* Each of these connects, and returns memory that the client has no right to. */

static struct buffer with_a_wrong_key(void)
{
	struct buffer buffer;

	open_connected();
	buffer = server.buffer;
	buffer.remote_key ^= 0x5a5a00;
	return buffer;
}

static struct buffer without(unsigned right)
{
	open_connected();
	return new_buffer(&server, 4 * KIB, DAT_MEM_PRIV_ALL_FLAG & ~right);
}

static struct buffer of_1000_bytes(void)
{
	open_connected();
	return register_memory(&server, server.buffer.bytes, 1000, DAT_MEM_PRIV_ALL_FLAG);
}

static struct buffer in_another_zone(void)
{
	struct side other;

	open_connected();
	other = server;
	other.pz = new_pz(&server);
	return new_buffer(&other, 4 * KIB, DAT_MEM_PRIV_ALL_FLAG);
}

static struct buffer freed_and_registered_again(void)
{
	struct buffer stale = of_1000_bytes();

	CHECK_OK(dat_lmr_free(stale.lmr));
	register_memory(&server, stale.bytes, stale.size, DAT_MEM_PRIV_ALL_FLAG);
	return stale;
}

#define REFUSAL(name, check, memory, offset)                                                       \
	TEST(protection, name)                                                                     \
	{                                                                                          \
		const struct buffer buffer = memory;                                               \
                                                                                                   \
		check(&buffer, offset);                                                            \
	}

/* clang-format off */
REFUSAL(write_with_a_wrong_key, write_is_refused, with_a_wrong_key(), 0)
REFUSAL(read_with_a_wrong_key, read_is_refused, with_a_wrong_key(), 0)
REFUSAL(write_without_the_right, write_is_refused, without(DAT_MEM_PRIV_REMOTE_WRITE_FLAG), 0)
REFUSAL(read_without_the_right, read_is_refused, without(DAT_MEM_PRIV_REMOTE_READ_FLAG), 0)
REFUSAL(write_past_the_end, write_is_refused, of_1000_bytes(), 901)
REFUSAL(read_past_the_end, read_is_refused, of_1000_bytes(), 901)
REFUSAL(write_to_another_zone, write_is_refused, in_another_zone(), 0)
REFUSAL(read_from_another_zone, read_is_refused, in_another_zone(), 0)
REFUSAL(write_with_a_stale_key, write_is_refused, freed_and_registered_again(), 0)
/* clang-format on */

TEST(protection, refusal_fails_one_request_flushes_the_rest_and_spares_others)
{
	struct buffer forbidden = with_a_wrong_key();
	struct side active = sibling(&client), passive = sibling(&server);

	need_acknowledged_requests();
	connect_sides(&active, &passive);
	fill(client.buffer.bytes, 300, 1);
	post_recv(&client, 1000, 8, 5);
	post_write(&client, &server.buffer, 0, 100, 1);
	CHECK_OK(try_write(&client, &server.buffer, 0, 100, 2, DAT_COMPLETION_SUPPRESS_FLAG));
	CHECK_OK(try_write(&client, &forbidden, 100, 100, 3, DAT_COMPLETION_SUPPRESS_FLAG));
	post_write(&client, &server.buffer, 200, 100, 4);
	expect_request(&client, 1, 100);
	expect_access_refused(3);
	CHECK_EQ(expect_status(client.request_evd, 4, DAT_DTO_ERR_FLUSHED).operation,
		 DAT_DTO_RDMA_WRITE);
	expect_status(client.recv_evd, 5, DAT_DTO_ERR_FLUSHED);
	check_zero(server.buffer.bytes + 100, 200);
	expect_quiet(client.connect_evd);
	check_connected(&active, &passive);

	CHECK_OK(dat_ep_reset(client.ep));
	CHECK_OK(dat_ep_reset(server.ep));
	connect_sides(&client, &server);
	check_connected(&client, &server);
}
