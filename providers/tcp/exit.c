/*
 * Sends deferred frames at exit(). It frees nothing, and gives up rather than hang. It reads
 * nothing either: a receive may lie in main()'s stack frame.
 */
#include "providers/tcp/exit.h"

#include <sched.h>
#include <stdlib.h>

#include "providers/tcp/device.h"
#include "providers/tcp/pace.h"

/* A signal handler may call exit() while its own thread holds the lock. */
#define PATIENCE (100 * MILLISECOND)

/* Taken after a device's lock, except at exit, where neither is waited for without limit. */
static struct lock list_lock = LOCK_INITIALIZER;
static struct list transports = { &transports, &transports };

static bool acquire_by(struct lock *lock, uint64_t deadline)
{
	while (!lock_try(lock)) {
		if (time_now() >= deadline)
			return false;
		sched_yield();
	}
	return true;
}

static void flush_at_exit(void)
{
	uint64_t deadline = time_now() + PATIENCE;

	if (!acquire_by(&list_lock, deadline))
		return;
	list_each(node, &transports) {
		struct transport *transport = container_of(node, struct transport, open_node);
		struct lock *lock = loop_lock(transport->loop);

		if (acquire_by(lock, deadline)) {
			pace_flush_all(transport);
			lock_release(lock);
		}
	}
	lock_release(&list_lock);
}

static void forget_all_in_child(void)
{
	list_lock = (struct lock)LOCK_INITIALIZER;
	list_init(&transports);
}

static void install_handlers(void)
{
	if (!pthread_atfork(NULL, NULL, forget_all_in_child))
		atexit(flush_at_exit);
}

void exit_remember(struct transport *transport)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, install_handlers);
	lock_acquire(&list_lock);
	list_append(&transports, &transport->open_node);
	lock_release(&list_lock);
}

void exit_forget(struct transport *transport)
{
	lock_acquire(&list_lock);
	list_remove(&transport->open_node);
	lock_release(&list_lock);
}
