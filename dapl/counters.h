/* The counters extension. */
#ifndef REDAPL_COUNTERS_H
#define REDAPL_COUNTERS_H

#include "dapl/base.h"

struct tally {
	uint64_t count, bytes;
};

static inline void tally_add(struct tally *tally, uint64_t bytes)
{
	tally->count++;
	tally->bytes += bytes;
}

void counters_note_creation(uint64_t *ia_counters, DAT_HANDLE_TYPE type);
void counters_note_freeing(uint64_t *ia_counters, DAT_HANDLE_TYPE type);
void counters_note_end(uint64_t *ia_counters, DAT_EVENT_NUMBER event);

/* @which is one counter, or the _ALL_COUNTERS value of the handle's type. */
DAT_RETURN counters_query(DAT_HANDLE handle, int which, DAT_UINT64 *values, bool reset);
DAT_RETURN counters_print(DAT_HANDLE handle, int which, bool reset);
DAT_RETURN counters_start_or_stop(DAT_IA_HANDLE handle, int type);

#endif
