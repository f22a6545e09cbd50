/* The end that plans, times and reports. */
#ifndef PERF_CLIENT_H
#define PERF_CLIENT_H

#include "dat/tools/perf/adapter.h"
#include "dat/tools/perf/options.h"

void client_run(const struct options *options, const struct adapter *adapter, const char *host,
		DAT_CONN_QUAL port);

#endif
