/*
 * Who runs the engine. The progress thread does, unless a consumer that polls or sleeps has
 * borrowed it: then a message wakes no second thread. A timer takes back a lease that lies idle.
 */
#ifndef REDAPL_TCP_LEASE_H
#define REDAPL_TCP_LEASE_H

#include "dapl/transport.h"

struct lease {
	bool out;
	bool holder_asleep;
	unsigned calls; /* polls and sleeps since it last looked at the time */
	unsigned terms; /* for which it has been renewed */
	unsigned sleepers;
	unsigned attended; /* completion queues */
	uint64_t streamed; /* bytes posted since a post last polled */
	uint64_t run_began, sleep_began;
	uint64_t ban, banned_until;
	struct timer timer;
};

void lease_init(struct transport *transport);
/* Serves the sockets for a consumer. One whose queue is @attended does not get the lease. */
void lease_poll(struct transport *transport, bool attended);
/*
 * A consumer that streams is too busy posting ever to find its EVD empty. So its posts poll now
 * and then, or each confirmation would wake the progress thread.
 */
void lease_count_streamed(struct transport *transport, uint32_t length);

#endif
