/* A consumer's thread asleep in dat_evd_wait or dat_cno_wait. */
#ifndef REDAPL_EVENT_WAITER_H
#define REDAPL_EVENT_WAITER_H

#include "dapl/object/handle.h"

/*
 * It lives on the waiter's stack. Whoever aborts it also unhooks it, so an object can be
 * freed at once, without waiting for the thread to wake.
 */
struct waiter {
	struct object *object;		      /* that it waits on, pinned */
	void (*leave)(struct waiter *waiter); /* unhooks it from what it waits on */
	bool left;
	struct list siblings, in_group;
	uint64_t deadline;
	bool interruptible; /* by a signal handler */
	struct transport_wait transport;

	DAT_RETURN abort_status;
	int wake_fd;
	bool asleep, woken, wake_fd_written;
	struct pollfd transport_fds[WAIT_FDS_MAX];
};

/* Leaves when the scope ends, also by cancellation. */
#define WAITER __attribute__((cleanup(waiter_finish)))

/* The caller has set @object and @leave, and hooks it to the object on success. */
DAT_RETURN waiter_start(struct waiter *waiter, DAT_TIMEOUT timeout);
void waiter_finish(struct waiter *waiter);

/*
 * Sleeps, without the lock, until woken: DAT_SUCCESS. Otherwise the deadline has passed, it was
 * interrupted, or it was aborted: then it has @left, and the object may be freed.
 */
DAT_RETURN waiter_sleep(struct waiter *waiter);

void waiter_wake(struct waiter *waiter);
void waiter_abort(struct waiter *waiter, DAT_RETURN abort_status);
/* Joins two objects' groups. A failure changes nothing. */
DAT_RETURN objects_join(struct object *a, struct object *b);

/* One descriptor is kept ready, so that a process that has run out of them can still wait. */
DAT_RETURN wake_fds_open(struct device *device);
void wake_fds_close(struct device *device);

#endif
