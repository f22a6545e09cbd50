/* The bytes of verified traffic. They differ with the message's number and with the offset. */
#ifndef PERF_PATTERN_H
#define PERF_PATTERN_H

#include <stddef.h>
#include <stdint.h>

void pattern_fill(uint8_t *data, size_t size, uint64_t message);

/* Fails the program at the first wrong byte. */
void pattern_check(const uint8_t *data, size_t size, uint64_t message);

#endif
