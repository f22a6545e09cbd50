/* InfiniBand and RoCE requests, in which a hello does not fit. See doc/wire-format.md. */
#ifndef REDAPL_RDMACM_FRAMING_H
#define REDAPL_RDMACM_FRAMING_H

#include "dapl/hello.h"

enum {
	REQUEST_SIZE = 56,
	SHORT_DATA_MAX = 52,
	TOKEN_SIZE = 8,
	TOKEN_REPLY_SIZE = 4 + TOKEN_SIZE,
	GID_SIZE = 16,
	SIDR_REQUEST_SIZE = HELLO_SIZE + 8 + GID_SIZE,
};

struct token {
	uint8_t bytes[TOKEN_SIZE];
};

/* With a @token, the hello has gone ahead by SIDR. Without, @data fits SHORT_DATA_MAX. */
void request_encode(uint8_t wire[REQUEST_SIZE], const struct private_data *data,
		    const struct token *token);
/* True if it gives a @token in place of @data. */
bool request_decode(const uint8_t *wire, size_t size, struct private_data *data,
		    struct token *token);

enum sidr_purpose {
	SIDR_FOREIGN,
	SIDR_HELLO,
	SIDR_LOOKUP
};

/* Where a datagram endpoint is: SIDR itself tells that only to the side that asks. */
struct datagram_place {
	uint32_t qp_number;
	uint16_t lid;
	uint8_t gid[GID_SIZE];
};

/* With a @place it is a lookup; without, a hello ahead of a request. */
void sidr_encode(uint8_t wire[SIDR_REQUEST_SIZE], const struct private_data *data,
		 const union address *sender, const struct datagram_place *place);
enum sidr_purpose sidr_decode(const uint8_t *wire, size_t size, struct private_data *data,
			      struct datagram_place *place);

enum token_reply {
	TOKEN_NOT_OURS,
	TOKEN_GRANTED,
	TOKEN_REFUSED
};

/* With no @token, it says that the listener has no room. */
void token_reply_encode(uint8_t wire[TOKEN_REPLY_SIZE], const struct token *token);
enum token_reply token_reply_decode(const uint8_t *wire, size_t size, struct token *token);

#endif
