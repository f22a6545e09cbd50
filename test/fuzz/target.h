/* What a fuzz target defines, and how it reports a broken property. */
#ifndef REDAPL_TEST_FUZZ_TARGET_H
#define REDAPL_TEST_FUZZ_TARGET_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Aborts, so that libFuzzer keeps the input. */
#define REQUIRE(condition) ((condition) ? (void)0 : broken(__FILE__, __LINE__, #condition))

__attribute__((noreturn)) static inline void broken(const char *file, int line, const char *what)
{
	fprintf(stderr, "%s:%d: %s is false\n", file, line, what);
	abort();
}

struct input {
	const uint8_t *bytes;
	size_t size;
};

/* Zeros stand in for what lies past the end. */
static inline void take(struct input *input, void *value, size_t size)
{
	size_t present = MIN(size, input->size);

	memset(value, 0, size);
	memcpy(value, input->bytes, present);
	input->bytes += present;
	input->size -= present;
}

static inline uint8_t take_byte(struct input *input)
{
	uint8_t byte;

	take(input, &byte, 1);
	return byte;
}

#endif
