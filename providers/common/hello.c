/* Encoding and checking the daplt hello. */
#include "providers/common/hello.h"

#include <string.h>

#include "dapl/os/bytes.h"

enum {
	AT_CHECKSUM = 64,
	AT_LENGTH = 66,
	AT_FAMILY = 70,
	AT_VERSION = 71,
	AT_ADDRESS_V6 = 76,
	AT_ADDRESS_V4 = 88,
};

enum {
	VERSION = 0x10,
	SOLARIS_AF_INET = 2,
	SOLARIS_AF_INET6 = 26
};

/* OFA dapl skips these four bytes of a reject: the DAT version, then its own. */
static const uint8_t reject_prefix[] = { 2, 0, 2, 0 };

uint16_t hello_sum(uint16_t start, const uint8_t *bytes, size_t size)
{
	unsigned sum = start;

	for (size_t i = 0; i < size; i++)
		sum += bytes[i];
	return (uint16_t)sum;
}

static uint16_t checksum(const uint8_t wire[HELLO_SIZE])
{
	return hello_sum(hello_sum(0, wire, AT_CHECKSUM), wire + AT_LENGTH, HELLO_SIZE - AT_LENGTH);
}

void hello_encode(uint8_t wire[HELLO_SIZE], const struct private_data *data,
		  const union address *sender)
{
	memset(wire, 0, HELLO_SIZE);
	memcpy(wire, data->bytes, data->size);
	wire[AT_LENGTH] = data->size;
	wire[AT_VERSION] = VERSION;
	if (sender->any.sa_family == AF_INET) {
		wire[AT_FAMILY] = SOLARIS_AF_INET;
		memcpy(wire + AT_ADDRESS_V4, &sender->v4.sin_addr, sizeof(struct in_addr));
	} else {
		wire[AT_FAMILY] = SOLARIS_AF_INET6;
		memcpy(wire + AT_ADDRESS_V6, &sender->v6.sin6_addr, sizeof(struct in6_addr));
	}
	put16(wire + AT_CHECKSUM, checksum(wire));
}

bool hello_decode(const uint8_t *wire, size_t size, struct private_data *data)
{
	bool valid = size >= HELLO_SIZE && wire[AT_VERSION] == VERSION &&
		     wire[AT_LENGTH] <= HELLO_DATA_MAX &&
		     get16(wire + AT_CHECKSUM) == checksum(wire);

	private_data_set(data, wire, valid ? wire[AT_LENGTH] : size);
	return valid;
}

void hello_encode_reject(uint8_t wire[HELLO_REJECT_SIZE], const struct private_data *data,
			 const union address *sender)
{
	memcpy(wire, reject_prefix, sizeof(reject_prefix));
	hello_encode(wire + sizeof(reject_prefix), data, sender);
}

bool hello_decode_reject(const uint8_t *wire, size_t size, struct private_data *data)
{
	if (size < sizeof(reject_prefix) ||
	    memcmp(wire, reject_prefix, sizeof(reject_prefix)) != 0) {
		private_data_set(data, NULL, 0);
		return false;
	}
	hello_decode(wire + sizeof(reject_prefix), size - sizeof(reject_prefix), data);
	return true;
}
