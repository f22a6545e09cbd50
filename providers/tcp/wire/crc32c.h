/* The Castagnoli CRC that MPA puts on a frame. */
#ifndef REDAPL_TCP_WIRE_CRC32C_H
#define REDAPL_TCP_WIRE_CRC32C_H

#include <stddef.h>
#include <stdint.h>

/* Uses the CPU's instruction where there is one. */
uint32_t crc32c(const uint8_t *bytes, size_t size);
uint32_t crc32c_portable(const uint8_t *bytes, size_t size);

#endif
