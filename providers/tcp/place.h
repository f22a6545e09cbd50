/* Stores into a consumer's memory, which it may be polling meanwhile. */
#ifndef REDAPL_TCP_PLACE_H
#define REDAPL_TCP_PLACE_H

#include "providers/tcp/frame.h"
#include "providers/tcp/keys.h"

enum {
	TAIL_SIZE = 64
};

/*
 * Fills @pieces with @size bytes, storing each once. If they end a message, its last TAIL_SIZE
 * bytes are stored after all else, in rising order and in whole aligned words.
 */
void place(const struct pieces *pieces, const uint8_t *bytes, size_t size, bool ends_message);

/* Applies an atomic request, and returns what @target held. */
uint64_t place_atomic(uint64_t *target, const struct frame *request);

#endif
