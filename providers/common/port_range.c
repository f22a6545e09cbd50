/* Going round the range of ports. */
#include "providers/common/port_range.h"

#include <stdatomic.h>
#include <unistd.h>

#include "dapl/os/base.h"
#include "dat/common/log.h"

struct range {
	uint32_t first, last;
};

static uint32_t bound(enum setting which, int64_t if_unset)
{
	return (uint32_t)(setting(which) == SETTING_UNSET ? if_unset : setting(which));
}

static struct range range_in_force(void)
{
	uint32_t min = bound(SETTING_PORT_MIN, setting_table[SETTING_PORT_MIN].min);
	uint32_t max = bound(SETTING_PORT_MAX, setting_table[SETTING_PORT_MAX].max);

	if (min > max)
		log_once(LOG_CLASS_WARNING,
			 "DAPL_PORT_MIN is above DAPL_PORT_MAX; exchanging them");
	return (struct range){ MIN(min, max), MAX(min, max) };
}

bool port_range_is_set(void)
{
	return setting(SETTING_PORT_MIN) != SETTING_UNSET ||
	       setting(SETTING_PORT_MAX) != SETTING_UNSET;
}

/* A job's pids are close together. Fibonacci hashing spreads their first ports evenly. */
static uint32_t first_offset(uint32_t size)
{
	static _Atomic uint32_t searches;
	uint32_t fraction = (uint32_t)getpid() * 2654435769U;

	return ((uint32_t)((uint64_t)fraction * size >> 32) + searches++ % size) % size;
}

bool port_range_next(struct port_search *search)
{
	struct range range = range_in_force();
	uint32_t size = range.last - range.first + 1;

	if (search->tried == size)
		return false;
	search->port =
		(uint16_t)(range.first + (search->tried ? (search->port - range.first + 1) % size
							: first_offset(size)));
	search->tried++;
	return true;
}

void port_range_log_full(void)
{
	struct range range = range_in_force();

	log_error("no port from %u to %u is free: widen DAPL_PORT_MIN to DAPL_PORT_MAX",
		  range.first, range.last);
}
