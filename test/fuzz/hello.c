/* Fuzzes the hello and its framings: the input is decoded as each, and then carried in each. */
#include "providers/verbs/cma/framing.h"
#include "test/fuzz/target.h"

static void require_data(const struct private_data *data, const uint8_t *bytes, size_t size)
{
	REQUIRE(data->size == MIN(size, FOREIGN_DATA_MAX));
	REQUIRE(data->truncated == (size > FOREIGN_DATA_MAX));
	for (size_t i = 0; i < FOREIGN_DATA_MAX; i++)
		REQUIRE(data->bytes[i] == (i < size ? bytes[i] : 0));
}

/* In every framing the data comes first: either a hello's worth of it, or all that arrived. */
static void require_start(const struct private_data *data, const uint8_t *wire, size_t size)
{
	require_data(data, wire, data->size <= MIN(size, HELLO_DATA_MAX) ? data->size : size);
}

static void decode_as_each(const uint8_t *wire, size_t size)
{
	const size_t prefix = HELLO_REJECT_SIZE - HELLO_SIZE;
	struct ud_address place;
	struct private_data data;
	struct token token;

	if (hello_decode(wire, size, &data))
		REQUIRE(size >= HELLO_SIZE && data.size <= HELLO_DATA_MAX);
	else
		require_data(&data, wire, size);
	require_start(&data, wire, size);
	if (hello_decode_reject(wire, size, &data))
		require_start(&data, wire + prefix, size - prefix);
	else
		require_data(&data, wire, 0);
	if (request_decode(wire, size, &data, &token))
		REQUIRE(size == REQUEST_SIZE);
	else
		require_start(&data, wire, size);
	if (size == REQUEST_SIZE && !request_decode(wire, size, &data, &token)) {
		request_decode_explicit(wire, 1, &data);
		require_start(&data, wire, size);
	}
	REQUIRE(!qualifier_decode(wire, size, HELLO_SIZE) ||
		size >= HELLO_SIZE + QUALIFIER_RECORD_SIZE);
	if (sidr_decode(wire, size, &data, &place) != SIDR_FOREIGN) {
		REQUIRE(size >= SIDR_REQUEST_SIZE && data.size <= HELLO_DATA_MAX);
		require_start(&data, wire, size);
	}
	if (token_reply_decode(wire, size, &token) != TOKEN_NOT_OURS)
		REQUIRE(size >= TOKEN_REPLY_SIZE);
}

static void carry_in_hello(const struct private_data *data, const union address *sender,
			   struct input *input)
{
	uint8_t hello[HELLO_SIZE], reject[HELLO_REJECT_SIZE], place, damage;
	struct private_data got;

	hello_encode_reject(reject, data, sender);
	REQUIRE(hello_decode_reject(reject, sizeof(reject), &got));
	require_data(&got, data->bytes, data->size);
	hello_encode(hello, data, sender);
	REQUIRE(hello_decode(hello, sizeof(hello), &got));
	require_data(&got, data->bytes, data->size);

	/* The checksum catches any one changed byte. */
	place = take_byte(input) % HELLO_SIZE;
	damage = take_byte(input);
	hello[place] ^= damage;
	REQUIRE(hello_decode(hello, sizeof(hello), &got) == !damage);
}

static void carry_in_request(const struct private_data *data, const struct token *token)
{
	uint8_t request[REQUEST_SIZE], reply[TOKEN_REPLY_SIZE];
	struct private_data got;
	struct token echo;

	if (data->size <= SHORT_DATA_MAX) {
		request_encode(request, data, NULL);
		REQUIRE(!request_decode(request, sizeof(request), &got, &echo));
		require_data(&got, data->bytes, data->size);
	}
	request_encode(request, data, token);
	REQUIRE(request_decode(request, sizeof(request), &got, &echo));
	REQUIRE(!memcmp(&echo, token, sizeof(echo)));
	token_reply_encode(reply, NULL);
	REQUIRE(token_reply_decode(reply, sizeof(reply), &echo) == TOKEN_REFUSED);
	token_reply_encode(reply, token);
	REQUIRE(token_reply_decode(reply, sizeof(reply), &echo) == TOKEN_GRANTED);
	REQUIRE(!memcmp(&echo, token, sizeof(echo)));
}

static void carry_in_sidr(const struct private_data *data, const union address *sender,
			  const struct ud_address *place)
{
	uint8_t wire[SIDR_REQUEST_SIZE];
	struct ud_address found;
	struct private_data got;

	sidr_encode(wire, data, sender, NULL);
	REQUIRE(sidr_decode(wire, sizeof(wire), &got, &found) == SIDR_HELLO);
	require_data(&got, data->bytes, data->size);
	sidr_encode(wire, data, sender, place);
	REQUIRE(sidr_decode(wire, sizeof(wire), &got, &found) == SIDR_LOOKUP);
	require_data(&got, data->bytes, data->size);
	REQUIRE(found.qp_number == place->qp_number && found.lid == place->lid);
	REQUIRE(!memcmp(found.gid, place->gid, GID_SIZE));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct input input = { bytes, size };
	uint8_t content[HELLO_DATA_MAX];
	struct ud_address place;
	struct private_data data;
	union address sender;
	struct token token;

	decode_as_each(bytes, size);

	take(&input, content, sizeof(content));
	private_data_set(&data, content, take_byte(&input) % (HELLO_DATA_MAX + 1));
	take(&input, &token, sizeof(token));
	take(&input, &place, sizeof(place));
	take(&input, &sender, sizeof(sender));
	sender.any.sa_family = sender.any.sa_family & 1 ? AF_INET6 : AF_INET;
	carry_in_hello(&data, &sender, &input);
	carry_in_request(&data, &token);
	carry_in_sidr(&data, &sender, &place);
	return 0;
}
