/* A consumer's thread asleep in dat_evd_wait or dat_cno_wait. */
#ifndef REDAPL_SLEEP_H
#define REDAPL_SLEEP_H

#include "dapl/device.h"

/*
 * It lives on the waiter's stack. Whoever dismisses it does its leaving for it, so an object can be
 * freed at once, without waiting for the thread to wake.
 */
struct sleeper {
	struct device *device;
	void (*leave)(struct sleeper *sleeper); /* unhooks it from what it waits on */
	void *target;				/* that object; NULL once it has left */
	struct list siblings;
	uint64_t deadline;
	struct transport_sleep transport;

	DAT_RETURN verdict;
	int wake_fd;
	bool asleep, woken, wake_fd_written;
	struct pollfd transport_fds[SLEEP_FDS_MAX];
};

/* Leaves when the scope ends, also by cancellation. */
#define SLEEPER __attribute__((cleanup(sleeper_finish)))

/* The caller has set @device and @leave, and hooks it to @target on success. */
DAT_RETURN sleeper_start(struct sleeper *sleeper, void *target, DAT_TIMEOUT timeout);
void sleeper_finish(struct sleeper *sleeper);

/*
 * Sleeps, without the lock, until woken: DAT_SUCCESS. Otherwise the deadline has passed, a signal
 * has come, or it was dismissed: then @target is NULL, and the object may be gone.
 */
DAT_RETURN sleeper_sleep(struct sleeper *sleeper);

void sleeper_wake(struct sleeper *sleeper);
void sleeper_dismiss(struct sleeper *sleeper, DAT_RETURN verdict);

/* One descriptor is kept ready, so that a process that has run out of them can still wait. */
DAT_RETURN wake_fds_open(struct device *device);
void wake_fds_close(struct device *device);

#endif
