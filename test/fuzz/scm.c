/* Fuzzes scm's parser: the input is a stream that comes in pieces, and then a message's fields. */
#include "providers/verbs/dcm/message.h"
#include "test/fuzz/target.h"

/* From a block of the exact size, so that AddressSanitizer sees a read past the end. */
static enum dcm_parse parse(const uint8_t *bytes, size_t size, struct dcm_message *message)
{
	uint8_t *copy = malloc(size);
	enum dcm_parse result;

	REQUIRE(copy);
	result = dcm_decode_stream(memcpy(copy, bytes, size), size, message);
	free(copy);
	return result;
}

static void require_sane(const struct dcm_message *message, const uint8_t *wire, size_t size)
{
	const struct private_data *data = &message->data;
	const uint8_t *start = wire + DCM_HEADER_SIZE;
	size_t spare;

	REQUIRE(message->version >= 6 && message->op >= DCM_REQ && message->op <= DCM_DREP);
	REQUIRE(message->mtu <= 5 && !(message->sender.qp_number >> 24));
	REQUIRE(data->size <= DCM_OLD_DATA_MAX && data->size == (wire[16] << 8 | wire[17]));
	REQUIRE(size >= (size_t)DCM_HEADER_SIZE + data->size);
	spare = size - DCM_HEADER_SIZE - data->size;
	if (message->version <= DCM_VERSION_LONG ||
	    (message->op == DCM_REQ && spare == DCM_FILLER_SIZE))
		start += DCM_FILLER_SIZE;
	REQUIRE(!memcmp(data->bytes, start, data->size));
	for (size_t i = data->size; i < sizeof(data->bytes); i++)
		REQUIRE(!data->bytes[i]);
	REQUIRE(message->from_redapl || (!message->qualifier && !message->ip_gid.kind));
}

/* Every length at which a read might stop. */
static void parse_in_pieces(const uint8_t *bytes, size_t size)
{
	enum dcm_parse last = DCM_PARTIAL;

	for (size_t piece = 1; piece <= MIN(size, DCM_RECEIVED_MAX); piece++) {
		struct dcm_message message;
		enum dcm_parse result = parse(bytes, piece, &message);

		REQUIRE(last != DCM_INVALID || result == DCM_INVALID);
		REQUIRE(last != DCM_COMPLETE || result != DCM_INVALID);
		/* A reader with a full buffer would read nothing, for ever. */
		REQUIRE(piece < DCM_RECEIVED_MAX || result != DCM_PARTIAL);
		if (result == DCM_COMPLETE)
			require_sane(&message, bytes, piece);
		last = result;
	}
}

static struct dcm_message take_message(struct input *input)
{
	struct dcm_message message = { .ia_address.v4.sin_family = AF_INET };

	message.version = take_byte(input) & 1 ? DCM_VERSION : DCM_VERSION_LONG;
	message.op = DCM_REQ + take_byte(input) % DCM_REJECT;
	message.reads_in = take_byte(input);
	message.mtu = take_byte(input) % 6;
	take(input, &message.sender.qp_number, sizeof(message.sender.qp_number));
	message.sender.qp_number >>= 8;
	take(input, &message.sender.lid, sizeof(message.sender.lid));
	message.sender.datagram = take_byte(input) & 1;
	take(input, message.sender.gid, DCM_GID_SIZE);
	take(input, &message.ia_address.v4.sin_addr, sizeof(struct in_addr));
	take(input, &message.qualifier, sizeof(message.qualifier));
	take(input, &message.ip_gid, sizeof(message.ip_gid));
	message.data.size = take_byte(input) % (DCM_DATA_MAX + 1);
	take(input, message.data.bytes, message.data.size);
	return message;
}

#define SAME(field) (!memcmp(&got.field, &sent.field, sizeof(sent.field)))

static void round_trip(struct input input)
{
	struct dcm_message sent = take_message(&input), got;
	uint8_t wire[DCM_SENT_MAX];
	size_t size = dcm_encode(wire, &sent);

	REQUIRE(parse(wire, 1 + take_byte(&input) % (size - 1), &got) == DCM_PARTIAL);
	REQUIRE(parse(wire, size, &got) == DCM_COMPLETE && got.from_redapl);
	REQUIRE(SAME(version) && SAME(op) && SAME(reads_in) && SAME(mtu) && SAME(qualifier));
	REQUIRE(SAME(sender.qp_number) && SAME(sender.lid) && SAME(sender.datagram));
	REQUIRE(SAME(sender.gid) && SAME(ia_address.v4) && SAME(ip_gid));
	REQUIRE(SAME(data.size) && SAME(data.bytes));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	parse_in_pieces(bytes, size);
	round_trip((struct input){ bytes, size });
	return 0;
}
