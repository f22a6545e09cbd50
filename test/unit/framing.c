/* The InfiniBand and RoCE framings. The vectors fix version 1 of them: they must never change. */
#include "providers/verbs/cma/framing.h"

#include "test/unit/wire.h"

static const struct token token = { { 0xa0, 0xa1, 0xa2, 0xa3, 0xa4, 0xa5, 0xa6, 0xa7 } };

TEST(framing, short_request_vector)
{
	struct private_data data = counting(1, 3);
	uint8_t wire[REQUEST_SIZE];

	request_encode(wire, &data, NULL);
	check_hex(wire, 4, "01020300");
	check_zero(wire + 3, 49);
	check_hex(wire + 52, 4, "bef80300");
}

TEST(framing, short_request_keeps_every_length)
{
	for (size_t size = 0; size <= SHORT_DATA_MAX; size++) {
		struct private_data data = counting(0xf0, size), decoded;
		uint8_t wire[REQUEST_SIZE];
		struct token unused;

		request_encode(wire, &data, NULL);
		CHECK(!request_decode(wire, sizeof(wire), &decoded, &unused));
		check_same_data(&decoded, &data);
	}
}

TEST(framing, explicit_request_vectors)
{
	struct private_data data = counting(1, 3), decoded;
	uint8_t wire[REQUEST_SIZE];
	struct token unused;

	request_encode(wire, &data, NULL);
	CHECK_EQ(request_decode_explicit(wire, 4000, &data), 4000);
	request_encode_qualified(wire, &data, 0x0102030405);
	check_hex(wire + 44, 12, "0000000102030405 bf070300");
	CHECK(!request_decode(wire, sizeof(wire), &decoded, &unused));
	CHECK_EQ(request_decode_explicit(wire, 4000, &decoded), 0x0102030405);
	check_same_data(&decoded, &data);

	data = counting(1, 54);
	CHECK(request_encode_bare(wire, &data));
	check_hex(wire + 52, 4, "353600b6");
	CHECK(!request_decode(wire, sizeof(wire), &decoded, &unused));
	CHECK_EQ(request_decode_explicit(wire, 4000, &decoded), 0);
	check_same_data(&decoded, &data);
}

TEST(framing, qualifier_record_vector)
{
	uint8_t wire[1 + QUALIFIER_RECORD_SIZE];

	qualifier_encode(wire + 1, 201030);
	check_hex(wire + 1, QUALIFIER_RECORD_SIZE, "7175616c 0000000000031146");
	CHECK_EQ(qualifier_decode(wire, sizeof(wire), 1), 201030);
	CHECK_EQ(qualifier_decode(wire, sizeof(wire) - 1, 1), 0);
	CHECK_EQ(qualifier_alias(1), 64513);
	CHECK_EQ(qualifier_alias(1024), 0);
}

TEST(framing, token_request_vector)
{
	struct private_data data = counting(0, 64), decoded;
	uint8_t wire[REQUEST_SIZE];
	struct token found;

	request_encode(wire, &data, &token);
	CHECK_BYTES(wire, data.bytes, 44);
	check_hex(wire + 44, 12, "a0a1a2a3a4a5a6a7c7fe4001");
	CHECK(request_decode(wire, sizeof(wire), &decoded, &found));
	CHECK_BYTES(&found, &token, sizeof(token));
}

TEST(framing, foreign_request_is_delivered_with_its_padding)
{
	uint8_t wire[REQUEST_SIZE] = { 0 };
	struct private_data decoded;
	struct token unused;

	CHECK(!request_decode(wire, sizeof(wire), &decoded, &unused));
	CHECK_EQ(decoded.size, REQUEST_SIZE);
}

TEST(framing, sidr_request_vector)
{
	struct ud_address place = { 0x123456, 0x789a, { 0xfe, [15] = 0x01 }, 3, 0 }, found;
	struct private_data data = counting(1, 64), decoded;
	union address sender = host("192.0.2.17");
	uint8_t wire[180] = { 0 };

	CHECK_EQ(sidr_decode(wire, sizeof(wire), &decoded, &found), SIDR_FOREIGN);
	sidr_encode(wire, &data, &sender, NULL);
	check_hex(wire + HELLO_SIZE, 8, "0100000000000000");
	CHECK_EQ(sidr_decode(wire, sizeof(wire), &decoded, &found), SIDR_HELLO);
	check_same_data(&decoded, &data);

	sidr_encode(wire, &data, &sender, &place);
	check_hex(wire + HELLO_SIZE, 24, "0203789a00123456fe000000000000000000000000000001");
	wire[128] = 7;
	CHECK_EQ(sidr_decode(wire, sizeof(wire), &decoded, &found), SIDR_LOOKUP);
	CHECK_EQ(found.service_level, 3);
	CHECK_EQ(found.rate, 7);
	CHECK_EQ(found.qp_number, place.qp_number);
	CHECK_EQ(found.lid, place.lid);
	CHECK_BYTES(found.gid, place.gid, GID_SIZE);
}

TEST(framing, token_reply_vector)
{
	uint8_t wire[136] = { 0 };
	struct token found;

	CHECK_EQ(token_reply_decode(wire, sizeof(wire), &found), TOKEN_NOT_OURS);
	token_reply_encode(wire, &token);
	check_hex(wire, TOKEN_REPLY_SIZE, "64617401a0a1a2a3a4a5a6a7");
	CHECK_EQ(token_reply_decode(wire, sizeof(wire), &found), TOKEN_GRANTED);
	CHECK_BYTES(&found, &token, sizeof(token));
	token_reply_encode(wire, NULL);
	check_hex(wire, TOKEN_REPLY_SIZE, "646174020000000000000000");
	CHECK_EQ(token_reply_decode(wire, sizeof(wire), &found), TOKEN_REFUSED);
}
