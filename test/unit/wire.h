/* Inputs for the tests of the wire formats. */
#ifndef REDAPL_UNIT_WIRE_H
#define REDAPL_UNIT_WIRE_H

#include <arpa/inet.h>
#include <string.h>

#include "providers/common/hello.h"
#include "test/fixture/fixture.h"

static inline union address host(const char *text)
{
	union address address = { .any.sa_family = strchr(text, ':') ? AF_INET6 : AF_INET };
	void *bytes = strchr(text, ':') ? (void *)&address.v6.sin6_addr : &address.v4.sin_addr;

	CHECK_EQ(inet_pton(address.any.sa_family, text, bytes), 1);
	return address;
}

/* The bytes @first, @first + 1 and so on. */
static inline struct private_data counting(uint8_t first, size_t size)
{
	struct private_data data = { .size = (uint8_t)size };

	for (size_t i = 0; i < size; i++)
		data.bytes[i] = (uint8_t)(first + i);
	return data;
}

static inline void check_same_data(const struct private_data *got,
				   const struct private_data *wanted)
{
	CHECK_EQ(got->size, wanted->size);
	CHECK_BYTES(got->bytes, wanted->bytes, sizeof(got->bytes));
}

#endif
