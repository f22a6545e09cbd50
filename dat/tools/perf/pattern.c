/* The bytes of verified traffic. They differ with the message's number and with the offset. */
#include "dat/tools/perf/pattern.h"

#include <endian.h>
#include <inttypes.h>
#include <string.h>

#include "dat/tools/perf/fail.h"

#define WORD sizeof(uint64_t)

/* In little-endian order, so that unlike hosts agree. */
static uint64_t word_at(uint64_t message, size_t offset)
{
	uint64_t word = (message + 1) * 0x9e3779b97f4a7c15 + offset * 0x2545f4914f6cdd1d;

	return htole64(word ^ word >> 32);
}

static uint8_t byte_at(uint64_t message, size_t offset)
{
	return (uint8_t)(le64toh(word_at(message, offset - offset % WORD)) >> offset % WORD * 8);
}

void pattern_fill(uint8_t *data, size_t size, uint64_t message)
{
	size_t offset = 0;

	for (; offset + WORD <= size; offset += WORD) {
		uint64_t word = word_at(message, offset);

		memcpy(data + offset, &word, WORD);
	}
	for (; offset < size; offset++)
		data[offset] = byte_at(message, offset);
}

void pattern_check(const uint8_t *data, size_t size, uint64_t message)
{
	size_t offset = 0;

	for (; offset + WORD <= size; offset += WORD) {
		uint64_t word = word_at(message, offset);

		if (memcmp(data + offset, &word, WORD) != 0)
			break;
	}
	for (; offset < size; offset++)
		if (data[offset] != byte_at(message, offset))
			fail("corrupt data: byte %zu of message %" PRIu64 " is 0x%02x, not 0x%02x",
			     offset, message, data[offset], byte_at(message, offset));
}
