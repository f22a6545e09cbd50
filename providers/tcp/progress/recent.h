/* A thread that drives several groups may leave one with frames kept back, or with its lease, and
 * then poll or sleep in another. So each thread looks after the last few groups that it used. */
#ifndef REDAPL_TCP_PROGRESS_RECENT_H
#define REDAPL_TCP_PROGRESS_RECENT_H

#include "providers/tcp/progress/poll_set.h"

/* Each of these is called with the lock of @poller or @own, and only tries the others' locks. */
void recent_note(struct transport_poller *poller);
/* Follows a poll of the last one noted that found nothing. */
void recent_help(void);
/* Adds the others' descriptors to those of a sleep. */
void recent_wait_begin(const struct group *own, struct transport_wait *wait);
void recent_wait_end(const struct group *own, const struct transport_wait *wait);

#endif
