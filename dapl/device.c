/* Finding, opening and closing devices. */
#include "dapl/device.h"

#include <stdlib.h>
#include <string.h>

#include "dapl/notice.h"
#include "dapl/sleep.h"

/* Covers only this list. No other lock is taken inside it. */
static pthread_mutex_t devices_lock = PTHREAD_MUTEX_INITIALIZER;
static struct device *devices;
static pthread_once_t fork_handlers_once = PTHREAD_ONCE_INIT;

static void lock_devices(void)
{
	pthread_mutex_lock(&devices_lock);
}

static void unlock_devices(void)
{
	pthread_mutex_unlock(&devices_lock);
}

/* A child shares its parent's queues and sockets but has none of its threads. It starts afresh. */
static void forsake_devices(void)
{
	for (struct device *device = devices; device; device = device->next)
		lock_forsake(&device->lock);
	unlock_devices();
}

static void install_fork_handlers(void)
{
	pthread_atfork(lock_devices, unlock_devices, forsake_devices);
}

static struct device *device_new(const union address *address)
{
	struct device *device = calloc(1, sizeof(*device));

	if (!device)
		return NULL;
	device->lock = (struct lock)LOCK_INITIALIZER;
	device->address = *address;
	list_init(&device->ias);
	for (int type = 0; type < OBJECT_TYPES; type++)
		list_init(&device->pools[type].objects);
	device->next = devices;
	devices = device;
	return device;
}

struct device *device_find(const union address *address)
{
	struct device *device;

	pthread_once(&fork_handlers_once, install_fork_handlers);
	lock_devices();
	device = devices;
	while (device && (device->lock.forsaken || !address_same_local(&device->address, address)))
		device = device->next;
	if (!device)
		device = device_new(address);
	unlock_devices();
	return device;
}

/* Disabling is not enough: glibc acts on a signal that is already on its way by the type alone. */
static struct cancellation hold_off_cancellation(void)
{
	struct cancellation before;

	pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &before.type);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before.state);
	return before;
}

static void restore_cancellation(struct cancellation before)
{
	pthread_setcancelstate(before.state, NULL);
	pthread_setcanceltype(before.type, NULL);
}

bool device_enter(struct device *device)
{
	struct cancellation before = hold_off_cancellation();

	if (!lock_acquire(&device->lock)) {
		restore_cancellation(before);
		return false;
	}
	device->holder_cancellation = before;
	return true;
}

void device_leave(struct device *device)
{
	struct cancellation before = device->holder_cancellation;

	lock_release(&device->lock);
	restore_cancellation(before);
}

DAT_RETURN device_open(struct device *device)
{
	DAT_RETURN ret;

	if (device->loop)
		return DAT_SUCCESS;
	ret = loop_start(&device->lock, &device->loop);
	if (!ret)
		ret = wake_fds_open(device);
	if (ret)
		return ret;
	memset(&device->info, 0, sizeof(device->info));
	ret = transport_open(device, device->loop, &device->address, &device->info,
			     &device->transport);
	device->port_down = device->info.port_down;
	return ret;
}

struct loop *device_close_if_unused(struct device *device)
{
	struct loop *loop = device->loop;

	if (!loop || !list_empty(&device->ias))
		return NULL;
	if (device->transport)
		transport_close(device->transport);
	device->transport = NULL;
	wake_fds_close(device);
	notices_free_spares(device);
	loop_stop(loop);
	device->loop = NULL;
	return loop;
}

void device_join(struct loop *loop)
{
	struct cancellation before;

	if (!loop)
		return;
	before = hold_off_cancellation();
	loop_join(loop);
	restore_cancellation(before);
}
