/* The counters extension. */
#ifndef REDAPL_IA_COUNTERS_H
#define REDAPL_IA_COUNTERS_H

#include "dapl/os/base.h"

/* @which is one counter, or the _ALL_COUNTERS value of the handle's type. */
DAT_RETURN counters_query(DAT_HANDLE handle, int which, DAT_UINT64 *values, bool reset);
DAT_RETURN counters_print(DAT_HANDLE handle, int which, bool reset);
DAT_RETURN counters_start_or_stop(DAT_IA_HANDLE handle, int type);

#endif
