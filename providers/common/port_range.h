/* The ports that we may choose, where DAPL_PORT_MIN or DAPL_PORT_MAX takes that from the kernel. */
#ifndef REDAPL_COMMON_PORT_RANGE_H
#define REDAPL_COMMON_PORT_RANGE_H

#include <stdbool.h>
#include <stdint.h>

struct port_search {
	uint16_t port;
	uint32_t tried;
};

bool port_range_is_set(void);
/* Gives each port of the range once. @search starts zeroed. */
bool port_range_next(struct port_search *search);
void port_range_log_full(void);

#endif
