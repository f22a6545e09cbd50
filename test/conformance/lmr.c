/* Protection zones and local memory regions. */
#include <sys/mman.h>

#include "test/conformance/conformance.h"

static DAT_RETURN try_lmr(DAT_MEM_TYPE type, DAT_REGION_DESCRIPTION region, DAT_VLEN length,
			  unsigned rights, struct buffer *made)
{
	return dat_lmr_create(server.ia, type, region, length, server.pz, rights, DAT_VA_TYPE_VA,
			      &made->lmr, &made->key, &made->remote_key, NULL, NULL);
}

static DAT_LMR_PARAM query_lmr(DAT_LMR_HANDLE lmr)
{
	DAT_LMR_PARAM param;

	CHECK_OK(dat_lmr_query(lmr, DAT_LMR_FIELD_ALL, &param));
	return param;
}

/* Reads the server's memory, which must hold this pattern. */
static void check_remote(const struct buffer *buffer, size_t length, unsigned seed)
{
	post_read(&client, buffer, 0, length, seed);
	expect_request(&client, seed, length);
	check_filled(client.buffer.bytes, length, seed);
}

TEST(pz, query_names_its_ia)
{
	DAT_PZ_PARAM param;

	open_side(&client);
	CHECK_OK(dat_pz_query(client.pz, DAT_PZ_FIELD_ALL, &param));
	CHECK_EQ(param.ia_handle, client.ia);
}

static void holds_pz(DAT_RETURN (*free_object)(DAT_HANDLE), DAT_HANDLE object)
{
	CHECK_SUBTYPE(dat_pz_free(client.pz), DAT_INVALID_STATE, DAT_INVALID_STATE_PZ_IN_USE);
	CHECK_OK(free_object(object));
	CHECK_OK(dat_pz_free(client.pz));
	client.pz = new_pz(&client);
}

TEST(pz, is_busy_while_anything_is_in_it)
{
	DAT_RMR_HANDLE rmr;

	open_bare(&client);
	client.pz = new_pz(&client);
	holds_pz(dat_ep_free, new_ep(&client, NULL));
	holds_pz(dat_lmr_free, new_buffer(&client, 8, DAT_MEM_PRIV_ALL_FLAG).lmr);
	holds_pz(dat_srq_free, new_srq(&client, 4));
	if (client.limits.max_rmrs) {
		CHECK_OK(dat_rmr_create(client.pz, &rmr));
		holds_pz(dat_rmr_free, rmr);
	}
	dismantle_side(&client);
}

TEST(lmr, reports_the_range_as_asked)
{
	static char bytes[5000];
	const DAT_REGION_DESCRIPTION region = { .for_va = bytes + 3 };
	struct buffer made;
	DAT_LMR_PARAM param;
	DAT_VADDR address;
	DAT_VLEN size;

	open_side(&server);
	CHECK_OK(dat_lmr_create(server.ia, DAT_MEM_TYPE_VIRTUAL, region, 4099, server.pz,
				DAT_MEM_PRIV_WRITE_FLAG, DAT_VA_TYPE_VA, &made.lmr, &made.key,
				&made.remote_key, &size, &address));
	CHECK_EQ(size, 4099);
	CHECK_EQ(address, bytes + 3);
	param = query_lmr(made.lmr);
	CHECK_EQ(param.ia_handle, server.ia);
	CHECK_EQ(param.mem_type, DAT_MEM_TYPE_VIRTUAL);
	CHECK_EQ(param.region_desc.for_va, bytes + 3);
	CHECK_EQ(param.length, 4099);
	CHECK_EQ(param.pz_handle, server.pz);
	CHECK_EQ(param.mem_priv, DAT_MEM_PRIV_WRITE_FLAG);
	CHECK_EQ(param.va_type, DAT_VA_TYPE_VA);
	CHECK_EQ(param.lmr_context, made.key);
	CHECK_EQ(param.rmr_context, made.remote_key);
	CHECK_EQ(param.registered_size, 4099);
	CHECK_EQ(param.registered_address, bytes + 3);
}

TEST(lmr, refuses_bad_arguments)
{
	static char bytes[8];
	const DAT_REGION_DESCRIPTION region = { .for_va = bytes }, none = { 0 };
	struct buffer made = { 0 };

	open_side(&server);
	CHECK_BAD_ARG(try_lmr(7, region, 8, 0, &made), 2);
	CHECK_BAD_ARG(try_lmr(DAT_MEM_TYPE_VIRTUAL, none, 8, 0, &made), 3);
	CHECK_ERROR(try_lmr(DAT_MEM_TYPE_VIRTUAL, region, 0, 0, &made), DAT_LENGTH_ERROR);
	CHECK_ERROR(try_lmr(DAT_MEM_TYPE_VIRTUAL, region, UINT64_MAX, 0, &made),
		    DAT_INVALID_PARAMETER);
	CHECK_BAD_ARG(try_lmr(DAT_MEM_TYPE_VIRTUAL, region, 8, 0x4000, &made), 6);
	CHECK_ERROR(try_lmr(DAT_MEM_TYPE_LMR, none, 8, 0, &made), DAT_INVALID_HANDLE);
	CHECK_ERROR(dat_lmr_create(server.ia, DAT_MEM_TYPE_VIRTUAL, region, 8, server.pz, 0,
				   DAT_VA_TYPE_ZB, &made.lmr, NULL, NULL, NULL, NULL),
		    DAT_MODEL_NOT_SUPPORTED);
	CHECK_BAD_ARG(dat_lmr_create(server.ia, DAT_MEM_TYPE_VIRTUAL, region, 8, server.pz, 0,
				     DAT_VA_TYPE_VA, NULL, NULL, NULL, NULL, NULL),
		      8);
	CHECK_EQ(made.lmr, NULL);
	dismantle_side(&server);
}

TEST(lmr, one_range_registers_twice)
{
	struct buffer twin = { 0 };

	open_connected();
	twin.bytes = server.buffer.bytes;
	/* NetPIPE wants none of the last three results. */
	CHECK_OK(dat_lmr_create(server.ia, DAT_MEM_TYPE_VIRTUAL,
				(DAT_REGION_DESCRIPTION){ twin.bytes }, 100, server.pz,
				DAT_MEM_PRIV_ALL_FLAG, DAT_VA_TYPE_VA, &twin.lmr, &twin.key, NULL,
				NULL, NULL));
	twin.remote_key = query_lmr(twin.lmr).rmr_context;
	fill(twin.bytes, 100, 1);
	check_remote(&twin, 100, 1);
	CHECK_OK(dat_lmr_free(twin.lmr));
	check_connected(&client, &server);
}

TEST(lmr, from_an_lmr_has_its_own_zone_and_rights)
{
	struct buffer original, derived;
	struct side other;
	DAT_LMR_PARAM param;

	open_connected();
	other = server;
	other.pz = new_pz(&server);
	derived = original = new_buffer(&other, 300, DAT_MEM_PRIV_LOCAL_READ_FLAG);
	CHECK_OK(try_lmr(DAT_MEM_TYPE_LMR,
			 (DAT_REGION_DESCRIPTION){ .for_lmr_handle = original.lmr }, 0,
			 DAT_MEM_PRIV_READ_FLAG, &derived));
	param = query_lmr(derived.lmr);
	CHECK_EQ(param.mem_type, DAT_MEM_TYPE_LMR);
	CHECK_EQ(param.pz_handle, server.pz);
	CHECK_EQ(param.length, 300);
	CHECK_EQ(param.registered_address, original.bytes);
	CHECK_OK(dat_lmr_free(original.lmr));
	CHECK_OK(dat_pz_free(other.pz));
	fill(derived.bytes, 300, 1);
	check_remote(&derived, 300, 1);
}

TEST(lmr, shared_cookie_gives_nobody_else_s_pages)
{
	char cookie[DAT_LMR_COOKIE_SIZE] = "raw\0bytes, not a string";
	struct buffer made[2];

	open_connected();
	for (int i = 0; i < 2; i++) {
		DAT_REGION_DESCRIPTION region = { 0 };
		DAT_LMR_PARAM param;

		made[i].bytes = shared_memory(4 * KIB);
		fill(made[i].bytes, 4 * KIB, i);
		region.for_shared_memory = (DAT_SHARED_MEMORY){ made[i].bytes, &cookie };
		CHECK_OK(try_lmr(DAT_MEM_TYPE_SHARED_VIRTUAL, region, 4 * KIB,
				 DAT_MEM_PRIV_ALL_FLAG, &made[i]));
		param = query_lmr(made[i].lmr);
		CHECK_EQ(param.mem_type, DAT_MEM_TYPE_SHARED_VIRTUAL);
		CHECK_EQ(param.region_desc.for_shared_memory.virtual_address, made[i].bytes);
		CHECK_BYTES(param.region_desc.for_shared_memory.shared_memory_id, cookie,
			    sizeof(cookie));
	}
	check_remote(&made[0], 4 * KIB, 0);
	CHECK_OK(dat_lmr_free(made[0].lmr));
	check_remote(&made[1], 4 * KIB, 1);
}

TEST(lmr, shared_with_no_cookie_is_plain)
{
	DAT_REGION_DESCRIPTION region = { 0 };
	struct buffer made;

	open_connected();
	made.bytes = shared_memory(100);
	region.for_shared_memory = (DAT_SHARED_MEMORY){ made.bytes, NULL };
	CHECK_OK(try_lmr(DAT_MEM_TYPE_SHARED_VIRTUAL, region, 100, DAT_MEM_PRIV_ALL_FLAG, &made));
	fill(made.bytes, 100, 1);
	check_remote(&made, 100, 1);
}

TEST(lmr, sync_checks_its_segments)
{
	DAT_RETURN(*const syncs[])
	(DAT_IA_HANDLE, const DAT_LMR_TRIPLET *, DAT_VLEN) = { dat_lmr_sync_rdma_read,
							       dat_lmr_sync_rdma_write };
	DAT_LMR_TRIPLET segments[40];

	open_side(&client);
	for (int which = 0; which < 2; which++) {
		for (int i = 0; i < 40; i++)
			segments[i] = *LOCAL(client.buffer, i * 100, 100);
		CHECK_OK(syncs[which](client.ia, segments, 40));
		CHECK_OK(syncs[which](client.ia, NULL, 0));
		CHECK_BAD_ARG(syncs[which](client.ia, NULL, 1), 2);
		segments[39].segment_length = SIDE_BUFFER_SIZE;
		CHECK_BAD_ARG(syncs[which](client.ia, segments, 40), 2);
		segments[0].lmr_context ^= 0x5a5a00;
		CHECK_BAD_ARG(syncs[which](client.ia, segments, 1), 2);
	}
}

TEST(lmr, remapped_address_shows_the_new_bytes)
{
	uint8_t *bytes;

	open_connected();
	bytes = server.buffer.bytes;
	for (unsigned seed = 1; seed <= 3; seed++) {
		CHECK_OK(dat_lmr_free(server.buffer.lmr));
		CHECK_EQ(mmap(bytes, SIDE_BUFFER_SIZE, PROT_READ | PROT_WRITE,
			      MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
			 bytes);
		fill(bytes, SIDE_BUFFER_SIZE, seed);
		server.buffer =
			register_memory(&server, bytes, SIDE_BUFFER_SIZE, DAT_MEM_PRIV_ALL_FLAG);
		check_remote(&server.buffer, SIDE_BUFFER_SIZE, seed);
	}
}

TEST(lmr, many_keep_their_own_keys)
{
	struct buffer parts[500];

	open_connected();
	for (int i = 0; i < COUNT_OF(parts); i++)
		parts[i] = register_memory(&server, server.buffer.bytes + i * 8, 8,
					   DAT_MEM_PRIV_ALL_FLAG);
	for (int i = 0; i < COUNT_OF(parts); i += 2)
		CHECK_OK(dat_lmr_free(parts[i].lmr));
	for (int i = 0; i < COUNT_OF(parts); i++)
		CHECK_EQ(DAT_GET_TYPE(dat_lmr_sync_rdma_read(server.ia, LOCAL(parts[i], 0, 8), 1)),
			 i % 2 ? DAT_SUCCESS : DAT_INVALID_PARAMETER);
	fill(parts[499].bytes, 8, 1);
	check_remote(&parts[499], 8, 1);
}

/* As at the end of an MVAPICH2 job. Polling takes the connection from tcp's progress thread. */
TEST(lmr, message_that_arrived_before_the_free_is_placed)
{
	open_connected();
	if (!on_tcp(&client))
		exclude("nothing shows that a device has had a message, but its completion");
	post_recv(&server, 0, 100, 1);
	fill(client.buffer.bytes, 100, 1);
	for (int i = 0; i < 100; i++)
		expect_empty(server.recv_evd);
	post_send(&client, 0, 100, 2);
	CHECK_OK(dat_lmr_free(server.buffer.lmr));
	expect_receive(&server, 1, 100);
	check_filled(server.buffer.bytes, 100, 1);
}

TEST(lmr, frees_with_a_receive_posted_which_then_fails)
{
	DAT_DTO_COMPLETION_EVENT_DATA dto;

	open_connected();
	post_recv(&server, 0, 100, 1);
	CHECK_OK(dat_lmr_free(server.buffer.lmr));
	fill(client.buffer.bytes, 100, 1);
	post_send(&client, 0, 100, 2);
	dto = expect_event(server.recv_evd, DAT_DTO_COMPLETION_EVENT)
		      .event_data.dto_completion_event_data;
	CHECK(dto.status != DAT_DTO_SUCCESS);
	expect_connection_end(&server);
	check_zero(server.buffer.bytes, 100);
}
