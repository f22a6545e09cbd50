/* Connection qualifiers, and the ports that stand for them. See doc/wire-format.md. */
#ifndef REDAPL_COMMON_QUALIFIER_H
#define REDAPL_COMMON_QUALIFIER_H

#include <stddef.h>

#include "dapl/os/base.h"

enum {
	QUALIFIER_RECORD_SIZE = 12
};

/* A qualifier above 16 bits folds onto a port as in OFA dapl, so that the two can meet. */
uint16_t qualifier_port(DAT_CONN_QUAL qualifier);
/* A second port that any user may have, for a qualifier whose own is privileged; otherwise 0. */
uint16_t qualifier_alias(DAT_CONN_QUAL qualifier);

/* Several qualifiers share a port, so a request says which it means. */
void qualifier_encode(uint8_t record[QUALIFIER_RECORD_SIZE], DAT_CONN_QUAL qualifier);
/* From the record at @offset in a message, or 0 if there is none. */
DAT_CONN_QUAL qualifier_decode(const uint8_t *message, size_t size, size_t offset);

#endif
