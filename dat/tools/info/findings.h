/* What looks stuck in a process, in words. */
#ifndef REDAPL_INFO_FINDINGS_H
#define REDAPL_INFO_FINDINGS_H

#include "dat/tools/info/process.h"

struct finding {
	const char *kind; /* for programs; see dat-info(1) */
	uint64_t handle;  /* of what it is about, or 0 */
	char text[384];
};

/* There is always at least one. Those of a kind come together. */
void each_finding(const struct process *process,
		  void (*report)(const struct finding *finding, void *context), void *context);

#endif
