/* Mapping qualifiers to ports, and naming them on the wire. */
#include "providers/common/qualifier.h"

#include "dapl/os/bytes.h"

enum {
	FOLDED_PORTS_START = 33534,
	FOLDED_PORTS = 32001,
	PRIVILEGED_PORTS = 1024,
	/* The last ports, which Linux gives to no outgoing connection by default. */
	ALIASES_START = UINT16_MAX + 1 - PRIVILEGED_PORTS,
};

static const uint8_t record_tag[] = { 'q', 'u', 'a', 'l' };

uint16_t qualifier_port(DAT_CONN_QUAL qualifier)
{
	return (uint16_t)(qualifier <= UINT16_MAX ? qualifier
						  : FOLDED_PORTS_START + qualifier % FOLDED_PORTS);
}

uint16_t qualifier_alias(DAT_CONN_QUAL qualifier)
{
	return (uint16_t)(qualifier && qualifier < PRIVILEGED_PORTS ? ALIASES_START + qualifier
								    : 0);
}

void qualifier_encode(uint8_t record[QUALIFIER_RECORD_SIZE], DAT_CONN_QUAL qualifier)
{
	memcpy(record, record_tag, sizeof(record_tag));
	put64(record + sizeof(record_tag), qualifier);
}

DAT_CONN_QUAL qualifier_decode(const uint8_t *message, size_t size, size_t offset)
{
	if (size < offset + QUALIFIER_RECORD_SIZE ||
	    memcmp(message + offset, record_tag, sizeof(record_tag)) != 0)
		return 0;
	return get64(message + offset + sizeof(record_tag));
}
