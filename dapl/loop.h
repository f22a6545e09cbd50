/*
 * A device's progress thread: it sleeps in epoll and runs handlers for descriptors and timers.
 * Handlers run under the device's lock, which callers of these functions hold too. The thread
 * releases the lock between rounds, so a timer that rearms itself at once polls without starving
 * anyone.
 */
#ifndef REDAPL_LOOP_H
#define REDAPL_LOOP_H

#include <pthread.h>

#include "dapl/lock.h"
#include "dapl/timer.h"

struct loop;

/* Level triggered. @ready may be called when nothing is ready, so @fd must not block. */
struct watch {
	int fd;
	void (*ready)(struct watch *watch, uint32_t epoll_events);
};

DAT_RETURN loop_start(struct lock *lock, struct loop **result);
void loop_stop(struct loop *loop);
/* Follows loop_stop(), once the lock is released. */
void loop_join(struct loop *loop);

struct lock *loop_lock(const struct loop *loop);
bool loop_is_current_thread(const struct loop *loop);

DAT_RETURN loop_watch(struct loop *loop, struct watch *watch, uint32_t epoll_events);
/* Cannot fail. With 0 for @epoll_events, only errors and hang-ups are reported. */
void loop_rewatch(struct loop *loop, struct watch *watch, uint32_t epoll_events);
/* Comes before the descriptor is closed. The handler is not called again. */
void loop_unwatch(struct loop *loop, struct watch *watch);

/* Moves the deadline of a timer that is already armed. NEVER disarms it. */
void loop_arm(struct loop *loop, struct timer *timer, uint64_t deadline);
void loop_disarm(struct loop *loop, struct timer *timer);
/* At the cost of a system call, spares the thread a wake-up for a deadline that has moved. */
void loop_put_off_alarm(struct loop *loop);

/* Starts a thread with every signal blocked: signals belong to the application. */
DAT_RETURN thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

#endif
