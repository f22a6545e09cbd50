/* A thread's recent groups. */
#include "providers/tcp/progress/recent.h"

#include "providers/tcp/progress/coalesce.h"
#include "providers/tcp/progress/lease.h"
#include "providers/tcp/progress/poller.h"
#include "providers/tcp/progress/scan.h"

enum {
	RECENT_MAX = WAIT_FDS_MAX,
	IDLE_LOOKS_MAX = 256,
};

struct recent {
	struct group *group; /* or NULL */
	unsigned idle_looks;
};

static THREAD_LOCAL struct {
	struct recent groups[RECENT_MAX]; /* the latest first */
	unsigned empty_polls;		  /* of that one, in a row */
} own;

/* Forgets a group that another thread has used since. */
static struct transport_poller *try_lock(struct recent *recent)
{
	struct group *group = recent->group;

	if (group && group_try_lock(group)) {
		if (group->poller && group->poller->last_thread == &own)
			return group->poller;
		lock_release(&group->lock);
	}
	recent->group = NULL;
	return NULL;
}

static void unlock(const struct transport_poller *poller)
{
	lock_release(&poller->group->lock);
}

static OUT_OF_LINE void move_to_front(struct group *group)
{
	struct recent displaced = { group, 0 };
	struct transport_poller *dropped;

	own.empty_polls = 0;
	for (int i = 0; i < RECENT_MAX; i++) {
		struct recent next = own.groups[i];

		own.groups[i] = displaced;
		if (next.group == group)
			return;
		displaced = next;
	}
	/* The control lock's holder would take it for a group to enter. The timer flushes then. */
	dropped = control_is_held(group->control) ? NULL : try_lock(&displaced);
	if (dropped) {
		coalesce_flush_all(dropped);
		unlock(dropped);
	}
}

void recent_note(struct transport_poller *poller)
{
	poller->last_thread = &own;
	if (unlikely(own.groups[0].group != poller->group))
		move_to_front(poller->group);
}

static OUT_OF_LINE void help(struct recent *recent, bool reads)
{
	struct transport_poller *poller = try_lock(recent);

	if (!poller)
		return;
	coalesce_flush_due(poller);
	if (reads)
		recent->idle_looks =
			lease_poll(poller, poller->notify_count) ? 0 : recent->idle_looks + 1;
	if (recent->idle_looks == IDLE_LOOKS_MAX) {
		lease_return(poller);
		recent->group = NULL;
	}
	unlock(poller);
}

/* A thread that goes round its groups reads them all anyway. One that stays put reads each in turn.
 */
void recent_help(void)
{
	unsigned turn = own.empty_polls++ % RECENT_MAX;

	for (unsigned i = 1; i < RECENT_MAX; i++)
		if (unlikely(own.groups[i].group))
			help(&own.groups[i], i == turn);
}

/* Leases that are not out are the progress thread's business, and the others soon will be. */
void recent_wait_begin(const struct group *own_group, struct transport_wait *wait)
{
	for (int i = 0; i < RECENT_MAX; i++) {
		struct transport_poller *poller =
			own.groups[i].group == own_group ? NULL : try_lock(&own.groups[i]);

		if (!poller)
			continue;
		scan_rest_all(poller);
		coalesce_flush_all(poller);
		if (poller->lease.out && !poller->lease.sleeper && wait->count < WAIT_FDS_MAX)
			wait->fds[wait->count++] = poll_set_pollfd(poller);
		unlock(poller);
	}
}

void recent_wait_end(const struct group *own_group, const struct transport_wait *wait)
{
	bool holds_own = own_group->poller && own_group->poller->lease.sleeper == wait;
	bool any = false;

	for (unsigned i = holds_own; i < wait->count; i++)
		any |= wait->fds[i].revents != 0;
	for (int i = 0; any && i < RECENT_MAX; i++)
		if (own.groups[i].group != own_group)
			help(&own.groups[i], true);
}
