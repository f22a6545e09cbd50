/* Counts and fails allocations, in a program that is linked with ucm_machine. */
#ifndef REDAPL_TEST_DCM_HEAP_H
#define REDAPL_TEST_DCM_HEAP_H

#include <stddef.h>

/* Bytes, with malloc's rounding and its word for each block. */
struct heap_account {
	size_t in_use, peak;
	unsigned fails_in; /* 1 fails the next allocation, 2 the one after it, and 0 none */
};

/* Whose the allocations and frees are; with NULL, nobody's. */
extern struct heap_account *heap_account;

#endif
