/* Keys, ranges and rights that a peer was not granted. */
#include <sys/mman.h>

#include "test/tcp/hostile.h"

#define LOCAL_RIGHTS (DAT_MEM_PRIV_LOCAL_READ_FLAG | DAT_MEM_PRIV_LOCAL_WRITE_FLAG)
#define EVERY_RIGHT  (DAT_MEM_PRIV_ALL_FLAG | DAT_IB_MEM_PRIV_REMOTE_ATOMIC)

/* 64 bytes in the middle of the server's buffer, so that a stray store shows. */
static struct buffer *grant(unsigned rights)
{
	static struct buffer part;

	part = register_memory(&server, server.buffer.bytes + 1024, 64, rights);
	/* A region with no remote right still has a key that a peer might guess. */
	part.remote_key = part.key;
	return &part;
}

static struct buffer *revoked(void)
{
	struct buffer *part = grant(EVERY_RIGHT);

	CHECK_OK(dat_lmr_free(part->lmr));
	return part;
}

static struct buffer *in_another_pz(void)
{
	static struct buffer same;
	struct side other = server;

	other.pz = new_pz(&server);
	same = register_memory(&other, server.buffer.bytes, 64, EVERY_RIGHT);
	return &same;
}

/* Binds @rmr, through the side's endpoint, to 64 bytes for remote writing. */
static struct buffer *window(const struct side *side, DAT_RMR_HANDLE rmr)
{
	static struct buffer view;

	view.bytes = server.buffer.bytes + 1024;
	CHECK_OK(dat_rmr_bind(rmr, server.buffer.lmr, LOCAL(server.buffer, 1024, 64),
			      DAT_MEM_PRIV_REMOTE_WRITE_FLAG, DAT_VA_TYPE_VA, side->ep,
			      (DAT_RMR_COOKIE){ 0 }, DAT_COMPLETION_DEFAULT_FLAG,
			      &view.remote_key));
	expect_event(side->request_evd, DAT_RMR_BIND_COMPLETION_EVENT);
	return &view;
}

static DAT_RMR_HANDLE new_rmr(DAT_RETURN (*create)(DAT_PZ_HANDLE, DAT_RMR_HANDLE *))
{
	DAT_RMR_HANDLE rmr;

	CHECK_OK(create(server.pz, &rmr));
	return rmr;
}

HOSTILE(bad_write, unknown_key, 0x1100)
{
	struct buffer guessed = { server.buffer.bytes, .remote_key = UINT32_MAX };

	put_frame(peer, write_frame(&guessed, 0, 8));
}

HOSTILE(bad_write, freed_key, 0x1100)
{
	put_frame(peer, write_frame(revoked(), 0, 8));
}

HOSTILE(bad_write, before_the_start, 0x1101)
{
	put_frame(peer, write_frame(grant(EVERY_RIGHT), -1, 8));
}

HOSTILE(bad_write, past_the_end, 0x1101)
{
	put_frame(peer, write_frame(grant(EVERY_RIGHT), 57, 8));
}

HOSTILE(bad_write, wrapping_address, 0x1101)
{
	struct frame frame = write_frame(grant(EVERY_RIGHT), 0, 8);

	frame.offset = UINT64_MAX - 3;
	put_frame(peer, frame);
}

HOSTILE(bad_write, without_the_right, 0x0102)
{
	put_frame(peer, write_frame(grant(LOCAL_RIGHTS | DAT_MEM_PRIV_REMOTE_READ_FLAG), 0, 8));
}

HOSTILE(bad_write, other_pz, 0x1102)
{
	put_frame(peer, write_frame(in_another_pz(), 0, 8));
}

HOSTILE(bad_write, outside_the_window_but_inside_its_region, 0x1101)
{
	put_frame(peer, write_frame(window(&server, new_rmr(dat_rmr_create)), 60, 8));
}

HOSTILE(bad_write, old_key_of_a_window, 0x1100)
{
	DAT_RMR_HANDLE rmr = new_rmr(dat_rmr_create);
	struct buffer old = *window(&server, rmr);

	window(&server, rmr);
	put_frame(peer, write_frame(&old, 0, 8));
}

HOSTILE(bad_write, window_of_another_endpoint, 0x1102)
{
	struct side other = sibling(&server);

	connect_peer(&other, &usual_terms);
	put_frame(peer, write_frame(window(&other, new_rmr(dat_rmr_create_for_ep)), 0, 8));
}

HOSTILE(bad_read, freed_key, 0x0100)
{
	put_frame(peer, read_frame(peer, revoked(), 0, 8));
}

HOSTILE(bad_read, past_the_end, 0x0101)
{
	put_frame(peer, read_frame(peer, grant(EVERY_RIGHT), 0, UINT32_MAX));
}

HOSTILE(bad_read, without_the_right, 0x0102)
{
	put_frame(peer, read_frame(peer, grant(LOCAL_RIGHTS), 0, 8));
}

HOSTILE(bad_read, window_without_the_right, 0x0102)
{
	put_frame(peer, read_frame(peer, window(&server, new_rmr(dat_rmr_create)), 0, 8));
}

HOSTILE(bad_read, other_pz, 0x0103)
{
	put_frame(peer, read_frame(peer, in_another_pz(), 0, 8));
}

HOSTILE(bad_atomic, freed_key, 0x0100)
{
	put_frame(peer, add_frame(peer, revoked(), 0));
}

HOSTILE(bad_atomic, past_the_end, 0x0101)
{
	put_frame(peer, add_frame(peer, grant(EVERY_RIGHT), 64));
}

HOSTILE(bad_atomic, without_the_right, 0x0102)
{
	put_frame(peer, add_frame(peer, grant(LOCAL_RIGHTS | DAT_MEM_PRIV_REMOTE_READ_FLAG), 0));
}

HOSTILE(bad_atomic, not_aligned, 0x0207)
{
	put_frame(peer, add_frame(peer, grant(EVERY_RIGHT), 4));
}

static void invalidate(struct peer *peer, const struct buffer *victim)
{
	struct frame frame = send_frame(peer, 8);

	frame.opcode = RDMAP_SEND_INVALIDATE;
	frame.key = victim->remote_key;
	post_recv(&server, 0, 8, 1);
	put_frame(peer, frame);
	expect_status(server.recv_evd, 1, DAT_DTO_ERR_LOCAL_PROTECTION);
}

HOSTILE(bad_invalidate, region, 0x0109)
{
	invalidate(peer, &server.buffer);
}

HOSTILE(bad_invalidate, window_of_the_pz, 0x0109)
{
	invalidate(peer, window(&server, new_rmr(dat_rmr_create)));
}

HOSTILE(freed_lmr, under_a_receive, 0x0000)
{
	struct buffer *part = grant(LOCAL_RIGHTS);

	CHECK_OK(dat_ep_post_recv(server.ep, 1, LOCAL(*part, 0, 8), COOKIE(1), 0));
	CHECK_OK(dat_lmr_free(part->lmr));
	put_frame(peer, send_frame(peer, 8));
	expect_status(server.recv_evd, 1, DAT_DTO_ERR_LOCAL_PROTECTION);
}

HOSTILE(freed_lmr, under_a_read, 0x0000)
{
	struct buffer *part = grant(EVERY_RIGHT);
	struct frame read;

	CHECK_OK(dat_ep_post_rdma_read(server.ep, 1, LOCAL(*part, 0, 8), COOKIE(1),
				       REMOTE(*part, 0, 8), 0));
	read = expect_frame(peer, RDMAP_READ_REQUEST);
	CHECK_OK(dat_lmr_free(part->lmr));
	put_frame(peer, response_frame(&read));
	expect_status(server.request_evd, 1, DAT_DTO_ERR_LOCAL_PROTECTION);
}

HOSTILE(freed_lmr, under_a_fenced_send, 0x0000)
{
	struct buffer *part = grant(LOCAL_RIGHTS);
	struct frame read;

	post_read(&server, &server.buffer, 0, 0, 1);
	CHECK_OK(dat_ep_post_send(server.ep, 1, LOCAL(*part, 0, 8), COOKIE(2),
				  DAT_COMPLETION_BARRIER_FENCE_FLAG));
	read = expect_frame(peer, RDMAP_READ_REQUEST);
	CHECK_OK(dat_lmr_free(part->lmr));
	put_frame(peer, response_frame(&read));
	expect_request(&server, 1, 0);
	expect_status(server.request_evd, 2, DAT_DTO_ERR_LOCAL_PROTECTION);
}

TEST(freed_lmr, within_a_frame_of_a_write)
{
	static uint8_t wire[FRAME_SIZE_MAX];
	struct peer peer = open_with_peer();
	size_t size = encode(&peer, write_frame(&server.buffer, 0, 4000), wire);

	put_bytes(&peer, wire, FRAME_TAGGED_SIZE + 100);
	AWAIT(__atomic_load_n(server.buffer.bytes + 99, __ATOMIC_ACQUIRE));
	CHECK_OK(dat_lmr_free(server.buffer.lmr));
	put_bytes(&peer, wire + FRAME_TAGGED_SIZE + 100, size - FRAME_TAGGED_SIZE - 100);
	expect_terminate(&peer, &server, 0x1100);
	check_zero(server.buffer.bytes + 100, 3900);
}

TEST(freed_lmr, while_a_peer_that_does_not_listen_is_reading_it)
{
	struct peer peer = open_with_peer();
	struct buffer source = new_buffer(&server, 128 * MIB, DAT_MEM_PRIV_ALL_FLAG);
	struct frame frame;

	put_frame(&peer, read_frame(&peer, &source, 0, source.size));
	expect_frame(&peer, RDMAP_READ_RESPONSE);
	free_buffer(&source);
	while ((frame = next_frame(&peer)).opcode == RDMAP_READ_RESPONSE)
		CHECK(!frame.last);
	CHECK_EQ(frame.opcode, RDMAP_TERMINATE);
	expect_connection(&server, DAT_CONNECTION_EVENT_BROKEN);
}

static DAT_RETURN try_register(void *bytes, size_t size, unsigned rights)
{
	return try_register_memory(&server, &(struct buffer){ .bytes = bytes, .size = size },
				   rights);
}

TEST(registration, refuses_a_hole_and_read_only_memory)
{
	size_t page = getpagesize();
	char *bytes;

	open_side(&server);
	bytes = mmap(NULL, 3 * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	CHECK_OK(try_register(bytes, 3 * page, DAT_MEM_PRIV_READ_FLAG));
	CHECK_ERROR(try_register(bytes, page, DAT_MEM_PRIV_ALL_FLAG), DAT_INVALID_PARAMETER);
	CHECK_EQ(munmap(bytes + page, page), 0);
	CHECK_ERROR(try_register(bytes, 3 * page, DAT_MEM_PRIV_READ_FLAG), DAT_INVALID_PARAMETER);
	CHECK_EQ(mprotect(bytes, page, PROT_NONE), 0);
	CHECK_ERROR(try_register(bytes + 1, 1, DAT_MEM_PRIV_READ_FLAG), DAT_INVALID_PARAMETER);
}
