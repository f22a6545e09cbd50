/*
 * A device's progress thread: it sleeps in epoll and runs handlers for descriptors and timers.
 * Handlers run under the control lock, with no group entered. The thread releases the lock after
 * each, so a timer that rearms itself at once polls without starving anyone.
 */
#ifndef REDAPL_OS_LOOP_H
#define REDAPL_OS_LOOP_H

#include <pthread.h>

#include "dapl/os/group.h"
#include "dapl/os/timer.h"

struct loop;

/* Level triggered. @ready may be called when nothing is ready, so @fd must not block. */
struct watch {
	int fd;
	void (*ready)(struct watch *watch, uint32_t epoll_events);
};

DAT_RETURN loop_start(struct control *control, struct loop **result);
void loop_stop(struct loop *loop);
/* Follows loop_stop(), once the lock is released. */
void loop_join(struct loop *loop);

struct control *loop_control(const struct loop *loop);

/* This and loop_unwatch() need the control lock. The data path may call those that follow them. */
DAT_RETURN loop_watch(struct loop *loop, struct watch *watch, uint32_t epoll_events);
/* Comes before the descriptor is closed. The handler is not called again. */
void loop_unwatch(struct loop *loop, struct watch *watch);

/* Cannot fail. With 0 for @epoll_events, only errors and hang-ups are reported. */
void loop_rewatch(struct loop *loop, struct watch *watch, uint32_t epoll_events);

/*
 * Moves the deadline of a timer that is already armed. NEVER disarms it. If the data path does so
 * as the timer expires, its handler still runs.
 */
void loop_arm(struct loop *loop, struct timer *timer, uint64_t deadline);
void loop_disarm(struct loop *loop, struct timer *timer);
/* At the cost of a system call, spares the thread a wake-up for a deadline that has moved. */
void loop_put_off_alarm(struct loop *loop);

/* Starts a thread with every signal blocked: signals belong to the application. */
DAT_RETURN thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

#endif
