/* Frames that break the protocol. The codes are the standards': layer, type and error. */
#include "test/tcp/hostile.h"

static void put_altered(const struct peer *peer, struct frame frame, size_t at, uint8_t value)
{
	uint8_t wire[128];
	size_t size = encode(peer, frame, wire);

	wire[at] = value;
	put_bytes(peer, wire, size);
}

HOSTILE(bad_frame, tagged_version, 0x1104)
{
	put_altered(peer, write_frame(&server.buffer, 0, 8), 2, 0xc2);
}

HOSTILE(bad_frame, untagged_version, 0x1206)
{
	put_altered(peer, send_frame(peer, 8), 2, 0x40);
}

HOSTILE(bad_frame, rdmap_version, 0x0205)
{
	put_altered(peer, write_frame(&server.buffer, 0, 8), 3, 0x80);
}

HOSTILE(bad_frame, unknown_opcode, 0x0206)
{
	put_altered(peer, send_frame(peer, 8), 3, 0x4f);
}

HOSTILE(bad_frame, tagged_send, 0x0206)
{
	put_altered(peer, send_frame(peer, 8), 2, 0xc1);
}

HOSTILE(bad_frame, shorter_than_its_header, 0x02ff)
{
	put_altered(peer, write_frame(&server.buffer, 0, 8), 1, 13);
}

HOSTILE(bad_frame, read_request_with_payload, 0x02ff)
{
	put_altered(peer, confirmation_frame(peer), 1, 50);
}

HOSTILE(bad_frame, read_request_in_parts, 0x02ff)
{
	put_altered(peer, confirmation_frame(peer), 2, 0x01);
}

HOSTILE(bad_frame, oversized_terminate, 0x02ff)
{
	put_frame(peer, (struct frame){ RDMAP_TERMINATE, true, 4000, .sequence = 1 });
}

HOSTILE(bad_frame, wrong_queue, 0x1201)
{
	put_altered(peer, send_frame(peer, 8), 11, 7);
}

HOSTILE(bad_frame, send_out_of_sequence, 0x1203)
{
	post_recv(&server, 0, 8, 1);
	peer->sends++;
	put_frame(peer, send_frame(peer, 8));
	expect_status(server.recv_evd, 1, DAT_DTO_ERR_FLUSHED);
}

HOSTILE(bad_frame, read_replayed, 0x1203)
{
	confirm(peer);
	peer->reads--;
	put_frame(peer, confirmation_frame(peer));
}

HOSTILE(bad_frame, send_at_an_offset, 0x1204)
{
	post_recv(&server, 0, 64, 1);
	put_altered(peer, send_frame(peer, 8), 19, 8);
}

HOSTILE(bad_frame, send_too_long, 0x1205)
{
	post_recv(&server, 0, 8, 1);
	put_frame(peer, send_frame(peer, 9));
	expect_status(server.recv_evd, 1, DAT_DTO_ERR_LOCAL_LENGTH);
}

HOSTILE(bad_frame, held_send_too_long, 0x1205)
{
	put_frame(peer, send_frame(peer, 9));
	expect_silence(peer);
	post_recv(&server, 0, 8, 1);
	expect_status(server.recv_evd, 1, DAT_DTO_ERR_LOCAL_LENGTH);
}

HOSTILE(bad_frame, unknown_atomic, 0x0206)
{
	put_altered(peer, add_frame(peer, &server.buffer, 0), 23, 5);
}

HOSTILE(bad_frame, response_to_nothing, 0x1101)
{
	put_frame(peer, (struct frame){ RDMAP_READ_RESPONSE, true, 8, server.buffer.remote_key,
					.offset = (uintptr_t)server.buffer.bytes });
}

HOSTILE(bad_frame, atomic_response_to_nothing, 0x0207)
{
	put_frame(peer, (struct frame){ RDMAP_ATOMIC_RESPONSE, true, .sequence = 1 });
}

HOSTILE(bad_frame, data_in_a_confirmation, 0x1101)
{
	struct frame read;

	post_send(&server, 0, 8, 1);
	expect_frame(peer, RDMAP_SEND);
	read = expect_confirmation(peer);
	read.read.length = 8;
	put_frame(peer, response_frame(&read));
	expect_status(server.request_evd, 1, DAT_DTO_ERR_FLUSHED);
}

static void respond_wrongly(const struct peer *peer, int extra_length, int extra_offset)
{
	struct frame read;

	post_read(&server, &server.buffer, 0, 8, 1);
	read = expect_frame(peer, RDMAP_READ_REQUEST);
	read.read.length += extra_length;
	read.read.sink_offset += extra_offset;
	put_frame(peer, response_frame(&read));
	expect_status(server.request_evd, 1, DAT_DTO_ERR_BAD_RESPONSE);
}

HOSTILE(bad_frame, response_too_long, 0x1101)
{
	respond_wrongly(peer, 1, 0);
}

HOSTILE(bad_frame, response_too_short, 0x1101)
{
	respond_wrongly(peer, -1, 0);
}

HOSTILE(bad_frame, response_misplaced, 0x1101)
{
	respond_wrongly(peer, 0, 8);
}

HOSTILE(bad_frame, more_reads_than_agreed, 0x1202)
{
	uint8_t wire[4096];
	size_t size = 0;

	for (int i = 0; i <= peer->terms.reads_in; i++)
		size += encode(peer, confirmation_frame(peer), wire + size);
	put_bytes(peer, wire, size);
	for (int i = 0; i < peer->terms.reads_in; i++)
		expect_frame(peer, RDMAP_READ_RESPONSE);
}

TEST(bad_frame, crc_is_checked_before_anything_is_stored)
{
	static uint8_t wire[FRAME_SIZE_MAX];
	struct mpa_terms terms = usual_terms;
	struct peer peer;
	size_t size;

	terms.crc = true;
	peer = begin_hostility(&terms);
	size = encode(&peer, write_frame(&server.buffer, 0, 60000), wire);
	wire[30000] ^= 1;
	put_bytes(&peer, wire, size);
	end_hostility(&peer, 0x2002);
}

TEST(bad_frame, immediate_data_cannot_overstate_its_write)
{
	struct peer peer = open_with_peer();
	DAT_EVENT event;

	post_recv(&server, 0, 0, 1);
	put_frame(&peer, write_frame(&server.buffer, 0, 8));
	put_frame(&peer, (struct frame){ RDMAP_IMMEDIATE, true, .sequence = 1,
					 .immediate = { 7, 1 << 30 } });
	expect_extension(server.recv_evd, DAT_IB_DTO_EVENT, DAT_IB_RDMA_WRITE_IMMED_DATA, &event);
	CHECK_EQ(event.event_data.dto_completion_event_data.transfered_length, 8);
}

/* One of each message that touches @granted, for a server that has posted a receive and a read. */
static size_t encode_every_kind(struct peer *peer, const struct buffer *granted, uint8_t *wire)
{
	struct frame read = expect_frame(peer, RDMAP_READ_REQUEST);
	size_t size = encode(peer, write_frame(granted, 8, 40), wire);

	size += encode(peer, send_frame(peer, 24), wire + size);
	size += encode(peer, read_frame(peer, granted, 0, 64), wire + size);
	size += encode(peer, add_frame(peer, granted, 56), wire + size);
	size += encode(peer, send_frame(peer, 3), wire + size);
	size += encode(peer, response_frame(&read), wire + size);
	return size + encode(peer, confirmation_frame(peer), wire + size);
}

TEST(bad_frame, random_damage_stays_within_what_was_granted)
{
	unsigned seed = 1;
	struct buffer granted;
	uint8_t wire[512];

	setenv("DAPL_DBG_TYPE", "0", 1);
	open_side(&server);
	replace_buffer(&server, 4096, DAT_MEM_PRIV_LOCAL_READ_FLAG);
	granted = register_memory(&server, server.buffer.bytes + 1024, 64,
				  DAT_MEM_PRIV_ALL_FLAG | DAT_IB_MEM_PRIV_REMOTE_ATOMIC);
	for (int round = 0; round < 500; round++) {
		struct peer peer = connect_peer(&server, &usual_terms);
		size_t size;

		CHECK_OK(dat_ep_post_recv(server.ep, 1, LOCAL(granted, 32, 32), COOKIE(1), 0));
		CHECK_OK(dat_ep_post_rdma_read(server.ep, 1, LOCAL(granted, 0, 16), COOKIE(2),
					       REMOTE(granted, 0, 16), 0));
		size = encode_every_kind(&peer, &granted, wire);
		for (int flips = 1 + round % 3; flips; flips--)
			wire[rand_r(&seed) % size] ^= 1 << rand_r(&seed) % 8;
		put_bytes(&peer, wire, size);
		shutdown(peer.fd, SHUT_WR);
		expect_connection_end(&server);
		close(peer.fd);

		expect_queued(server.recv_evd, DAT_DTO_COMPLETION_EVENT);
		expect_queued(server.request_evd, DAT_DTO_COMPLETION_EVENT);
		check_zero(server.buffer.bytes, 1024);
		check_zero(server.buffer.bytes + 1088, 4096 - 1088);
		CHECK_OK(dat_ep_reset(server.ep));
	}
}
