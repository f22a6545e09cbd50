/* Big-endian fields at any alignment. */
#ifndef REDAPL_OS_BYTES_H
#define REDAPL_OS_BYTES_H

#include <endian.h>
#include <stdint.h>
#include <string.h>

#define DEFINE_FIELD(bits)                                                                         \
	static inline uint##bits##_t get##bits(const uint8_t *at)                                  \
	{                                                                                          \
		uint##bits##_t value;                                                              \
                                                                                                   \
		memcpy(&value, at, sizeof(value));                                                 \
		return be##bits##toh(value);                                                       \
	}                                                                                          \
                                                                                                   \
	static inline void put##bits(uint8_t *at, uint##bits##_t value)                            \
	{                                                                                          \
		value = htobe##bits(value);                                                        \
		memcpy(at, &value, sizeof(value));                                                 \
	}

DEFINE_FIELD(16)
DEFINE_FIELD(32)
DEFINE_FIELD(64)

#endif
