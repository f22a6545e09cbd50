/* Threads for the calls that can block for long. */
#ifndef REDAPL_VERBS_WORKER_H
#define REDAPL_VERBS_WORKER_H

#include "providers/verbs/context.h"

struct job {
	struct list siblings;
	void (*run)(struct job *job);  /* without the lock */
	void (*done)(struct job *job); /* with it */
};

void job_submit(struct transport *transport, struct job *job);

#endif
