/* Finding devices. */
#include "dapl/object/device.h"

#include <stdlib.h>
#include <string.h>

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
static void disable_devices_after_fork(void)
{
	for (struct device *device = devices; device; device = device->next)
		control_disable_after_fork(&device->control);
	unlock_devices();
}

static void install_fork_handlers(void)
{
	pthread_atfork(lock_devices, unlock_devices, disable_devices_after_fork);
}

static struct device *device_new(const DAT_PROVIDER *provider, const struct device_key *key)
{
	struct device *device = alloc_cache_lines(sizeof(*device));

	if (!device)
		return NULL;
	*device = (struct device){
		.provider = provider, .key = *key, .next = devices, .arena.fd = -1
	};
	control_init(&device->control);
	device->common_group = group_new(&device->control);
	if (!device->common_group) {
		free(device);
		return NULL;
	}
	list_init(&device->ias);
	devices = device;
	return device;
}

struct device *device_find(const DAT_PROVIDER *provider, const struct device_key *key)
{
	struct device *device;

	pthread_once(&fork_handlers_once, install_fork_handlers);
	lock_devices();
	device = devices;
	while (device &&
	       (device->control.lock.disabled || memcmp(&device->key, key, sizeof(*key)) != 0))
		device = device->next;
	if (!device)
		device = device_new(provider, key);
	unlock_devices();
	return device;
}
