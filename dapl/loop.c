/* The progress thread. */
#include "dapl/loop.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "dapl/list.h"

enum {
	EVENTS_PER_ROUND = 64,
	TIMERS_PER_ROUND = 64
};

struct loop {
	struct lock *lock;
	pthread_t thread;
	int epoll_fd;
	/* By descriptor, so that an event which outlives its watch finds nothing. */
	struct watch **watches;
	size_t watch_slots;
	struct timer_heap timers;
	struct watch alarm;
	uint64_t alarm_time;
	bool asleep;
	bool stopping;
	bool frees_itself;
};

DAT_RETURN thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
	sigset_t all, before;
	int error;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	error = pthread_create(thread, NULL, run, argument);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return error ? system_failure(error, DAT_RESOURCE_MEMORY, "start a thread") : DAT_SUCCESS;
}

struct lock *loop_lock(const struct loop *loop)
{
	return loop->lock;
}

bool loop_is_current_thread(const struct loop *loop)
{
	return pthread_equal(loop->thread, pthread_self());
}

static int control(struct loop *loop, int operation, int fd, uint32_t epoll_events)
{
	struct epoll_event event = { .events = epoll_events, .data.fd = fd };

	return epoll_ctl(loop->epoll_fd, operation, fd, &event);
}

static bool make_slot(struct loop *loop, size_t fd)
{
	size_t slots = 2 * fd + 1;
	struct watch **watches;

	if (fd < loop->watch_slots)
		return true;
	watches = reallocarray(loop->watches, slots, sizeof(struct watch *));
	if (!watches)
		return false;
	memset(watches + loop->watch_slots, 0,
	       (slots - loop->watch_slots) * sizeof(struct watch *));
	loop->watches = watches;
	loop->watch_slots = slots;
	return true;
}

DAT_RETURN loop_watch(struct loop *loop, struct watch *watch, uint32_t epoll_events)
{
	if (!make_slot(loop, (size_t)watch->fd))
		return out_of(MEMORY);
	if (control(loop, EPOLL_CTL_ADD, watch->fd, epoll_events))
		return system_failure(errno, DAT_RESOURCE_MEMORY, "watch a descriptor");
	loop->watches[watch->fd] = watch;
	return DAT_SUCCESS;
}

void loop_rewatch(struct loop *loop, struct watch *watch, uint32_t epoll_events)
{
	control(loop, EPOLL_CTL_MOD, watch->fd, epoll_events);
}

void loop_unwatch(struct loop *loop, struct watch *watch)
{
	control(loop, EPOLL_CTL_DEL, watch->fd, 0);
	loop->watches[watch->fd] = NULL;
}

/* An alarm that rings early costs only one round, so this leaves it alone. */
static void ring_by(struct loop *loop, uint64_t deadline)
{
	struct itimerspec when = { .it_value = time_to_timespec(MAX(deadline, 1)) };

	if (deadline >= loop->alarm_time)
		return;
	loop->alarm_time = deadline;
	timerfd_settime(loop->alarm.fd, TFD_TIMER_ABSTIME, &when, NULL);
}

static void alarm_rang(struct watch *alarm, uint32_t epoll_events)
{
	struct loop *loop = container_of(alarm, struct loop, alarm);
	uint64_t rings;

	(void)epoll_events;
	if (read(alarm->fd, &rings, sizeof(rings)) > 0)
		loop->alarm_time = NEVER;
}

void loop_disarm(struct loop *loop, struct timer *timer)
{
	if (timer_armed(timer))
		timer_heap_remove(&loop->timers, timer);
}

void loop_arm(struct loop *loop, struct timer *timer, uint64_t deadline)
{
	loop_disarm(loop, timer);
	if (deadline == NEVER)
		return;
	timer->deadline = deadline;
	timer_heap_add(&loop->timers, timer);
	if (loop->asleep)
		ring_by(loop, deadline);
}

void loop_put_off_alarm(struct loop *loop)
{
	const struct timer *first = loop->timers.first;

	if (!loop->asleep || loop->stopping || !first || first->deadline <= loop->alarm_time)
		return;
	loop->alarm_time = NEVER;
	ring_by(loop, first->deadline);
}

static void expire_timers(struct loop *loop)
{
	uint64_t now = time_now();

	for (int done = 0; done < TIMERS_PER_ROUND && !loop->stopping; done++) {
		struct timer *timer = loop->timers.first;

		if (!timer || timer->deadline > now)
			return;
		timer_heap_remove(&loop->timers, timer);
		timer->expired(timer);
	}
}

static void run_round(struct loop *loop)
{
	uint64_t deadline = loop->timers.first ? loop->timers.first->deadline : NEVER;
	struct epoll_event events[EVENTS_PER_ROUND];
	bool sleep = deadline > time_now();
	int count;

	if (sleep)
		ring_by(loop, deadline);
	loop->asleep = sleep;
	lock_release(loop->lock);
	count = epoll_wait(loop->epoll_fd, events, EVENTS_PER_ROUND, sleep ? -1 : 0);
	lock_acquire(loop->lock);
	loop->asleep = false;

	for (int i = 0; i < count; i++) {
		struct watch *watch = loop->watches[events[i].data.fd];

		if (watch)
			watch->ready(watch, events[i].events);
	}
	expire_timers(loop);
}

static void loop_free(struct loop *loop)
{
	if (loop->alarm.fd >= 0)
		close(loop->alarm.fd);
	if (loop->epoll_fd >= 0)
		close(loop->epoll_fd);
	free(loop->watches);
	free(loop);
}

static void *run(void *argument)
{
	struct loop *loop = argument;

	pthread_setname_np(pthread_self(), "redapl");
	lock_acquire(loop->lock);
	while (!loop->stopping)
		run_round(loop);
	lock_release(loop->lock);
	if (loop->frees_itself)
		loop_free(loop);
	return NULL;
}

static DAT_RETURN open_descriptors(struct loop *loop)
{
	loop->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (loop->epoll_fd < 0)
		return system_failure(errno, DAT_RESOURCE_MEMORY, "create an epoll descriptor");
	loop->alarm.fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
	if (loop->alarm.fd < 0)
		return system_failure(errno, DAT_RESOURCE_MEMORY, "create a timer");
	return loop_watch(loop, &loop->alarm, EPOLLIN);
}

DAT_RETURN loop_start(struct lock *lock, struct loop **result)
{
	struct loop *loop = malloc(sizeof(*loop));
	DAT_RETURN ret;

	if (!loop)
		return out_of(MEMORY);
	*loop = (struct loop){ .lock = lock, .alarm = { -1, alarm_rang }, .alarm_time = NEVER };
	ret = open_descriptors(loop);
	if (!ret)
		ret = thread_start(&loop->thread, run, loop);
	if (ret)
		loop_free(loop);
	else
		*result = loop;
	return ret;
}

void loop_stop(struct loop *loop)
{
	loop->stopping = true;
	ring_by(loop, 0);
}

void loop_join(struct loop *loop)
{
	/* A CNO agent has closed the adapter, and a thread cannot wait for itself. */
	if (loop_is_current_thread(loop)) {
		loop->frees_itself = true;
		pthread_detach(loop->thread);
		return;
	}
	pthread_join(loop->thread, NULL);
	loop_free(loop);
}
