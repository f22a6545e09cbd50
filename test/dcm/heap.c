/* The linker sends the program's own calls of malloc, calloc and free here. */
#include "test/dcm/heap.h"

#include <malloc.h>
#include <stdbool.h>
#include <sys/param.h>

void *__real_malloc(size_t size), *__wrap_malloc(size_t size);
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void __real_free(void *block), __wrap_free(void *block);

struct heap_account *heap_account;

static bool must_fail(void)
{
	return heap_account && heap_account->fails_in && !--heap_account->fails_in;
}

static size_t cost_of(void *block)
{
	return block ? malloc_usable_size(block) + sizeof(size_t) : 0;
}

static void *charge(void *block)
{
	if (heap_account) {
		heap_account->in_use += cost_of(block);
		heap_account->peak = MAX(heap_account->peak, heap_account->in_use);
	}
	return block;
}

void *__wrap_malloc(size_t size)
{
	return must_fail() ? NULL : charge(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size)
{
	return must_fail() ? NULL : charge(__real_calloc(count, size));
}

void __wrap_free(void *block)
{
	if (heap_account)
		heap_account->in_use -= cost_of(block);
	__real_free(block);
}
