/* The daplt hello. The three vectors fix version 1 of the format: they must never change. */
#include "test/unit/wire.h"

#define ZEROS_32 "0000000000000000000000000000000000000000000000000000000000000000"

static void check_vector(const char *sender, struct private_data data, const char *wanted)
{
	union address address = host(sender);
	struct private_data decoded;
	uint8_t wire[HELLO_SIZE];

	hello_encode(wire, &data, &address);
	check_hex(wire, sizeof(wire), wanted);
	CHECK(hello_decode(wire, sizeof(wire), &decoded));
	check_same_data(&decoded, &data);
}

TEST(hello, ipv4_with_text)
{
	struct private_data data;

	private_data_set(&data, "hello, dapl", 11);
	check_vector("192.0.2.17", data,
		     "68656c6c6f2c206461706c000000000000000000000000000000000000000000" ZEROS_32
		     "04f10b000000021000000000000000000000000000000000c0000211");
}

TEST(hello, ipv6_with_all_64_bytes)
{
	check_vector("2001:db8::1:2", counting(0xc0, 64),
		     "c0c1c2c3c4c5c6c7c8c9cacbcccdcecfd0d1d2d3d4d5d6d7d8d9dadbdcdddedf"
		     "e0e1e2e3e4e5e6e7e8e9eaebecedeeeff0f1f2f3f4f5f6f7f8f9fafbfcfdfeff"
		     "3933400000001a100000000020010db8000000000000000000010002");
}

TEST(hello, no_data)
{
	check_vector("198.51.100.1", counting(0, 0),
		     ZEROS_32 ZEROS_32 "017000000000021000000000000000000000000000000000c6336401");
}

TEST(hello, any_changed_byte_makes_it_foreign_data)
{
	struct private_data data = counting(1, 20), decoded;
	union address sender = host("192.0.2.17");
	uint8_t wire[HELLO_SIZE];

	for (size_t i = 0; i < sizeof(wire); i++) {
		hello_encode(wire, &data, &sender);
		wire[i] ^= 0x21;
		CHECK(!hello_decode(wire, sizeof(wire), &decoded));
		CHECK_EQ(decoded.size, sizeof(wire));
		CHECK_BYTES(decoded.bytes, wire, sizeof(wire));
	}
}

TEST(hello, length_over_64_is_foreign_though_the_sum_holds)
{
	struct private_data data = counting(1, 64), decoded;
	union address sender = host("192.0.2.17");
	uint8_t wire[HELLO_SIZE];

	hello_encode(wire, &data, &sender);
	wire[66]++;
	wire[0]--;
	CHECK(!hello_decode(wire, sizeof(wire), &decoded));
}

TEST(hello, foreign_data_past_the_limit_is_marked_truncated)
{
	uint8_t wire[FOREIGN_DATA_MAX + 1] = { 0 };
	struct private_data decoded;

	CHECK(!hello_decode(wire, FOREIGN_DATA_MAX, &decoded));
	CHECK(!decoded.truncated);
	CHECK(!hello_decode(wire, sizeof(wire), &decoded));
	CHECK(decoded.truncated);
	CHECK_EQ(decoded.size, FOREIGN_DATA_MAX);
}

TEST(hello, only_the_prefix_marks_a_consumer_reject)
{
	struct private_data data = counting(1, 20), decoded;
	union address sender = host("192.0.2.17");
	uint8_t wire[148] = { 0 };

	CHECK(!hello_decode_reject(wire, sizeof(wire), &decoded));
	CHECK_EQ(decoded.size, 0);
	hello_encode_reject(wire, &data, &sender);
	check_hex(wire, 6, "020002000102");
	CHECK(hello_decode_reject(wire, sizeof(wire), &decoded));
	check_same_data(&decoded, &data);

	/* OFA dapl sends the prefix, then bare data. */
	memset(wire + 24, 0, sizeof(wire) - 24);
	CHECK(hello_decode_reject(wire, sizeof(wire), &decoded));
	CHECK_EQ(decoded.size, sizeof(wire) - 4);
	CHECK_BYTES(decoded.bytes, data.bytes, 20);
}
