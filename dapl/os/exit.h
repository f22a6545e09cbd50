/* What a device must still do when its program calls exit() without closing it. */
#ifndef REDAPL_OS_EXIT_H
#define REDAPL_OS_EXIT_H

#include "dapl/os/group.h"
#include "dapl/os/timer.h"

/* How long a lock is tried for: a signal handler may call exit() while its thread holds one. */
#define EXIT_PATIENCE (100 * MILLISECOND)

struct exit_hook {
	struct control *control;
	void (*run)(struct exit_hook *hook); /* with the control lock, if that could be had */
	struct list node;
};

/* A forked child has none of its parent's. */
void exit_hook_add(struct exit_hook *hook);
void exit_hook_remove(struct exit_hook *hook);
/* Yields the CPU first. */
bool exit_may_try_again(uint64_t deadline);

#endif
