/* The payload of RDMAP's Terminate, which says why a connection ends. Pure functions. */
#ifndef REDAPL_TCP_WIRE_TERMINATE_H
#define REDAPL_TCP_WIRE_TERMINATE_H

#include "providers/tcp/wire/frame.h"

enum terminate_kind {
	TERMINATE_ACCESS,    /* a key, range or right was refused */
	TERMINATE_OPERATION, /* a message could not be taken */
	TERMINATE_OTHER,     /* no request is to blame, unless one is quoted */
};

struct terminate {
	uint16_t code; /* the layer, the type and the error: 4, 4 and 8 bits */
	enum terminate_kind kind;
	bool quotes;
	struct frame bad_frame;
};

const char *fault_text(enum fault fault);

/* @bad_frame may be NULL. */
uint16_t terminate_encode(uint8_t payload[TERMINATE_PAYLOAD_MAX], enum fault fault,
			  const struct frame *bad_frame);
void terminate_decode(const uint8_t *payload, size_t size, struct terminate *terminate);

#endif
