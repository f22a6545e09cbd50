/* What a RECORD_LOAN starts with, in its host's byte order. */
#ifndef REDAPL_TCP_WIRE_LOAN_RECORD_H
#define REDAPL_TCP_WIRE_LOAN_RECORD_H

#include <stdint.h>

enum {
	LOAN_PIECES_MAX = 32
};

/* Frames follow. The first has these pieces of the lender's memory for its payload. */
struct loan_record {
	uint32_t length, count;
	uint64_t witness_address;
	struct {
		uint64_t address, length;
	} pieces[LOAN_PIECES_MAX]; /* only @count are there */
};

#endif
