/* The memory that the iwarp target offers its peer, between guards that must never change. */
#ifndef REDAPL_TEST_FUZZ_ARENA_H
#define REDAPL_TEST_FUZZ_ARENA_H

#include "test/fixture/fixture.h"

enum area {
	WRITABLE,
	READABLE, /* each byte is READABLE_BYTE, and none is elsewhere */
	ATOMIC,
	WINDOW, /* granted once it is bound */
	OTHER_ZONE,
	REVOKED,
	RECEIVES, /* this and the next are granted once they are posted */
	SINK,
	AREAS
};

enum {
	READABLE_BYTE = 'r'
};

extern struct buffer areas[AREAS];

void open_arena(const struct side *side);
/* Lets the peer change this much of an area, until the next check. */
void grant(enum area area, size_t size);
void check_arena(void);

#endif
