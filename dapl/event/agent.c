/* The agent thread, and the calls that wait for it. */
#include "dapl/event/agent.h"

#include "dapl/event/cno.h"
#include "dapl/object/ia.h"

/*
 * On OFA an agent has returned before the post, free or close that caused it does, and programs
 * then free its data. The wait for that has a limit, since the caller may hold what the agent
 * wants.
 */
#define AGENT_WAIT (250 * MILLISECOND)

static void dequeue_call(struct cno *cno)
{
	struct lock *leaf = &cno->object.device->control.leaf;

	lock_acquire(leaf);
	list_remove(&cno->call.siblings);
	lock_release(leaf);
	cno->call.queued = cno->call.triggered_again = false;
	object_unpin(&cno->object);
}

static void cancel_call(struct cno *cno)
{
	counter_advance(&cno->object.ia->agents.ended);
	dequeue_call(cno);
}

void agent_trigger(struct cno *cno, struct evd *evd)
{
	struct agent_thread *thread = &cno->object.ia->agents;

	if (!cno->agent.proxy_agent_func)
		return;
	if (cno->call.queued) {
		cno->call.triggered_again = true;
		return;
	}
	cno->call.agent = cno->agent;
	cno->call.evd = evd;
	cno->agent = DAT_OS_WAIT_PROXY_AGENT_NULL;
	cno->object.pins++;
	cno->call.queued = true;
	lock_acquire(&cno->object.device->control.leaf);
	list_append(&thread->calls, &cno->call.siblings);
	lock_release(&cno->object.device->control.leaf);
	counter_advance(&thread->queued);
}

void agent_forget_evd(struct cno *cno, const struct evd *evd)
{
	if (!cno->call.queued || cno->call.evd != evd)
		return;
	cno->call.evd = cno_first_ready(cno);
	if (cno->call.evd)
		return;
	if (!cno->agent.proxy_agent_func)
		cno->agent = cno->call.agent;
	cancel_call(cno);
}

static bool take_call(struct ia *ia, struct agent_call *call)
{
	struct lock *leaf = &ia->object.device->control.leaf;
	struct list *calls = &ia->agents.calls;
	struct cno *cno;

	lock_acquire(leaf);
	cno = list_empty(calls) ? NULL : container_of(calls->next, struct cno, call.siblings);
	lock_release(leaf);
	if (!cno)
		return false;
	object_enter(&cno->object);
	*call = (struct agent_call){ .agent = cno->call.agent,
				     .evd = cno->call.evd,
				     .triggered_again = cno->call.triggered_again };
	dequeue_call(cno);
	if (call->triggered_again && cno_first_ready(cno))
		agent_trigger(cno, cno_first_ready(cno));
	return true;
}

/* An agent may call DAT, and may even close the IA. */
static void *agent_thread_main(void *argument)
{
	struct ia *ia = argument;
	struct agent_thread *thread = &ia->agents;
	struct device *device = ia->object.device;
	struct agent_call call;

	pthread_setname_np(pthread_self(), "redapl-agent");
	device_lock(device);
	for (;;) {
		unsigned queued = thread->queued;

		if (take_call(ia, &call)) {
			device_unlock(device);
			call.agent.proxy_agent_func(call.agent.instance_data, call.evd);
			if (!device_lock(device))
				return NULL; /* the agent forked, and this is the child */
			counter_advance(&thread->ended);
		} else if (object_is(&ia->object, DAT_HANDLE_TYPE_IA)) {
			control_await(&device->control, &thread->queued, queued, NULL);
		} else {
			break;
		}
	}
	counter_advance(&thread->ended);
	object_unpin(&ia->object);
	device_unlock(device);
	return NULL;
}

static DAT_RETURN start_thread(struct ia *ia)
{
	struct agent_thread *thread = &ia->agents;
	DAT_RETURN ret = thread_start(&thread->id, agent_thread_main, ia);

	if (ret)
		return ret;
	pthread_detach(thread->id);
	list_init(&thread->calls);
	thread->started = true;
	ia->object.pins++;
	return DAT_SUCCESS;
}

DAT_RETURN agent_set(struct cno *cno, DAT_OS_WAIT_PROXY_AGENT agent)
{
	struct ia *ia = cno->object.ia;
	DAT_RETURN ret = DAT_SUCCESS;

	if (!agent.proxy_agent_func && cno->call.queued)
		cancel_call(cno);
	if (agent.proxy_agent_func && !ia->agents.started)
		ret = start_thread(ia);
	if (!ret)
		cno->agent = agent;
	return ret;
}

void agents_await(struct ia *ia, unsigned queued_before)
{
	struct agent_thread *thread = &ia->agents;
	unsigned queued = thread->queued, ended;
	uint64_t now, deadline;

	if (queued == queued_before || pthread_equal(thread->id, pthread_self()))
		return;
	ia->object.pins++;
	deadline = time_now() + AGENT_WAIT;
	while ((int)(queued - (ended = thread->ended)) > 0 && (now = time_now()) < deadline) {
		struct timespec left = time_to_timespec(deadline - now);

		control_await(&ia->object.device->control, &thread->ended, ended, &left);
	}
	object_unpin(&ia->object);
}

void agents_stop(struct ia *ia)
{
	unsigned queued_before = ia->agents.queued;

	if (!ia->agents.started)
		return;
	counter_advance(&ia->agents.queued);
	agents_await(ia, queued_before);
}
