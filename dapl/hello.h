/* The daplt hello, which carries a consumer's private data. See doc/wire-format.md. */
#ifndef REDAPL_HELLO_H
#define REDAPL_HELLO_H

#include <stddef.h>

#include "dapl/base.h"
#include "dat/common/address.h"

enum {
	HELLO_DATA_MAX = 64,
	HELLO_SIZE = 92,
	HELLO_REJECT_SIZE = 4 + HELLO_SIZE,
	/* A peer that sends no hello may send more. This is the most that InfiniBand carries. */
	FOREIGN_DATA_MAX = 196,
};

struct private_data {
	_Alignas(uint64_t) uint8_t bytes[FOREIGN_DATA_MAX]; /* zeros follow the data */
	uint8_t size;
	bool truncated;
};

void private_data_set(struct private_data *data, const void *bytes, size_t size);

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
