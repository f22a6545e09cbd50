/* Running the exit hooks. It gives up rather than hang. */
#include "dapl/os/exit.h"

#include <pthread.h>
#include <sched.h>

#include "dat/common/call.h"

/* Taken after a control lock, except at exit, where neither is waited for without limit. */
static struct lock list_lock = LOCK_INITIALIZER;
static struct list hooks = { &hooks, &hooks };

bool exit_may_try_again(uint64_t deadline)
{
	sched_yield();
	return time_now() < deadline;
}

static void run_hook(struct exit_hook *hook)
{
	uint64_t deadline = time_now() + EXIT_PATIENCE;

	while (!control_try_lock(hook->control))
		if (!exit_may_try_again(deadline))
			return;
	hook->run(hook);
	control_unlock(hook->control);
}

/* After the program's own exit handlers, which may still use the device. */
__attribute__((destructor)) static void run_hooks(void)
{
	uint64_t deadline = time_now() + EXIT_PATIENCE;

	while (!lock_try(&list_lock))
		if (!exit_may_try_again(deadline))
			return;
	call_begin();
	list_each(node, &hooks)
		run_hook(container_of(node, struct exit_hook, node));
	call_end();
	lock_release(&list_lock);
}

static void forget_all_in_child(void)
{
	list_lock = (struct lock)LOCK_INITIALIZER;
	list_init(&hooks);
}

static void install_fork_handler(void)
{
	pthread_atfork(NULL, NULL, forget_all_in_child);
}

void exit_hook_add(struct exit_hook *hook)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, install_fork_handler);
	lock_acquire(&list_lock);
	list_append(&hooks, &hook->node);
	lock_release(&list_lock);
}

void exit_hook_remove(struct exit_hook *hook)
{
	lock_acquire(&list_lock);
	list_remove(&hook->node);
	lock_release(&list_lock);
}
