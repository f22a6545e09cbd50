/* Sleeping on a wake-up descriptor and the transport's descriptors together. */
#include "dapl/sleep.h"

#include <errno.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

static DAT_RETURN take_wake_fd(struct device *device, int *fd)
{
	if (device->spare_wake_count) {
		*fd = device->spare_wake_fds[--device->spare_wake_count];
		return DAT_SUCCESS;
	}
	*fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
	return *fd < 0 ? system_failure(errno, DAT_RESOURCE_MEMORY, "create an eventfd")
		       : DAT_SUCCESS;
}

static void return_wake_fd(struct device *device, int fd)
{
	if (device->loop && device->spare_wake_count < SPARE_WAKE_FDS)
		device->spare_wake_fds[device->spare_wake_count++] = fd;
	else
		close(fd);
}

DAT_RETURN wake_fds_open(struct device *device)
{
	int fd;
	DAT_RETURN ret = take_wake_fd(device, &fd);

	if (!ret)
		return_wake_fd(device, fd);
	return ret;
}

void wake_fds_close(struct device *device)
{
	while (device->spare_wake_count)
		close(device->spare_wake_fds[--device->spare_wake_count]);
}

DAT_RETURN sleeper_start(struct sleeper *sleeper, void *target, DAT_TIMEOUT timeout)
{
	DAT_RETURN ret = take_wake_fd(sleeper->device, &sleeper->wake_fd);

	if (ret)
		return ret;
	sleeper->target = target;
	sleeper->transport.fds = sleeper->transport_fds;
	sleeper->deadline =
		timeout == DAT_TIMEOUT_INFINITE ? NEVER : time_now() + timeout * MICROSECOND;
	return DAT_SUCCESS;
}

void sleeper_wake(struct sleeper *sleeper)
{
	uint64_t one = 1;

	sleeper->woken = true;
	if (!sleeper->asleep || sleeper->wake_fd_written)
		return;
	sleeper->wake_fd_written = true;
	/* Not write(): a post may be what wakes it, and that would be a cancellation point. */
	syscall(SYS_write, sleeper->wake_fd, &one, sizeof(one));
}

static void stop_sleeping(struct sleeper *sleeper)
{
	if (!sleeper->asleep)
		return;
	sleeper->asleep = false;
	transport_sleep_end(sleeper->device->transport, &sleeper->transport);
}

static void leave(struct sleeper *sleeper)
{
	stop_sleeping(sleeper);
	if (sleeper->target)
		sleeper->leave(sleeper);
	sleeper->target = NULL;
}

void sleeper_dismiss(struct sleeper *sleeper, DAT_RETURN verdict)
{
	sleeper->verdict = verdict;
	sleeper_wake(sleeper);
	leave(sleeper);
}

static void clear_wake_fd(struct sleeper *sleeper)
{
	eventfd_t count;

	if (sleeper->wake_fd_written)
		eventfd_read(sleeper->wake_fd, &count);
	sleeper->wake_fd_written = false;
}

void sleeper_finish(struct sleeper *sleeper)
{
	bool started = sleeper->transport.fds;

	if (!started)
		return;
	leave(sleeper);
	clear_wake_fd(sleeper);
	return_wake_fd(sleeper->device, sleeper->wake_fd);
}

struct absence {
	struct device *device;
	struct cancellation cancellation;
};

static void come_back(void *argument)
{
	struct absence *absence = argument;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
	lock_acquire(&absence->device->lock);
	absence->device->holder_cancellation = absence->cancellation;
}

/* The one place where a call can be cancelled, and never asynchronously. */
static int poll_unlocked(struct device *device, struct pollfd *fds, unsigned count,
			 const struct timespec *timeout)
{
	struct absence absence = { device, device->holder_cancellation };
	int result;

	device->holder_cancellation.type = PTHREAD_CANCEL_DEFERRED;
	pthread_cleanup_push(come_back, &absence);
	device_leave(device);
	result = ppoll(fds, count, timeout, NULL);
	if (result < 0)
		result = -errno;
	pthread_cleanup_pop(1);
	return result;
}

static DAT_RETURN sleep_once(struct sleeper *sleeper)
{
	struct transport_sleep *transport = &sleeper->transport;
	struct pollfd fds[1 + SLEEP_FDS_MAX] = { { .fd = sleeper->wake_fd, .events = POLLIN } };
	bool timed = sleeper->deadline != NEVER;
	uint64_t now = timed ? time_now() : 0;
	struct timespec left = time_to_timespec(MAX(sleeper->deadline, now) - now);
	unsigned count = transport->count;
	int result = 1;

	if (!sleeper->woken && !transport->again) {
		memcpy(fds + 1, transport->fds, count * sizeof(*fds));
		sleeper->asleep = true;
		result = poll_unlocked(sleeper->device, fds, 1 + count, timed ? &left : NULL);
		if (!sleeper->target)
			return sleeper->verdict;
		sleeper->asleep = false;
		memcpy(transport->fds, fds + 1, count * sizeof(*fds));
		clear_wake_fd(sleeper);
	}
	transport_sleep_end(sleeper->device->transport, transport);

	if (sleeper->woken)
		return DAT_SUCCESS;
	if (result == -EINTR)
		return failure(DAT_INTERRUPTED_CALL, DAT_NO_SUBTYPE);
	if (result < 0)
		return system_failure(-result, DAT_RESOURCE_MEMORY, "wait");
	/* Programs compare this one with the bare value. */
	return result == 0 || now >= sleeper->deadline ? DAT_TIMEOUT_EXPIRED : DAT_SUCCESS;
}

DAT_RETURN sleeper_sleep(struct sleeper *sleeper)
{
	DAT_RETURN ret;

	sleeper->woken = false;
	do {
		memset(sleeper->transport_fds, 0, sizeof(sleeper->transport_fds));
		sleeper->transport.count = 0;
		sleeper->transport.again = false;
		transport_sleep_begin(sleeper->device->transport, &sleeper->transport);
		ret = sleep_once(sleeper);
	} while (!ret && !sleeper->woken);
	return ret;
}
