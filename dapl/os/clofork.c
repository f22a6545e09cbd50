/* The set of descriptors to close in a forked child. */
#include "dapl/os/clofork.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/select.h>
#include <unistd.h>

/* No other lock of ours is taken inside it. */
static pthread_mutex_t set_lock = PTHREAD_MUTEX_INITIALIZER;
static bool first_set[FD_SETSIZE];
static bool *in_set = first_set; /* by descriptor */
static size_t set_size = FD_SETSIZE;

static void lock_set(void)
{
	pthread_mutex_lock(&set_lock);
}

static void unlock_set(void)
{
	pthread_mutex_unlock(&set_lock);
}

static void close_in_child(void)
{
	for (size_t fd = 0; fd < set_size; fd++) {
		if (in_set[fd])
			close((int)fd);
		in_set[fd] = false;
	}
	unlock_set();
}

static void install_fork_handlers(void)
{
	pthread_atfork(lock_set, unlock_set, close_in_child);
}

void clofork_begin(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, install_fork_handlers);
	lock_set();
}

static bool add_to_set(size_t fd)
{
	if (fd >= set_size) {
		size_t size = 2 * fd;
		bool *larger = calloc(size, sizeof(*larger));

		if (!larger)
			return false;
		memcpy(larger, in_set, set_size * sizeof(*larger));
		if (in_set != first_set)
			free(in_set);
		in_set = larger;
		set_size = size;
	}
	in_set[fd] = true;
	return true;
}

bool clofork_end(int fd)
{
	bool added = fd >= 0 && add_to_set((size_t)fd);

	unlock_set();
	return added;
}

void clofork_forget(int fd)
{
	lock_set();
	if ((size_t)fd < set_size)
		in_set[fd] = false;
	unlock_set();
}
