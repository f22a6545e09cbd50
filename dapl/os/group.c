/* The control lock, and the groups under it. */
#include "dapl/os/group.h"

#include <stdlib.h>

static THREAD_LOCAL const struct control *held_control;

void control_init(struct control *control)
{
	*control = (struct control){ .lock = LOCK_INITIALIZER, .leaf = LOCK_INITIALIZER };
}

bool control_lock(struct control *control, enum lock_priority priority)
{
	if (!lock_claim(&control->lock) && !lock_wait(&control->lock, priority))
		return false;
	held_control = control;
	return true;
}

bool control_try_lock(struct control *control)
{
	if (!lock_try(&control->leaf))
		return false;
	lock_release(&control->leaf);
	if (!lock_try(&control->lock))
		return false;
	held_control = control;
	return true;
}

void control_unlock(struct control *control)
{
	groups_leave(control);
	held_control = NULL;
	lock_release(&control->lock);
}

bool control_is_held(const struct control *control)
{
	return held_control == control;
}

void control_await(struct control *control, atomic_uint *counter, unsigned seen,
		   const struct timespec *timeout)
{
	control_unlock(control);
	counter_await(counter, seen, timeout);
	control_lock(control, LOCK_NORMAL);
}

void control_disable_after_fork(struct control *control)
{
	lock_disable(&control->lock);
	for (struct group *group = control->all; group; group = group->next)
		lock_disable(&group->lock);
}

struct group *group_new(struct control *control)
{
	struct group *group = control->spare;

	if (group) {
		control->spare = group->next_spare;
		return group;
	}
	group = alloc_cache_lines(sizeof(*group));
	if (!group)
		return NULL;
	*group = (struct group){ .lock = LOCK_INITIALIZER,
				 .control = control,
				 .next = control->all };
	list_init(&group->waiters);
	list_init(&group->members);
	lock_acquire(&group->lock);
	lock_divert(&group->lock, true);
	lock_release(&group->lock);
	store_release(&control->all, group);
	return group;
}

void group_recycle(struct group *group)
{
	group->next_spare = group->control->spare;
	group->control->spare = group;
}

static void lock_urgently(struct group *group)
{
	if (!lock_claim(&group->lock))
		lock_wait(&group->lock, LOCK_URGENT);
}

static void note_entered(struct group *group)
{
	group->entered = true;
	group->next_entered = group->control->entered;
	group->control->entered = group;
}

OUT_OF_LINE void group_enter(struct group *group)
{
	groups_resume(group->control);
	if (group->entered)
		return;
	lock_urgently(group);
	note_entered(group);
}

bool group_try_enter(struct group *group)
{
	if (!group->entered && lock_try(&group->lock))
		note_entered(group);
	return group->entered;
}

void groups_suspend(struct control *control)
{
	for (struct group *group = control->entered; group && !control->suspended;
	     group = group->next_entered)
		lock_release(&group->lock);
	control->suspended = true;
}

void groups_resume(struct control *control)
{
	for (struct group *group = control->entered; group && control->suspended;
	     group = group->next_entered)
		lock_urgently(group);
	control->suspended = false;
}

void groups_leave(struct control *control)
{
	groups_suspend(control);
	for (; control->entered; control->entered = control->entered->next_entered)
		control->entered->entered = false;
	control->suspended = false;
}

/*
 * Only active groups need a visit. The others' locks are diverted, so that their next user passes
 * through activate(), and through the leaf lock, which shows it all that was done before.
 */
OUT_OF_LINE void groups_quiesce(struct control *control)
{
	struct group *next;

	groups_resume(control);
	lock_acquire(&control->leaf);
	next = control->active;
	control->active = NULL;
	lock_release(&control->leaf);
	for (struct group *group; (group = next);) {
		if (!group->entered)
			lock_urgently(group);
		next = group->next_active;
		group->active = false;
		lock_divert(&group->lock, true);
		if (!group->entered)
			lock_release(&group->lock);
	}
}

/* Others only add to the list's head. */
void groups_visit_active(struct control *control, void (*visit)(struct group *group))
{
	struct group *group;

	lock_acquire(&control->leaf);
	group = control->active;
	lock_release(&control->leaf);
	for (; group; group = group->next_active) {
		group_enter(group);
		visit(group);
		groups_leave(control);
	}
}

static bool activate(struct group *group)
{
	struct control *control = group->control;

	if (group->active)
		return true;
	group->active = true;
	lock_divert(&group->lock, false);
	lock_acquire(&control->leaf);
	group->next_active = control->active;
	control->active = group;
	lock_release(&control->leaf);
	return true;
}

bool group_wait(struct group *group, enum lock_priority priority)
{
	return lock_wait(&group->lock, priority) && activate(group);
}

OUT_OF_LINE bool group_try_lock(struct group *group)
{
	return lock_try(&group->lock) && activate(group);
}
