/* Stores into a consumer's memory, which it may be polling meanwhile. */
#ifndef REDAPL_TCP_MEMORY_COPY_H
#define REDAPL_TCP_MEMORY_COPY_H

#include "providers/tcp/memory/keys.h"
#include "providers/tcp/wire/frame.h"

enum {
	TAIL_SIZE = 64
};

/*
 * Fills @iov with @size bytes, storing each once. If they end a message, its last TAIL_SIZE
 * bytes are stored after all else, in rising order and in whole aligned words.
 */
void copy_ordered(const struct iov_list *iov, const uint8_t *bytes, size_t size, bool ends_message);
/* The same for a whole message, into one piece. */
void copy_message(uint8_t *to, const uint8_t *bytes, size_t size);

/* Applies an atomic request, and returns what @target held. */
uint64_t apply_atomic(uint64_t *target, const struct frame *request);

#endif
