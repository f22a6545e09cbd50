/* InfiniBand and RoCE requests, in which a hello does not fit. See doc/wire-format.md. */
#ifndef REDAPL_VERBS_CMA_FRAMING_H
#define REDAPL_VERBS_CMA_FRAMING_H

#include "providers/common/hello.h"
#include "providers/common/qualifier.h"

enum {
	REQUEST_SIZE = 56,
	SHORT_DATA_MAX = 52,
	QUALIFIED_DATA_MAX = 44,
	TOKEN_SIZE = 8,
	TOKEN_REPLY_SIZE = 4 + TOKEN_SIZE,
	GID_SIZE = 16,
	SIDR_REQUEST_SIZE = HELLO_SIZE + 8 + GID_SIZE, /* a qualifier record follows */
	SIDR_RATE_OFFSET = SIDR_REQUEST_SIZE + QUALIFIER_RECORD_SIZE,
};

/* Flags a request as explicit. OFA dapl always sends 1, and Linux only passes the bit on. */
enum {
	FLOW_CONTROL_EXPLICIT = 0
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

/* @data fits QUALIFIED_DATA_MAX. request_decode() reads it too. */
void request_encode_qualified(uint8_t wire[REQUEST_SIZE], const struct private_data *data,
			      DAT_CONN_QUAL qualifier);
/*
 * The data alone, for a peer that seems foreign. It fits REQUEST_SIZE. True if a byte was left
 * for its length.
 */
bool request_encode_bare(uint8_t wire[REQUEST_SIZE], const struct private_data *data);
/*
 * Follows request_decode() for a request that was flagged as explicit: it gives the length of bare
 * data, and any qualifier but @port. Trims @data, and returns the qualifier, or 0 if unknown.
 */
DAT_CONN_QUAL request_decode_explicit(const uint8_t wire[REQUEST_SIZE], uint16_t port,
				      struct private_data *data);

enum sidr_purpose {
	SIDR_FOREIGN,
	SIDR_HELLO,
	SIDR_LOOKUP
};

/* Where a datagram endpoint is: SIDR itself tells that only to the side that asks. */
struct ud_address {
	uint32_t qp_number;
	uint16_t lid;
	uint8_t gid[GID_SIZE];
	uint8_t service_level; /* of the path, which only the side that asks has looked up */
	uint8_t rate;	       /* likewise; it travels apart, at SIDR_RATE_OFFSET */
};

/* With a @sender_qp it is a lookup; without, a hello ahead of a request. */
void sidr_encode(uint8_t wire[SIDR_REQUEST_SIZE], const struct private_data *data,
		 const union address *sender, const struct ud_address *sender_qp);
enum sidr_purpose sidr_decode(const uint8_t *wire, size_t size, struct private_data *data,
			      struct ud_address *sender_qp);

enum token_reply {
	TOKEN_NOT_OURS,
	TOKEN_GRANTED,
	TOKEN_REFUSED
};

/* With no @token, it says that the listener has no room. */
void token_reply_encode(uint8_t wire[TOKEN_REPLY_SIZE], const struct token *token);
enum token_reply token_reply_decode(const uint8_t *wire, size_t size, struct token *token);

#endif
