/*
 * MVAPICH2's connection thread posts an endpoint's first receives, and only then sets up what the
 * main thread needs to handle them. OFA's rdma_cm provider hides that race by accident: a send that
 * comes too early is retried after 655 ms. So where a second thread sets an endpoint up, we keep
 * early sends back too. See doc/mpi.md.
 */
#ifndef REDAPL_COMMON_EARLY_SEND_H
#define REDAPL_COMMON_EARLY_SEND_H

#include <sys/syscall.h>
#include <unistd.h>

#include "dat/common/settings.h"

static inline bool thread_needs_early_sends_held(void)
{
	return setting(SETTING_HOLD_EARLY_SENDS) && syscall(SYS_gettid) != getpid();
}

#endif
