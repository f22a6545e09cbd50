/* The short request, the SIDR request and the token reply. */
#include "providers/verbs/cma/framing.h"

#include <string.h>

#include "dapl/os/bytes.h"

enum {
	AT_TOKEN = 44,
	AT_QUALIFIER = QUALIFIED_DATA_MAX,
	AT_CHECKSUM = 52,
	AT_LENGTH = 54,
	AT_COMMAND = 55
};
enum {
	COMMAND_DATA,
	COMMAND_TOKEN,
	COMMAND_BARE = 0x80, /* plus the length */
};

/* So that a foreign request's zero padding never adds up. */
enum {
	CHECKSUM_START = 0xbeef
};

enum {
	AT_PURPOSE = HELLO_SIZE,
	AT_SERVICE_LEVEL = 93,
	AT_LID = 94,
	AT_QP_NUMBER = 96,
	AT_GID = 100
};

enum {
	SERVICE_LEVEL_MAX = 15
};

static const uint8_t reply_tag[] = { 'd', 'a', 't' };

static uint16_t checksum(const uint8_t wire[REQUEST_SIZE])
{
	return hello_sum(hello_sum(CHECKSUM_START, wire, AT_CHECKSUM), wire + AT_LENGTH, 2);
}

void request_encode(uint8_t wire[REQUEST_SIZE], const struct private_data *data,
		    const struct token *token)
{
	memcpy(wire, data->bytes, SHORT_DATA_MAX);
	if (token)
		memcpy(wire + AT_TOKEN, token, sizeof(*token));
	wire[AT_LENGTH] = data->size;
	wire[AT_COMMAND] = token ? COMMAND_TOKEN : COMMAND_DATA;
	put16(wire + AT_CHECKSUM, checksum(wire));
}

bool request_decode(const uint8_t *wire, size_t size, struct private_data *data,
		    struct token *token)
{
	bool ours = size == REQUEST_SIZE && get16(wire + AT_CHECKSUM) == checksum(wire);

	if (ours && wire[AT_COMMAND] == COMMAND_TOKEN) {
		memcpy(token, wire + AT_TOKEN, sizeof(*token));
		return true;
	}
	if (ours && wire[AT_COMMAND] == COMMAND_DATA && wire[AT_LENGTH] <= SHORT_DATA_MAX)
		private_data_set(data, wire, wire[AT_LENGTH]);
	else
		hello_decode(wire, size, data);
	return false;
}

void request_encode_qualified(uint8_t wire[REQUEST_SIZE], const struct private_data *data,
			      DAT_CONN_QUAL qualifier)
{
	struct private_data padded = *data;

	put64(padded.bytes + AT_QUALIFIER, qualifier);
	request_encode(wire, &padded, NULL);
}

bool request_encode_bare(uint8_t wire[REQUEST_SIZE], const struct private_data *data)
{
	memcpy(wire, data->bytes, REQUEST_SIZE);
	if (data->size == REQUEST_SIZE)
		return false;
	wire[AT_COMMAND] = COMMAND_BARE + data->size;
	return true;
}

DAT_CONN_QUAL request_decode_explicit(const uint8_t wire[REQUEST_SIZE], uint16_t port,
				      struct private_data *data)
{
	int bare_size = wire[AT_COMMAND] - COMMAND_BARE;

	if (data->size <= QUALIFIED_DATA_MAX && get64(wire + AT_QUALIFIER))
		return get64(wire + AT_QUALIFIER);
	if (data->size <= SHORT_DATA_MAX)
		return port;
	if (bare_size > SHORT_DATA_MAX && bare_size < REQUEST_SIZE)
		private_data_set(data, wire, (size_t)bare_size);
	return 0;
}

void sidr_encode(uint8_t wire[SIDR_REQUEST_SIZE], const struct private_data *data,
		 const union address *sender, const struct ud_address *sender_qp)
{
	memset(wire, 0, SIDR_REQUEST_SIZE);
	hello_encode(wire, data, sender);
	wire[AT_PURPOSE] = sender_qp ? SIDR_LOOKUP : SIDR_HELLO;
	if (!sender_qp)
		return;
	wire[AT_SERVICE_LEVEL] = sender_qp->service_level;
	put16(wire + AT_LID, sender_qp->lid);
	put32(wire + AT_QP_NUMBER, sender_qp->qp_number);
	memcpy(wire + AT_GID, sender_qp->gid, GID_SIZE);
}

enum sidr_purpose sidr_decode(const uint8_t *wire, size_t size, struct private_data *data,
			      struct ud_address *sender_qp)
{
	if (size < SIDR_REQUEST_SIZE || !hello_decode(wire, size, data) ||
	    wire[AT_PURPOSE] > SIDR_LOOKUP)
		return SIDR_FOREIGN;
	sender_qp->service_level = wire[AT_SERVICE_LEVEL] & SERVICE_LEVEL_MAX;
	sender_qp->rate = size > SIDR_RATE_OFFSET ? wire[SIDR_RATE_OFFSET] : 0;
	sender_qp->lid = get16(wire + AT_LID);
	sender_qp->qp_number = get32(wire + AT_QP_NUMBER);
	memcpy(sender_qp->gid, wire + AT_GID, GID_SIZE);
	return wire[AT_PURPOSE];
}

void token_reply_encode(uint8_t wire[TOKEN_REPLY_SIZE], const struct token *token)
{
	memset(wire, 0, TOKEN_REPLY_SIZE);
	memcpy(wire, reply_tag, sizeof(reply_tag));
	wire[sizeof(reply_tag)] = token ? TOKEN_GRANTED : TOKEN_REFUSED;
	if (token)
		memcpy(wire + TOKEN_REPLY_SIZE - TOKEN_SIZE, token, sizeof(*token));
}

enum token_reply token_reply_decode(const uint8_t *wire, size_t size, struct token *token)
{
	if (size < TOKEN_REPLY_SIZE || memcmp(wire, reply_tag, sizeof(reply_tag)) != 0)
		return TOKEN_NOT_OURS;
	memcpy(token, wire + TOKEN_REPLY_SIZE - TOKEN_SIZE, sizeof(*token));
	return wire[sizeof(reply_tag)] == TOKEN_GRANTED ? TOKEN_GRANTED : TOKEN_REFUSED;
}
