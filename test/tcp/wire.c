/* The wire format, against bytes written out from the standards' diagrams. */
#include "providers/tcp/wire/crc32c.h"
#include "providers/tcp/wire/terminate.h"
#include "test/tcp/peer.h"

/* Decoding must wait for the whole header, and then give back what encodes the same. */
static void check_header(struct frame frame, const char *hex)
{
	uint8_t wire[FRAME_HEADER_MAX], again[FRAME_HEADER_MAX];
	size_t size = frame_encode_header(wire, &frame), used;
	struct frame decoded;

	check_hex(wire, size, hex);
	for (size_t have = 0; have <= size; have++) {
		CHECK_EQ(frame_decode_header(wire, have, &decoded, &used), FAULT_NONE);
		CHECK_EQ(used, have == size ? size : 0);
	}
	check_hex(again, frame_encode_header(again, &decoded), hex);
}

TEST(wire, tagged_headers)
{
	check_header(
		(struct frame){ RDMAP_WRITE, true, 5, 0x11223344, .offset = 0x0102030405060708 },
		"0013 c140 11223344 0102030405060708");
	check_header((struct frame){ RDMAP_READ_RESPONSE, false, 0x1000, 1, .offset = 0x2000 },
		     "100e 8142 00000001 0000000000002000");
}

TEST(wire, send_headers)
{
	check_header((struct frame){ RDMAP_SEND, true, 8, 0, 1, .offset = 0 },
		     "001a 4143 00000000 00000000 00000001 00000000");
	check_header((struct frame){ RDMAP_SEND_SOLICITED_INVALIDATE, false, 1, 0xa1b2c3d4, 0x105,
				     .offset = 0x300 },
		     "0013 0146 a1b2c3d4 00000000 00000105 00000300");
	check_header((struct frame){ RDMAP_IMMEDIATE, true, .sequence = 2,
				     .immediate = { htonl(0xdeadbeef), 0x100 } },
		     "001a 4148 00000000 00000000 00000002 00000000 deadbeef 00000100");
}

TEST(wire, read_and_atomic_headers)
{
	check_header((struct frame){ RDMAP_READ_REQUEST, true, .sequence = 3,
				     .read = { 0xa, 0xb, 0xc, 0xd, 0xe } },
		     "002e 4141 00000000 00000001 00000003 00000000"
		     "0000000a 000000000000000d 0000000c 0000000b 000000000000000e");
	check_header((struct frame){ RDMAP_ATOMIC_REQUEST, true, .sequence = 4,
				     .atomic = { ATOMIC_COMPARE_SWAP, 5, 6, 7, 8, 9, 10, 11 } },
		     "0046 414a 00000000 00000001 00000004 00000000 00000002 00000005 00000006"
		     "0000000000000007 0000000000000008 0000000000000009"
		     "000000000000000a 000000000000000b");
	check_header((struct frame){ RDMAP_ATOMIC_RESPONSE, true, .sequence = 1,
				     .original = { 5, 0x1122334455667788 } },
		     "001e 414b 00000000 00000003 00000001 00000000 00000005 1122334455667788");
}

TEST(wire, padding_and_crc)
{
	struct frame frame = { RDMAP_WRITE, true, 1, 2, .offset = 3 };
	uint8_t wire[32];
	size_t size = frame_encode_header(wire, &frame);

	memset(wire + size, 0x55, sizeof(wire) - size);
	size++;
	check_hex(wire + size, frame_encode_trailer(wire + size, &frame, NULL), "000000 00000000");
	check_hex(wire + size, frame_encode_trailer(wire + size, &frame, wire), "000000 922a8843");
	CHECK_EQ(frame_size(wire), 24);
	CHECK(frame_crc_matches(wire));
	wire[16] ^= 1;
	CHECK(!frame_crc_matches(wire));
}

TEST(wire, crc32c)
{
	uint8_t bytes[200] = { 0 };

	CHECK_EQ(crc32c((const uint8_t *)"123456789", 9), 0xe3069283);
	CHECK_EQ(crc32c(bytes, 32), 0x8a9136aa);
	fill(bytes, sizeof(bytes), 3);
	for (size_t start = 0; start < 9; start++)
		for (size_t size = 0; start + size <= sizeof(bytes); size++)
			CHECK_EQ(crc32c_portable(bytes + start, size), crc32c(bytes + start, size));
}

TEST(wire, frames_are_within_the_limit_and_never_slivers)
{
	static const uint32_t lengths[] = { FRAME_PAYLOAD_MAX,
					    FRAME_PAYLOAD_MAX + 1,
					    2 * FRAME_PAYLOAD_MAX,
					    17 * FRAME_PAYLOAD_MAX + 1,
					    1U << 31,
					    UINT32_MAX };

	for (int i = 0; i < COUNT_OF(lengths); i++) {
		for (uint32_t left = lengths[i]; left; left -= frame_share(left)) {
			CHECK_AT_MOST(frame_share(left) + FRAME_UNTAGGED_SIZE - 2, 64768);
			CHECK_AT_LEAST(frame_share(left), 32000);
		}
	}
}

TEST(wire, terminate)
{
	struct frame write = { RDMAP_WRITE, true, 5, 0x11223344, .offset = 9 };
	uint8_t wire[TERMINATE_PAYLOAD_MAX];
	struct terminate decoded;
	size_t size;

	check_hex(wire, terminate_encode(wire, FAULT_CRC, NULL), "2002 0000");
	size = terminate_encode(wire, FAULT_RANGE, &write);
	check_hex(wire, size, "1101 c000 0013 c140 11223344 0000000000000009");
	for (size_t have = 0; have <= size; have++) {
		terminate_decode(wire, have, &decoded);
		CHECK_EQ(decoded.quotes, have == size);
	}
	CHECK_EQ(decoded.kind, TERMINATE_ACCESS);
	CHECK_EQ(decoded.bad_frame.key, write.key);
}

TEST(wire, acknowledgements)
{
	CHECK_EQ(ack_encode(ACK_HOLD, 1).offset, 0x686f6c6400000001);
	CHECK_EQ(ack_encode(ACK_RNR_NAK, 2).offset, 0x726e616b00000002);
	CHECK_EQ(ack_encode(ACK_RESEND, 3).offset, 0x7265646f00000003);
	CHECK_EQ(ack_encode(ACK_PLACED, 4).offset, 0x646f6e6500000004);
}

TEST(wire, greetings)
{
	struct mpa_message message = { usual_terms, (const uint8_t *)"hi", 2 };
	uint8_t wire[MPA_SIZE_MAX];

	message.terms.crc = true;
	check_hex(wire, mpa_encode(wire, MPA_REQUEST, &message),
		  "4d504120494420526571204672616d65 50 02 001a 8008 8008 6869"
		  "00007530 72656461706c2f32 72656461706c2f31");
	message.terms.timeout_ms = 0;
	check_hex(wire, mpa_encode(wire, MPA_REQUEST, &message),
		  "4d504120494420526571204672616d65 50 02 000e 8008 8008 6869"
		  "72656461706c2f31");
	message.terms = (struct mpa_terms){ .revision = 1, .rejected = true };
	check_hex(wire, mpa_encode(wire, MPA_REPLY, &message),
		  "4d504120494420526570204672616d65 20 01 0002 6869");
}
