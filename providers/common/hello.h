/* The daplt hello, which carries a consumer's private data. See doc/wire-format.md. */
#ifndef REDAPL_COMMON_HELLO_H
#define REDAPL_COMMON_HELLO_H

#include "dapl/transport.h"

enum {
	HELLO_DATA_MAX = 64,
	HELLO_SIZE = 92,
	HELLO_REJECT_SIZE = 4 + HELLO_SIZE,
};

/* For a request or an accept. @data holds at most HELLO_DATA_MAX bytes. */
void hello_encode(uint8_t wire[HELLO_SIZE], const struct private_data *data,
		  const union address *sender);
/* Without a valid hello, all of @wire is taken as the data, and the result is false. */
bool hello_decode(const uint8_t *wire, size_t size, struct private_data *data);

void hello_encode_reject(uint8_t wire[HELLO_REJECT_SIZE], const struct private_data *data,
			 const union address *sender);
/* False unless it was the peer's consumer that rejected. */
bool hello_decode_reject(const uint8_t *wire, size_t size, struct private_data *data);

uint16_t hello_sum(uint16_t start, const uint8_t *bytes, size_t size);

#endif
