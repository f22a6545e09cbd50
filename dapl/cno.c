/* CNOs, with their waiters, descriptors and agents. */
#include "dapl/cno.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "dapl/ia.h"
#include "dapl/sleep.h"

/* DAT_CNO_FIELD_ALL is 4, which is not the sum of the others. */
enum {
	ALL_CNO_FIELDS = 0x7
};

/* Not read() or write(): posts and dequeues get here, and must not be cancelled halfway. */
static void set_readable(const struct cno *cno, bool readable)
{
	uint64_t count = 1;

	if (cno->fd >= 0)
		syscall(readable ? SYS_write : SYS_read, cno->fd, &count, sizeof(count));
}

void cno_announce(struct evd *evd)
{
	struct cno *cno = evd->cno;

	if (list_empty(&evd->ready))
		list_append(&cno->ready, &evd->ready);
	set_readable(cno, true);
	list_each(node, &cno->sleepers)
		sleeper_wake(container_of(node, struct sleeper, siblings));
	if (cno->agent.proxy_agent_func && list_empty(&evd->agent_call)) {
		list_append(&cno->agent_calls, &evd->agent_call);
		loop_arm(cno->object.device->loop, &cno->agent_timer, time_now());
	}
}

void cno_retract(struct evd *evd)
{
	if (list_empty(&evd->ready))
		return;
	list_remove(&evd->ready);
	list_remove(&evd->agent_call);
	if (list_empty(&evd->cno->ready))
		set_readable(evd->cno, false);
}

void cno_attach(struct cno *cno, struct evd *evd)
{
	cno->object.users++;
	evd->cno = cno;
	evd_rewatch(evd);
	evd_attend(evd, true);
}

static void dismiss_sleepers(struct cno *cno)
{
	list_each(node, &cno->sleepers)
		sleeper_dismiss(container_of(node, struct sleeper, siblings), DAT_SUCCESS);
}

void cno_detach(struct evd *evd)
{
	struct cno *cno = evd->cno;

	if (!cno)
		return;
	cno_retract(evd);
	evd->cno = NULL;
	evd_rewatch(evd);
	evd_attend(evd, false);
	if (--cno->object.users)
		return;
	dismiss_sleepers(cno);
	cno->deserted = cno->agent.proxy_agent_func;
	if (cno->deserted)
		loop_arm(cno->object.device->loop, &cno->agent_timer, time_now());
}

/* On the progress thread. The agent may call DAT, and may even free the CNO. */
static void call_agent(struct timer *timer)
{
	struct cno *cno = container_of(timer, struct cno, agent_timer);
	struct device *device = cno->object.device;
	DAT_OS_WAIT_PROXY_AGENT agent = cno->agent;
	struct evd *evd = NULL;

	if (cno->deserted) {
		cno->deserted = false;
	} else if (list_empty(&cno->agent_calls)) {
		return;
	} else {
		evd = container_of(cno->agent_calls.next, struct evd, agent_call);
		list_remove(&evd->agent_call);
	}
	if (!list_empty(&cno->agent_calls))
		loop_arm(device->loop, timer, time_now());
	if (!agent.proxy_agent_func)
		return;

	device->agent_running = cno;
	lock_release(&device->lock);
	agent.proxy_agent_func(agent.instance_data, evd);
	lock_acquire(&device->lock);
	device->agent_running = NULL;
	lock_announce(&device->agent_returned);
}

/* So that the consumer can free the agent's data. It releases the lock, so it comes last. */
static void outwait_agent(const struct cno *cno)
{
	struct device *device = cno->object.device;
	struct cancellation cancellation = device->holder_cancellation;
	unsigned calls = atomic_load(&device->agent_returned);

	if (device->agent_running != cno || loop_is_current_thread(device->loop))
		return;
	while (atomic_load(&device->agent_returned) == calls)
		lock_await(&device->lock, &device->agent_returned);
	device->holder_cancellation = cancellation;
}

static DAT_OS_WAIT_PROXY_AGENT remove_an_agent(DAT_IA_HANDLE ia_handle)
{
	struct ia *ia HELD = hold(ia_handle, DAT_HANDLE_TYPE_IA);

	if (!ia)
		return DAT_OS_WAIT_PROXY_AGENT_NULL;
	list_each(node, &ia->objects[DAT_HANDLE_TYPE_CNO]) {
		struct cno *cno = object_of(node, struct cno);
		DAT_OS_WAIT_PROXY_AGENT agent = cno->agent;

		if (agent.proxy_agent_func) {
			cno->agent = DAT_OS_WAIT_PROXY_AGENT_NULL;
			outwait_agent(cno);
			return agent;
		}
	}
	return DAT_OS_WAIT_PROXY_AGENT_NULL;
}

void cno_dismiss_agents(DAT_IA_HANDLE ia_handle)
{
	DAT_OS_WAIT_PROXY_AGENT agent;

	while ((agent = remove_an_agent(ia_handle)).proxy_agent_func)
		agent.proxy_agent_func(agent.instance_data, DAT_HANDLE_NULL);
}

static struct cno *cno_new(struct ia *ia)
{
	struct cno *cno = object_new(ia->object.device, ia, DAT_HANDLE_TYPE_CNO, sizeof(*cno));

	if (!cno)
		return NULL;
	list_init(&cno->ready);
	list_init(&cno->sleepers);
	list_init(&cno->agent_calls);
	cno->agent_timer.expired = call_agent;
	cno->fd = -1;
	return cno;
}

DAT_RETURN cno_create(DAT_IA_HANDLE handle, DAT_OS_WAIT_PROXY_AGENT agent, DAT_CNO_HANDLE *result)
{
	struct ia *ia HELD = hold(handle, DAT_HANDLE_TYPE_IA);
	struct cno *cno;

	if (!ia)
		return bad_handle(IA);
	if (!result)
		return bad_argument(3);
	cno = cno_new(ia);
	if (!cno)
		return out_of(MEMORY);
	cno->agent = agent;
	*result = cno;
	return DAT_SUCCESS;
}

DAT_RETURN cno_fd_create(DAT_IA_HANDLE handle, DAT_FD *fd, DAT_CNO_HANDLE *result)
{
	struct ia *ia HELD = hold(handle, DAT_HANDLE_TYPE_IA);
	struct cno *cno;

	if (!ia)
		return bad_handle(IA);
	if (!fd || !result)
		return fd ? bad_argument(3) : bad_argument(2);
	cno = cno_new(ia);
	if (!cno)
		return out_of(MEMORY);
	cno->fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
	if (cno->fd < 0) {
		DAT_RETURN ret = system_failure(errno, DAT_RESOURCE_MEMORY, "create an eventfd");

		cno_destroy(&cno->object);
		return ret;
	}
	*fd = cno->fd;
	*result = cno;
	return DAT_SUCCESS;
}

DAT_RETURN cno_modify_agent(DAT_CNO_HANDLE handle, DAT_OS_WAIT_PROXY_AGENT agent)
{
	struct cno *cno HELD = hold(handle, DAT_HANDLE_TYPE_CNO);

	if (!cno)
		return bad_handle(CNO);
	cno->agent = agent;
	outwait_agent(cno);
	return DAT_SUCCESS;
}

DAT_RETURN cno_query(DAT_CNO_HANDLE handle, DAT_CNO_PARAM_MASK mask, DAT_CNO_PARAM *param)
{
	struct cno *cno HELD = hold(handle, DAT_HANDLE_TYPE_CNO);
	DAT_RETURN ret = check_query(mask, ALL_CNO_FIELDS, param);

	if (!cno)
		return bad_handle(CNO);
	if (ret || !param)
		return ret;
	*param = (DAT_CNO_PARAM){ .ia_handle = cno->object.ia, .proxy_type = DAT_PROXY_TYPE_NONE };
	if (cno->fd >= 0) {
		param->proxy_type = DAT_PROXY_TYPE_FD;
		param->proxy.fd = cno->fd;
	} else if (cno->agent.proxy_agent_func) {
		param->proxy_type = DAT_PROXY_TYPE_AGENT;
		param->proxy.agent = cno->agent;
	}
	return DAT_SUCCESS;
}

/* The EVD goes to the back, so that a busy one cannot hide the others. */
static DAT_RETURN take_turn(struct cno *cno, DAT_EVD_HANDLE *evd)
{
	struct list *turn = cno->ready.next;

	if (list_empty(&cno->ready))
		return DAT_QUEUE_EMPTY;
	list_remove(turn);
	list_append(&cno->ready, turn);
	*evd = container_of(turn, struct evd, ready);
	return DAT_SUCCESS;
}

static void stop_waiting(struct sleeper *sleeper)
{
	list_remove(&sleeper->siblings);
}

static DAT_RETURN sleep_for_turn(struct cno *cno, DAT_TIMEOUT timeout, DAT_EVD_HANDLE *evd)
{
	struct sleeper sleeper SLEEPER = { .device = cno->object.device, .leave = stop_waiting };
	DAT_RETURN ret = sleeper_start(&sleeper, cno, timeout);

	if (ret)
		return ret;
	list_append(&cno->sleepers, &sleeper.siblings);
	do {
		ret = sleeper_sleep(&sleeper);
		if (!sleeper.target)
			return ret;
	} while (!ret && list_empty(&cno->ready));
	return ret && ret != DAT_TIMEOUT_EXPIRED ? ret : take_turn(cno, evd);
}

DAT_RETURN cno_wait(DAT_CNO_HANDLE handle, DAT_TIMEOUT timeout, DAT_EVD_HANDLE *evd)
{
	struct cno *cno HELD = hold(handle, DAT_HANDLE_TYPE_CNO);

	if (!cno)
		return bad_handle(CNO);
	if (!evd)
		return bad_argument(3);
	*evd = DAT_HANDLE_NULL;
	if (list_empty(&cno->ready) && timeout)
		return sleep_for_turn(cno, timeout, evd);
	return take_turn(cno, evd);
}

DAT_RETURN cno_trigger(DAT_CNO_HANDLE handle, DAT_EVD_HANDLE *evd)
{
	DAT_RETURN ret = cno_wait(handle, 0, evd);

	return ret == bad_argument(3) ? bad_argument(2) : ret;
}

void cno_destroy(struct object *object)
{
	struct cno *cno = (struct cno *)object;

	dismiss_sleepers(cno);
	loop_disarm(object->device->loop, &cno->agent_timer);
	if (cno->fd >= 0)
		close(cno->fd);
	object_free(object);
}

DAT_RETURN cno_free(DAT_CNO_HANDLE handle)
{
	struct cno *cno HELD = hold(handle, DAT_HANDLE_TYPE_CNO);

	if (!cno)
		return bad_handle(CNO);
	if (cno->object.users || !list_empty(&cno->sleepers))
		return bad_state(CNO_IN_USE);
	cno_destroy(&cno->object);
	outwait_agent(cno);
	return DAT_SUCCESS;
}
