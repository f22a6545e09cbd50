/* Finding the two ends of each connection that stays on this host. */
#ifndef REDAPL_INFO_PAIRING_H
#define REDAPL_INFO_PAIRING_H

#include "dat/tools/info/process.h"

void pair_endpoints(struct processes *processes);

#endif
