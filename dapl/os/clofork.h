/*
 * Descriptors that a forked child must not keep, as with the O_CLOFORK that Linux lacks. A copy in
 * the child would hold its parent's ports, and hide its parent's death from the peers.
 */
#ifndef REDAPL_OS_CLOFORK_H
#define REDAPL_OS_CLOFORK_H

#include <stdbool.h>

/* No fork happens between these two, where the caller opens @fd, or fails with -1 and errno. */
void clofork_begin(void);
/* False, with errno set, if there is no @fd or no memory to record it. */
bool clofork_end(int fd);

/* Comes before the descriptor is closed. */
void clofork_forget(int fd);

#endif
