/* CRC32c, by instruction or by table. */
#include "providers/tcp/wire/crc32c.h"

#include <pthread.h>
#include <string.h>

#define POLYNOMIAL UINT32_C(0x82f63b78)

/* Row n gives the effect of a byte that n more bytes follow. */
static uint32_t table[8][256];

static void fill_table(void)
{
	for (uint32_t byte = 0; byte < 256; byte++) {
		uint32_t crc = byte;

		for (int row = 0; row < 8; row++) {
			for (int bit = 0; bit < 8; bit++)
				crc = crc >> 1 ^ (crc & 1 ? POLYNOMIAL : 0);
			table[row][byte] = crc;
		}
	}
}

uint32_t crc32c_portable(const uint8_t *bytes, size_t size)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	uint32_t crc = UINT32_MAX;

	pthread_once(&once, fill_table);
	for (; size >= 8; bytes += 8, size -= 8) {
		uint64_t before = crc;

		crc = 0;
		for (int i = 0; i < 8; i++)
			crc ^= table[7 - i][bytes[i] ^ (uint8_t)(before >> 8 * i)];
	}
	while (size--)
		crc = crc >> 8 ^ table[0][(uint8_t)crc ^ *bytes++];
	return ~crc;
}

#ifdef __x86_64__
__attribute__((target("sse4.2"))) static uint32_t crc32c_sse42(const uint8_t *bytes, size_t size)
{
	uint64_t crc = UINT32_MAX;

	for (uint64_t word; size >= sizeof(word); bytes += sizeof(word), size -= sizeof(word)) {
		memcpy(&word, bytes, sizeof(word));
		crc = __builtin_ia32_crc32di(crc, word);
	}
	while (size--)
		crc = __builtin_ia32_crc32qi((uint32_t)crc, *bytes++);
	return ~(uint32_t)crc;
}
#endif

uint32_t crc32c(const uint8_t *bytes, size_t size)
{
#ifdef __x86_64__
	if (__builtin_cpu_supports("sse4.2"))
		return crc32c_sse42(bytes, size);
#endif
	return crc32c_portable(bytes, size);
}
