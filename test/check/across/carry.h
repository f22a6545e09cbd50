/* Moves data from one end to the other, and checks each byte of it and around it. */
#ifndef REDAPL_CHECK_CARRY_H
#define REDAPL_CHECK_CARRY_H

#include "test/check/across/ends.h"

#define CARRIED_MAX (MIB + 1)
/* Room for that, with the gaps between its segments. */
#define CARRY_BUFFER_SIZE (MIB + 4 * KIB)

enum operation {
	SEND,
	WRITE,
	READ
};

/* The leader posts @segments, on the endpoint of @side. Their memory is the side's buffer. */
void carry(const struct side *side, bool leads, enum operation operation, size_t length,
	   int segments);

/* The leader's write or read of peer.buffer fails, changes nothing, and ends the connection. */
void expect_no_access(bool leads, enum operation operation);

#endif
