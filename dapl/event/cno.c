/* CNOs, with their waiters and descriptors. */
#include "dapl/event/cno.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "dapl/event/queue.h"
#include "dapl/event/waiter.h"
#include "dapl/object/ia.h"

/* DAT_CNO_FIELD_ALL is 4, which is not the sum of the others. */
enum {
	ALL_CNO_FIELDS = 0x7
};

void cno_attach(struct cno *cno, struct evd *evd)
{
	cno->object.users++;
	evd->cno = cno;
	evd_request_notify(evd, true);
	evd_update_watchers(evd);
}

static void abort_waiters(struct cno *cno)
{
	list_each(node, &cno->waiters)
		waiter_abort(container_of(node, struct waiter, siblings), DAT_SUCCESS);
}

void cno_detach(struct evd *evd)
{
	struct cno *cno = evd->cno;

	if (!cno)
		return;
	cno_retract(evd);
	evd->cno = NULL;
	evd_update_watchers(evd);
	evd_request_notify(evd, false);
	agent_forget_evd(cno, evd);
	if (!--cno->object.users)
		abort_waiters(cno);
}

/* As on OFA, the agent hears of the end only if a waiter does. */
void cno_lose_evd(struct evd *evd)
{
	struct cno *cno = evd->cno;
	bool ends_a_wait = cno && cno->object.users == 1 && !list_empty(&cno->waiters);

	cno_detach(evd);
	if (ends_a_wait)
		agent_trigger(cno, NULL);
}

static struct cno *cno_new(struct ia *ia)
{
	struct cno *cno = object_new(ia->object.device, ia, DAT_HANDLE_TYPE_CNO, sizeof(*cno));

	if (!cno)
		return NULL;
	list_init(&cno->ready);
	list_init(&cno->waiters);
	cno->fd = -1;
	return cno;
}

DAT_RETURN cno_create(DAT_IA_HANDLE handle, DAT_OS_WAIT_PROXY_AGENT agent, DAT_CNO_HANDLE *result)
{
	struct ia *ia LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_IA);
	struct cno *cno;
	DAT_RETURN ret;

	if (!ia)
		return bad_handle(IA);
	if (!result)
		return bad_argument(3);
	cno = cno_new(ia);
	if (!cno)
		return out_of(MEMORY);
	ret = agent_set(cno, agent);
	if (ret)
		cno_destroy(&cno->object);
	else
		*result = cno;
	return ret;
}

DAT_RETURN cno_fd_create(DAT_IA_HANDLE handle, DAT_FD *fd, DAT_CNO_HANDLE *result)
{
	struct ia *ia LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_IA);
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
	struct cno *cno LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_CNO);

	return cno ? agent_set(cno, agent) : bad_handle(CNO);
}

DAT_RETURN cno_query(DAT_CNO_HANDLE handle, DAT_CNO_PARAM_MASK mask, DAT_CNO_PARAM *param)
{
	struct cno *cno LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_CNO);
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
	struct evd *first = cno_first_ready(cno);

	if (!first)
		return DAT_QUEUE_EMPTY;
	list_remove(&first->ready);
	list_append(&cno->ready, &first->ready);
	*evd = first;
	return DAT_SUCCESS;
}

static void stop_waiting(struct waiter *waiter)
{
	list_remove(&waiter->siblings);
}

static DAT_RETURN sleep_for_turn(struct cno *cno, DAT_TIMEOUT timeout, DAT_EVD_HANDLE *evd)
{
	struct waiter waiter WAITER = { .object = &cno->object, .leave = stop_waiting };
	DAT_RETURN ret = waiter_start(&waiter, timeout);

	if (ret)
		return ret;
	list_append(&cno->waiters, &waiter.siblings);
	do {
		ret = waiter_sleep(&waiter);
		if (waiter.left)
			return ret;
	} while (!ret && list_empty(&cno->ready));
	return ret && ret != DAT_TIMEOUT_EXPIRED ? ret : take_turn(cno, evd);
}

DAT_RETURN cno_wait(DAT_CNO_HANDLE handle, DAT_TIMEOUT timeout, DAT_EVD_HANDLE *evd)
{
	struct cno *cno GROUP_LOCKED = handle_lock_group(handle, DAT_HANDLE_TYPE_CNO);

	if (!cno)
		return bad_handle(CNO);
	if (!evd)
		return bad_argument(3);
	*evd = DAT_HANDLE_NULL;
	((struct cno_record *)record_of(cno))->waits++;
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

	if (!list_empty(&cno->waiters))
		agent_trigger(cno, NULL);
	abort_waiters(cno);
	if (cno->fd >= 0)
		close(cno->fd);
	object_free(object);
}

DAT_RETURN cno_free(DAT_CNO_HANDLE handle)
{
	struct cno *cno LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_CNO);

	if (!cno)
		return bad_handle(CNO);
	if (cno->object.users || !list_empty(&cno->waiters))
		return bad_state(CNO_IN_USE);
	cno_destroy(&cno->object);
	return DAT_SUCCESS;
}
