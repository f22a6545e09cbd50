/* How bytes reach memory, however TCP cuts the stream. */
#include <linux/sockios.h>
#include <sys/ioctl.h>

#include "test/tcp/peer.h"

static uint8_t wire[2 * FRAME_SIZE_MAX];

/* Returns once the provider has read the bytes: a query takes in what has arrived. */
static void feed(const struct peer *peer, const uint8_t *bytes, size_t size)
{
	DAT_EVENT event;
	int unsent;

	put_bytes(peer, bytes, size);
	AWAIT(!ioctl(peer->fd, SIOCOUTQNSD, &unsent) && !unsent);
	dat_evd_wait(server.request_evd, 0, 1, &event, &(DAT_COUNT){ 0 });
}

TEST(placement, every_length_at_every_alignment)
{
	struct peer peer = open_with_peer();
	uint8_t *bytes = server.buffer.bytes;

	for (size_t start = 16; start < 24; start++) {
		for (size_t length = 1; length < 210; length++) {
			feed(&peer, wire,
			     encode(&peer, write_frame(&server.buffer, start, length), wire));
			confirm(&peer);
			check_zero(bytes, start);
			check_filled(bytes + start, length, 1);
			check_zero(bytes + start + length, 16);
			memset(bytes + start, 0, length);
		}
	}
}

TEST(placement, tail_waits_for_the_end_of_its_frame)
{
	struct peer peer = open_with_peer();
	size_t size = encode(&peer, write_frame(&server.buffer, 0, 301), wire);

	for (size_t i = 0; i + 1 < size; i++) {
		feed(&peer, wire + i, 1);
		check_zero(server.buffer.bytes + 301 - 64, 64);
	}
	feed(&peer, wire + size - 1, 1);
	confirm(&peer);
	check_filled(server.buffer.bytes, 301, 1);
}

TEST(placement, no_byte_is_stored_again)
{
	struct peer peer = open_with_peer();
	size_t size = encode(&peer, write_frame(&server.buffer, 0, 40000), wire);
	size_t stored = 0;

	for (size_t sent = 0, step = 1; sent < size; sent += step, step *= 3) {
		step = step < size - sent ? step : size - sent;
		feed(&peer, wire + sent, step);
		check_zero(server.buffer.bytes, stored);
		while (server.buffer.bytes[stored])
			server.buffer.bytes[stored++] = 0;
	}
	CHECK_EQ(stored, 40000);
}

/* A send in two frames, into three segments, and its confirmation: cut at every point. */
static void cut_everywhere(bool crc)
{
	struct mpa_terms terms = usual_terms;
	struct peer peer;

	terms.crc = crc;
	open_side(&server);
	peer = connect_peer(&server, &terms);
	for (size_t cut = 1, size = 2; cut < size; cut++) {
		DAT_LMR_TRIPLET segments[] = { *LOCAL(server.buffer, 0, 3),
					       *LOCAL(server.buffer, 3, 200),
					       *LOCAL(server.buffer, 203, 500) };
		struct frame first = send_frame(&peer, 131), second = first;

		first.last = false;
		second.offset = first.length;
		size = encode(&peer, first, wire);
		size += encode(&peer, second, wire + size);
		size += encode(&peer, confirmation_frame(&peer), wire + size);
		memset(server.buffer.bytes, 0, 262);
		CHECK_OK(dat_ep_post_recv(server.ep, 3, segments, COOKIE(cut), 0));
		feed(&peer, wire, cut);
		feed(&peer, wire + cut, size - cut);
		expect_frame(&peer, RDMAP_READ_RESPONSE);
		expect_receive(&server, cut, 262);
		check_filled(server.buffer.bytes, 131, 1);
		check_filled(server.buffer.bytes + 131, 131, 1);
	}
}

TEST(placement, stream_cut_anywhere)
{
	cut_everywhere(false);
}

TEST(placement, stream_with_crcs_cut_anywhere)
{
	cut_everywhere(true);
}

TEST(placement, longest_frame_that_mpa_can_carry)
{
	struct peer peer = open_with_peer();
	size_t length = UINT16_MAX - (FRAME_TAGGED_SIZE - 2);

	put_frame(&peer, write_frame(&server.buffer, 0, length));
	confirm(&peer);
	check_filled(server.buffer.bytes, length, 1);
}

/* More than the socket takes at once, both ways together. */
static void exchange_bulk(void)
{
	size_t half = 12 * MIB + 1;

	open_pair();
	replace_buffer(&client, 3 * half, DAT_MEM_PRIV_ALL_FLAG);
	replace_buffer(&server, 3 * half, DAT_MEM_PRIV_ALL_FLAG);
	connect_sides(&client, &server);
	fill(client.buffer.bytes, half, 1);
	fill(server.buffer.bytes + half, half, 2);
	post_recv(&server, 2 * half, half, 1);
	post_read(&client, &server.buffer, half, half, 1);
	post_read(&server, &client.buffer, 0, half, 1);
	post_send(&client, 0, half, 2);
	expect_request(&client, 1, half);
	expect_request(&client, 2, half);
	expect_request(&server, 1, half);
	expect_receive(&server, 1, half);
	check_filled(client.buffer.bytes + half, half, 2);
	check_filled(server.buffer.bytes, half, 1);
	check_filled(server.buffer.bytes + 2 * half, half, 1);
}

TEST(placement, bulk_both_ways)
{
	exchange_bulk();
}

TEST(placement, bulk_both_ways_with_crcs)
{
	setenv("DAPL_TCP_CRC", "1", 1);
	exchange_bulk();
}
