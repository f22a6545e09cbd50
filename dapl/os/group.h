/*
 * A device's locks, outermost first. See "Locks" in doc/architecture.md.
 *
 * The control lock covers creating, freeing and connecting. A group's lock covers objects that the
 * data path joins. The leaf lock covers a few short lists; nothing is allocated or freed under it.
 *
 * Only the holder of the control lock may wait for a second group, so groups need no order. It
 * "enters" groups as it needs them, and has them until it leaves them all.
 */
#ifndef REDAPL_OS_GROUP_H
#define REDAPL_OS_GROUP_H

#include "dapl/os/list.h"
#include "dapl/os/lock.h"

struct control {
	struct lock lock;
	struct group *entered;
	bool suspended;
	struct group *spare, *all;

	_Alignas(CACHE_LINE) struct lock leaf;
	struct group *active; /* under the leaf lock */
};

/* Groups are recycled and never freed, so a stale pointer still leads to a lock. */
struct group {
	_Alignas(CACHE_LINE) struct lock lock;
	struct transport_poller *poller; /* the transport's, if it wants one */
	struct list waiters;
	bool active; /* the data path has had it since the last groups_quiesce() */
	bool entered;

	struct control *control;
	struct list members;
	unsigned size;
	struct group *next_entered, *next_active, *next_spare, *next;
};

void control_init(struct control *control);
/* Fails in a forked child, on its parent's devices. */
bool control_lock(struct control *control, enum lock_priority priority);
/* For the exit handler, whose thread may hold any lock already. */
bool control_try_lock(struct control *control);
/* Leaves the groups too. */
void control_unlock(struct control *control);
bool control_is_held(const struct control *control);
/* counter_await(), without the lock. */
void control_await(struct control *control, atomic_uint *counter, unsigned seen,
		   const struct timespec *timeout);
void control_disable_after_fork(struct control *control);

/* These are for the holder of the control lock. */

struct group *group_new(struct control *control);
void group_recycle(struct group *group);
/* Harmless on one that is entered already. */
void group_enter(struct group *group);
bool group_try_enter(struct group *group);
void groups_leave(struct control *control);
/* Lets the data path run during a long call. Entering any group resumes too. */
void groups_suspend(struct control *control);
void groups_resume(struct control *control);
/* Outlasts every post and poll that is under way, and so any look at what has been unlinked. */
void groups_quiesce(struct control *control);
/* Enters, one at a time, those that the data path has used since. Leaves every group. */
void groups_visit_active(struct control *control, void (*visit)(struct group *group));

/* These are for the data path, which releases group->lock itself. */

/* Follows a lock_claim() that failed. */
bool group_wait(struct group *group, enum lock_priority priority);
bool group_try_lock(struct group *group);

#endif
