/* The message against bytes written out by offset. */
#include "providers/verbs/dcm/message.h"

#include <arpa/inet.h>

#include "dapl/os/bytes.h"
#include "test/fixture/check.h"

/* A request as OFA's ucm sends it, with no two fields alike. */
/* clang-format off */
static const uint8_t header[148] = {
	0, 9, 0, 1,
	[4] = 0x11, 0x12, 0x21, 0x22,
	[8] = 0, 0x31, 0x32, 0x33, 0, 0x41, 0x42, 0x43,
	[20] = 0x51, 0x52, 0x53, 0x54, 0x61, 0x62, 0x63, 0x64,
	[28] = 8, 0x10, 0x20, 3, 5,
	[38] = 0x71, 0x72, 0, 0x81, 0x82, 0x83, 0xfe, 0x80, [59] = 0x0a, [63] = 2,
	[66] = 0x91, 0x92, 0, 0xa1, 0xa2, 0xa3, 0xfe, 0x80, [87] = 0x0b, [91] = 4,
};
/* clang-format on */

static uint8_t wire[300], data[128];
static struct dcm_message got;

/* Returns the size up to the end of the data. */
static size_t compose(uint16_t version, uint16_t op, size_t data_at, uint16_t data_size)
{
	for (size_t i = 0; i < sizeof(data); i++)
		data[i] = (uint8_t)(0x80 + i);
	memset(wire, 0xee, sizeof(wire));
	memcpy(wire, header, sizeof(header));
	put16(wire, version);
	put16(wire + 2, op);
	put16(wire + 16, data_size);
	memcpy(wire + data_at, data, data_size);
	return data_at + data_size;
}

static void check_data(size_t size)
{
	CHECK_EQ(got.data.size, size);
	CHECK_BYTES(got.data.bytes, data, size);
	CHECK_EQ(got.data.bytes[size], 0);
}

static void check_stream(size_t size, size_t data_size)
{
	CHECK_EQ(dcm_decode_stream(wire, size, &got), DCM_COMPLETE);
	check_data(data_size);
}

static void check_datagram(size_t size, size_t data_size)
{
	CHECK(dcm_decode_datagram(wire, size, &got));
	check_data(data_size);
}

static void check_sender(uint16_t version)
{
	CHECK_EQ(got.version, version);
	CHECK_EQ(got.op, DCM_REQ);
	CHECK_EQ(got.reads_in, version > 6 ? 8 : UINT8_MAX);
	CHECK_EQ(got.sender.lid, 0x7172);
	CHECK_EQ(got.sender.qp_number, 0x818283);
	check_hex(got.sender.gid, DCM_GID_SIZE, "fe800000 00000000 00000000 0000000a");
	CHECK(!got.sender.datagram && !got.from_redapl);
}

static struct dcm_message ours(uint16_t version)
{
	struct dcm_message message = {
		.version = version,
		.op = DCM_REQ,
		.reads_in = 8,
		.mtu = 5,
		.sender = { 0x818283, 0x7172, false, { 0xfe, 0x80, [15] = 0x0a } },
		.data = { .bytes = "abc", .size = 3 },
		.qualifier = 0xc1c2c3c4c5c6c7c8,
		.ip_gid = { GID_ROCE_V2, { [10] = 0xff, 0xff, 192, 0, 2, 1 } },
	};

	return message;
}

TEST(message, written_for_ucm)
{
	struct dcm_message message = ours(9);

	message.from = (struct dcm_end){ 0x101112, 0x313233, 0x51525354 };
	message.to = (struct dcm_end){ 0x202122, 0x414243, 0x61626364 };
	message.repeats = 3;
	message.receiver =
		(struct qp_address){ 0xa1a2a3, 0x9192, true, { 0xfe, 0x80, [15] = 0x0b } };
	check_hex(wire, dcm_encode(wire, &message),
		  "0009 0001 1112 2122 00313233 00414243 0003 0000 51525354 61626364"
		  "08 10 20 03 05 000000"
		  "0000 7172 00818283 fe800000 00000000 00000000 0000000a 000000 02"
		  "0000 9192 00a1a2a3 fe800000 00000000 00000000 0000000b 000000 04"
		  "7264706c 01 02 0000 c1c2c3c4c5c6c7c8 00000000 00000000 0000ffff c0000201"
		  "00000000 00000000 00000000 00000000 00000000 00000000 616263");
	memset(&message.data, 0, sizeof(message.data));
	message.data.size = DCM_DATA_MAX;
	CHECK_EQ(dcm_encode(wire, &message), 216);
}

TEST(message, written_for_scm_short_and_long)
{
	const uint16_t family = AF_INET;

	for (uint16_t version = 7; version <= 9; version += 2) {
		struct dcm_message message = ours(version);
		size_t size;

		message.ia_address.v4 =
			(struct sockaddr_in){ .sin_family = AF_INET,
					      .sin_addr.s_addr = htonl(0xc0000207) };
		memset(wire, 0xee, sizeof(wire));
		size = dcm_encode(wire, &message);
		CHECK_EQ(get16(wire), version);
		check_hex(wire + 2, 34,
			  "0001 0000 0000 00000000 00000000 0003 0000 00000000 00000000"
			  "08 0000 00 05 000000");
		CHECK_BYTES(wire + 64, &family, 2);
		check_hex(wire + 66, 26,
			  "0000 c0000207 00000000 00000000 00000000 00000000 00000000");
		check_hex(wire + 148, size - 148, version == 7 ? "0000 616263" : "616263");

		CHECK_EQ(dcm_decode_stream(wire, size, &got), DCM_COMPLETE);
		CHECK(got.from_redapl);
		CHECK_EQ(got.mtu, 5);
		CHECK_EQ(got.qualifier, message.qualifier);
		CHECK_BYTES(&got.ip_gid, &message.ip_gid, sizeof(got.ip_gid));
		CHECK_BYTES(&got.ia_address.v4, &message.ia_address.v4, sizeof(got.ia_address.v4));
		CHECK_TEXT((const char *)got.data.bytes, "abc");
	}
}

TEST(message, versions_on_ucm)
{
	for (uint16_t version = 6; version <= 10; version++) {
		bool old = version < 8;

		note_step("version %u", version);
		check_datagram(compose(version, 1, 148, old ? 118 : 68) + (old ? 2 : 0),
			       old ? 118 : 68);
		check_sender(version);
		CHECK_EQ(got.from.port, old ? 0x1112 : 0x101112);
		CHECK_EQ(got.to.port, old ? 0x2122 : 0x202122);
		CHECK(got.from.cm_qp == 0x313233 && got.to.cm_qp == 0x414243);
		CHECK(got.from.id == 0x51525354 && got.to.id == 0x61626364);
		CHECK_EQ(got.repeats, old ? 0 : 3);
		CHECK_EQ(got.mtu, old ? 0 : 5);
		CHECK(got.receiver.lid == 0x9192 && got.receiver.qp_number == 0xa1a2a3);
		CHECK(got.receiver.datagram);
	}
}

TEST(message, versions_on_scm)
{
	for (uint16_t version = 6; version <= 10; version++) {
		bool old = version < 8;

		note_step("version %u", version);
		check_stream(compose(version, 1, old ? 150 : 148, old ? 118 : 68), old ? 118 : 68);
		check_sender(version);
		CHECK_EQ(got.mtu, version < 9 ? 0 : 5);
		check_stream(compose(version, 2, old ? 150 : 148, 0), 0);
	}
}

TEST(message, an_mtu_out_of_range_is_unsaid)
{
	compose(9, 2, 148, 0);
	wire[32] = 6;
	check_stream(148, 0);
	CHECK_EQ(got.mtu, 0);
}

TEST(message, ofas_second_try_is_long)
{
	for (uint16_t size = 0; size <= 68; size++) {
		note_step("%u bytes", size);
		compose(9, 1, 150, size);
		memcpy(wire + 148, data, MIN(size, 2));
		check_stream(150 + size, size);
		CHECK_EQ(dcm_decode_stream(wire, 149 + size, &got), DCM_PARTIAL);
	}
}

TEST(message, what_follows_an_answer_is_not_filler)
{
	for (size_t extra = 0; extra <= 4; extra++)
		check_stream(compose(9, 2, 148, 10) + extra, 10);
}

TEST(message, comes_in_pieces)
{
	for (uint16_t version = 6; version <= 9; version++) {
		size_t size = compose(version, 1, version < 8 ? 150 : 148, 68);

		for (size_t piece = 0; piece < size; piece++) {
			note_step("version %u, %zu bytes", version, piece);
			CHECK_EQ(dcm_decode_stream(wire, piece, &got), DCM_PARTIAL);
		}
		check_stream(size, 68);
	}
}

TEST(message, rubbish_on_a_stream_is_refused_early)
{
	CHECK_EQ(dcm_decode_stream((const uint8_t *)"GET ", 4, &got), DCM_INVALID);
	CHECK_EQ(dcm_decode_stream((const uint8_t[]){ 0, 0, 0xde, 0xad }, 4, &got), DCM_INVALID);
	CHECK_EQ(dcm_decode_stream((const uint8_t[]){ 0, 5, 0, 1 }, 4, &got), DCM_INVALID);
	CHECK_EQ(dcm_decode_stream((const uint8_t[]){ 0, 9, 0, 0 }, 4, &got), DCM_INVALID);
	compose(9, 1, 148, 119);
	CHECK_EQ(dcm_decode_stream(wire, 148, &got), DCM_INVALID);
}

TEST(message, datagrams_out_of_range_are_dropped)
{
	CHECK(!dcm_decode_datagram(wire, compose(5, 1, 148, 0), &got));
	CHECK(!dcm_decode_datagram(wire, compose(9, 1, 148, 0) - 1, &got));
	CHECK(!dcm_decode_datagram(wire, compose(7, 1, 148, 118) + 3, &got));
}

TEST(message, stale_lengths_on_ucm)
{
	for (uint16_t op = 1; op <= 7; op++) {
		note_step("operation %u", op);
		compose(9, op, 148, 68);
		check_datagram(148, 0);
		check_datagram(158, op <= 3 ? 10 : 0);
		compose(7, op, 148, 68);
		check_datagram(150, 0);
		check_datagram(160, op <= 3 ? 10 : 0);
	}
	compose(9, 2, 148, 5);
	check_datagram(216, 5);
	compose(9, 2, 148, 120);
	put16(wire + 16, 0xffff);
	check_datagram(268, 118);
}

/* OFA's reject is our own request, with a new operation and length. */
TEST(message, an_echoed_header_is_not_ours)
{
	struct dcm_message request = ours(9);

	for (uint16_t op = 2; op <= 4; op++) {
		compose(9, op, 148, 7);
		request.data.size = 0;
		dcm_encode(wire, &request);
		put16(wire + 2, op);
		put16(wire + 16, 7);
		check_stream(155, 7);
		CHECK_EQ(got.op, op);
		CHECK(!got.from_redapl && !got.qualifier && !got.ip_gid.kind);
		CHECK(dcm_decode_datagram(wire, 155, &got) && !got.from_redapl);
	}
}
