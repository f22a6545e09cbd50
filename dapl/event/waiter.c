/* Sleeping on a wake-up descriptor and the transport's descriptors together. */
#include "dapl/event/waiter.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "dat/common/call.h"

static DAT_RETURN take_wake_fd(struct device *device, int *fd)
{
	lock_acquire(&device->control.leaf);
	*fd = device->spare_wake_count ? device->spare_wake_fds[--device->spare_wake_count] : -1;
	lock_release(&device->control.leaf);
	if (*fd < 0)
		*fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
	return *fd < 0 ? system_failure(errno, DAT_RESOURCE_MEMORY, "create an eventfd")
		       : DAT_SUCCESS;
}

static void return_wake_fd(struct device *device, int fd)
{
	bool kept;

	lock_acquire(&device->control.leaf);
	kept = device->keeps_wake_fds && device->spare_wake_count < SPARE_WAKE_FDS;
	if (kept)
		device->spare_wake_fds[device->spare_wake_count++] = fd;
	lock_release(&device->control.leaf);
	if (!kept)
		close(fd);
}

static void keep_wake_fds(struct device *device, bool keep)
{
	lock_acquire(&device->control.leaf);
	device->keeps_wake_fds = keep;
	while (device->spare_wake_count)
		close(device->spare_wake_fds[--device->spare_wake_count]);
	lock_release(&device->control.leaf);
}

DAT_RETURN wake_fds_open(struct device *device)
{
	int fd;
	DAT_RETURN ret = take_wake_fd(device, &fd);

	keep_wake_fds(device, true);
	if (!ret)
		return_wake_fd(device, fd);
	return ret;
}

void wake_fds_close(struct device *device)
{
	keep_wake_fds(device, false);
}

DAT_RETURN waiter_start(struct waiter *waiter, DAT_TIMEOUT timeout)
{
	DAT_RETURN ret = take_wake_fd(waiter->object->device, &waiter->wake_fd);

	if (ret)
		return ret;
	list_append(&waiter->object->group->waiters, &waiter->in_group);
	((struct record *)record_of(waiter->object))->sleepers++;
	waiter->transport.fds = waiter->transport_fds;
	waiter->deadline =
		timeout == DAT_TIMEOUT_INFINITE ? NEVER : time_now() + timeout * MICROSECOND;
	return DAT_SUCCESS;
}

void core_wait_interrupt(struct transport_wait *wait)
{
	struct waiter *waiter = container_of(wait, struct waiter, transport);
	uint64_t one = 1;

	if (!waiter->asleep || waiter->wake_fd_written)
		return;
	waiter->wake_fd_written = true;
	/* Not write(): a post may be what wakes it, and that would be a cancellation point. */
	syscall(SYS_write, waiter->wake_fd, &one, sizeof(one));
}

void waiter_wake(struct waiter *waiter)
{
	waiter->woken = true;
	core_wait_interrupt(&waiter->transport);
}

/* Unless it is also woken, its thread begins a new sleep. */
static void stop_sleeping(struct waiter *waiter)
{
	if (!waiter->asleep)
		return;
	core_wait_interrupt(&waiter->transport);
	waiter->asleep = false;
	transport_wait_end(waiter->object->group, &waiter->transport);
}

static void leave(struct waiter *waiter)
{
	stop_sleeping(waiter);
	if (waiter->left)
		return;
	waiter->left = true;
	list_remove(&waiter->in_group);
	((struct record *)record_of(waiter->object))->sleepers--;
	waiter->leave(waiter);
}

DAT_RETURN objects_join(struct object *a, struct object *b)
{
	struct group *into = a->group->size < b->group->size ? b->group : a->group;
	struct group *from = into == a->group ? b->group : a->group;
	DAT_RETURN ret;

	if (into == from)
		return DAT_SUCCESS;
	group_enter(into);
	group_enter(from);
	list_each(node, &from->waiters)
		stop_sleeping(container_of(node, struct waiter, in_group));
	ret = transport_group_merge(into, from);
	if (ret)
		return ret;
	list_each(node, &from->waiters) {
		list_remove(node);
		list_append(&into->waiters, node);
	}
	objects_regroup(into, from);
	return DAT_SUCCESS;
}

void waiter_abort(struct waiter *waiter, DAT_RETURN abort_status)
{
	waiter->abort_status = abort_status;
	waiter->woken = true;
	leave(waiter);
}

static void clear_wake_fd(struct waiter *waiter)
{
	eventfd_t count;

	if (waiter->wake_fd_written)
		eventfd_read(waiter->wake_fd, &count);
	waiter->wake_fd_written = false;
}

void waiter_finish(struct waiter *waiter)
{
	bool started = waiter->transport.fds;

	if (!started)
		return;
	leave(waiter);
	clear_wake_fd(waiter);
	return_wake_fd(waiter->object->device, waiter->wake_fd);
}

struct absence {
	struct object *object;
	struct call_state call;
};

static void come_back(void *argument)
{
	struct absence *absence = argument;

	call_resume(&absence->call);
	object_relock_group(absence->object);
}

/* The one place where a call can be cancelled. */
static int poll_unlocked(struct object *object, struct pollfd *fds, unsigned count,
			 const struct timespec *timeout)
{
	struct absence absence = { .object = object };
	int result;

	lock_release(&object->group->lock);
	absence.call = call_suspend();
	pthread_cleanup_push(come_back, &absence);
	result = ppoll(fds, count, timeout, NULL);
	if (result < 0)
		result = -errno;
	pthread_cleanup_pop(1);
	return result;
}

static DAT_RETURN sleep_once(struct waiter *waiter)
{
	struct transport_wait *transport = &waiter->transport;
	struct pollfd fds[1 + WAIT_FDS_MAX] = { { .fd = waiter->wake_fd, .events = POLLIN } };
	bool timed = waiter->deadline != NEVER;
	uint64_t now = timed ? time_now() : 0;
	struct timespec left = time_to_timespec(MAX(waiter->deadline, now) - now);
	unsigned count = transport->count;
	bool stopped = false;
	int result = 1;

	if (!waiter->woken && !transport->again) {
		memcpy(fds + 1, transport->fds, count * sizeof(*fds));
		waiter->asleep = true;
		result = poll_unlocked(waiter->object, fds, 1 + count, timed ? &left : NULL);
		if (waiter->left)
			return waiter->abort_status;
		stopped = !waiter->asleep;
		waiter->asleep = false;
		memcpy(transport->fds, fds + 1, count * sizeof(*fds));
		clear_wake_fd(waiter);
	}
	if (!stopped)
		transport_wait_end(waiter->object->group, transport);

	if (waiter->woken)
		return DAT_SUCCESS;
	if (result < 0 && result != -EINTR)
		return system_failure(-result, DAT_RESOURCE_MEMORY, "wait");
	/* Programs compare these two with ==, so they have no error class. */
	if (result == -EINTR && waiter->interruptible)
		return DAT_INTERRUPTED_CALL;
	return result == 0 || now >= waiter->deadline ? DAT_TIMEOUT_EXPIRED : DAT_SUCCESS;
}

DAT_RETURN waiter_sleep(struct waiter *waiter)
{
	DAT_RETURN ret;

	waiter->woken = false;
	do {
		memset(waiter->transport_fds, 0, sizeof(waiter->transport_fds));
		waiter->transport.count = 0;
		waiter->transport.again = false;
		transport_wait_begin(waiter->object->group, &waiter->transport);
		ret = sleep_once(waiter);
	} while (!ret && !waiter->woken);
	return ret;
}
