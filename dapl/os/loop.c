/* The progress thread. */
#include "dapl/os/loop.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "dapl/os/list.h"
#include "dat/common/call.h"

enum {
	EVENTS_PER_ROUND = 64,
	TIMERS_PER_ROUND = 64
};

struct loop {
	struct control *control;
	pthread_t thread;
	int epoll_fd;
	/* By descriptor, so that an event which outlives its watch finds nothing. */
	struct watch **watches;
	size_t watch_slots;
	struct watch alarm;
	bool stopping;

	struct lock timers_lock; /* innermost of all; covers the rest */
	struct timer_heap timers;
	uint64_t alarm_time;
	bool asleep;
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

struct control *loop_control(const struct loop *loop)
{
	return loop->control;
}

static int epoll_control(struct loop *loop, int operation, int fd, uint32_t epoll_events)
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
	watches = realloc(loop->watches, slots * sizeof(struct watch *));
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
	if (epoll_control(loop, EPOLL_CTL_ADD, watch->fd, epoll_events))
		return system_failure(errno, DAT_RESOURCE_MEMORY, "watch a descriptor");
	loop->watches[watch->fd] = watch;
	return DAT_SUCCESS;
}

void loop_rewatch(struct loop *loop, struct watch *watch, uint32_t epoll_events)
{
	epoll_control(loop, EPOLL_CTL_MOD, watch->fd, epoll_events);
}

void loop_unwatch(struct loop *loop, struct watch *watch)
{
	epoll_control(loop, EPOLL_CTL_DEL, watch->fd, 0);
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
	lock_acquire(&loop->timers_lock);
	if (read(alarm->fd, &rings, sizeof(rings)) > 0)
		loop->alarm_time = NEVER;
	lock_release(&loop->timers_lock);
}

OUT_OF_LINE void loop_arm(struct loop *loop, struct timer *timer, uint64_t deadline)
{
	lock_acquire(&loop->timers_lock);
	if (timer_armed(timer))
		timer_heap_remove(&loop->timers, timer);
	if (deadline != NEVER) {
		timer->deadline = deadline;
		timer_heap_add(&loop->timers, timer);
	}
	if (loop->asleep)
		ring_by(loop, deadline);
	lock_release(&loop->timers_lock);
}

void loop_disarm(struct loop *loop, struct timer *timer)
{
	if (timer_armed(timer))
		loop_arm(loop, timer, NEVER);
}

static uint64_t next_deadline(const struct loop *loop)
{
	return loop->timers.first ? loop->timers.first->deadline : NEVER;
}

void loop_put_off_alarm(struct loop *loop)
{
	lock_acquire(&loop->timers_lock);
	if (loop->asleep && loop->timers.first && next_deadline(loop) > loop->alarm_time) {
		loop->alarm_time = NEVER;
		ring_by(loop, next_deadline(loop));
	}
	lock_release(&loop->timers_lock);
}

static struct timer *take_expired(struct loop *loop, uint64_t now)
{
	struct timer *timer;

	lock_acquire(&loop->timers_lock);
	timer = next_deadline(loop) <= now ? loop->timers.first : NULL;
	if (timer)
		timer_heap_remove(&loop->timers, timer);
	lock_release(&loop->timers_lock);
	return timer;
}

/* False if it was @wanted, but a timer is due. */
static bool set_asleep(struct loop *loop, bool wanted)
{
	bool asleep;

	lock_acquire(&loop->timers_lock);
	asleep = loop->asleep = wanted && next_deadline(loop) > time_now();
	if (asleep)
		ring_by(loop, next_deadline(loop));
	lock_release(&loop->timers_lock);
	return asleep;
}

static void let_others_in(struct loop *loop)
{
	control_unlock(loop->control);
	control_lock(loop->control, LOCK_URGENT);
}

static void run_round(struct loop *loop)
{
	struct epoll_event events[EVENTS_PER_ROUND];
	bool sleep = set_asleep(loop, true);
	struct timer *timer;
	uint64_t now;
	int count;

	control_unlock(loop->control);
	count = epoll_wait(loop->epoll_fd, events, EVENTS_PER_ROUND, sleep ? -1 : 0);
	set_asleep(loop, false);
	control_lock(loop->control, LOCK_URGENT);

	for (int i = 0; i < count; i++) {
		struct watch *watch = loop->watches[events[i].data.fd];

		if (watch)
			watch->ready(watch, events[i].events);
		let_others_in(loop);
	}
	now = time_now();
	for (int done = 0; done < TIMERS_PER_ROUND && (timer = take_expired(loop, now)); done++) {
		timer->expired(timer);
		let_others_in(loop);
	}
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

static void *progress_thread_main(void *argument)
{
	struct loop *loop = argument;

	pthread_setname_np(pthread_self(), "redapl");
	call_begin();
	control_lock(loop->control, LOCK_URGENT);
	while (!loop->stopping)
		run_round(loop);
	control_unlock(loop->control);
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

DAT_RETURN loop_start(struct control *control, struct loop **result)
{
	struct loop *loop = malloc(sizeof(*loop));
	DAT_RETURN ret;

	if (!loop)
		return out_of(MEMORY);
	*loop = (struct loop){ .control = control,
			       .alarm = { -1, alarm_rang },
			       .timers_lock = LOCK_INITIALIZER,
			       .alarm_time = NEVER };
	ret = open_descriptors(loop);
	if (!ret)
		ret = thread_start(&loop->thread, progress_thread_main, loop);
	if (ret)
		loop_free(loop);
	else
		*result = loop;
	return ret;
}

void loop_stop(struct loop *loop)
{
	loop->stopping = true;
	lock_acquire(&loop->timers_lock);
	ring_by(loop, 0);
	loop->asleep = false; /* so that nobody puts the alarm off */
	lock_release(&loop->timers_lock);
}

void loop_join(struct loop *loop)
{
	pthread_join(loop->thread, NULL);
	loop_free(loop);
}
