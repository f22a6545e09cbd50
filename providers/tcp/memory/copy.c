/* Copying as a device does. memcpy() may store a byte twice, and in any order. */
#include "providers/tcp/memory/copy.h"

#include <string.h>

#define STORE_AS(type, to, from)                                                                   \
	({                                                                                         \
		type value_;                                                                       \
                                                                                                   \
		memcpy(&value_, from, sizeof(type));                                               \
		__atomic_store_n((type *)(void *)(to), value_, __ATOMIC_RELEASE);                  \
		sizeof(type);                                                                      \
	})

#define FITS(type, to, size) ((size) >= sizeof(type) && (uintptr_t)(to) % sizeof(type) == 0)

static void store_in_order(uint8_t *to, const uint8_t *from, size_t size)
{
	for (; FITS(uint64_t, to, size); to += sizeof(uint64_t), from += sizeof(uint64_t))
		size -= STORE_AS(uint64_t, to, from);
	for (size_t done; size; to += done, from += done, size -= done) {
		if (FITS(uint64_t, to, size))
			done = STORE_AS(uint64_t, to, from);
		else if (FITS(uint32_t, to, size))
			done = STORE_AS(uint32_t, to, from);
		else if (FITS(uint16_t, to, size))
			done = STORE_AS(uint16_t, to, from);
		else
			done = STORE_AS(uint8_t, to, from);
	}
}

static void store_once(uint8_t *to, const uint8_t *from, size_t size)
{
	/* The sanitizers cannot see into an instruction. */
#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__)
	if (size >= 128) {
		__asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
		return;
	}
#endif
	store_in_order(to, from, size);
}

void copy_ordered(const struct iov_list *iov, const uint8_t *bytes, size_t size, bool ends_message)
{
	size_t body_left = ends_message ? size - MIN(size, TAIL_SIZE) : size;

	for (unsigned i = 0; i < iov->count; i++) {
		uint8_t *to = iov->at[i].iov_base;
		size_t length = iov->at[i].iov_len;
		size_t body = MIN(length, body_left);

		store_once(to, bytes, body);
		store_in_order(to + body, bytes + body, length - body);
		body_left -= body;
		bytes += length;
	}
}

void copy_message(uint8_t *to, const uint8_t *bytes, size_t size)
{
	size_t body = size - MIN(size, TAIL_SIZE);

	if (body)
		store_once(to, bytes, body);
	store_in_order(to + body, bytes + body, size - body);
}

static uint64_t atomic_result(uint64_t old, const struct frame *request)
{
	uint64_t operand = request->atomic.operand, mask = request->atomic.operand_mask;

	/* In an addition, the mask marks the bits whose carry is dropped. */
	if (request->atomic.operation == ATOMIC_FETCH_ADD)
		return ((old & ~mask) + (operand & ~mask)) ^ ((old ^ operand) & mask);
	if ((old ^ request->atomic.compare) & request->atomic.compare_mask)
		return old;
	return (old & ~mask) | (operand & mask);
}

uint64_t apply_atomic(uint64_t *target, const struct frame *request)
{
	uint64_t old = __atomic_load_n(target, __ATOMIC_RELAXED);

	while (!__atomic_compare_exchange_n(target, &old, atomic_result(old, request), true,
					    __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
		;
	return old;
}
