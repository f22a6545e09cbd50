/* Steps on EVDs and CNOs, and the way from an event to its check. */
#include "test/stress/race/round.h"

#define NO_EVENT (MAY(DAT_QUEUE_EMPTY) | MAY(DAT_TIMEOUT_EXPIRED) | MAY(DAT_INVALID_STATE))

enum {
	WAIT_MAX_US = 1000
};

static void dispatch(struct host *host, const struct queue *queue, const DAT_EVENT *event)
{
	CHECK_EQ(event->evd_handle, queue->evd);
	switch ((unsigned)event->event_number) {
	case DAT_DTO_COMPLETION_EVENT:
	case DAT_RMR_BIND_COMPLETION_EVENT:
	case DAT_IB_DTO_EVENT:
		on_completion(event);
		break;
	case DAT_CONNECTION_REQUEST_EVENT:
		on_request(host, event->event_data.cr_arrival_event_data.cr_handle);
		break;
	case DAT_SOFTWARE_EVENT:
		CHECK_EQ(event->event_data.software_event_data.pointer, host);
		CHECK_AT_LEAST(--host->software_events, 0);
		break;
	default:
		on_connection_event(event);
	}
}

static bool begin_reading(struct queue *queue)
{
	return !queue->ordered || !atomic_exchange(&queue->being_read, true);
}

bool read_queue(struct host *host, struct queue *queue)
{
	DAT_EVENT event;
	bool found;

	if (!begin_reading(queue))
		return false;
	found = CALL(dat_evd_dequeue(queue->evd, &event), NO_EVENT);
	if (found)
		dispatch(host, queue, &event);
	queue->being_read = false;
	return found;
}

void read_async_events(struct host *host)
{
	DAT_EVENT event;

	while (CALL(dat_evd_dequeue(host->side.async_evd, &event), MAY(DAT_QUEUE_EMPTY))) {
		int reason = event.event_data.asynch_error_event_data.reason;

		if (event.event_number == DAT_ASYNC_ERROR_EVD_OVERFLOW)
			CHECK_EQ(reason, DAT_EVD_OVERFLOW_ERROR);
		else if (event.event_number == DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR)
			CHECK_EQ(reason, DAT_SRQ_LOW_WATERMARK_EVENT);
		else
			CHECK_EQ(event.event_number, DAT_ASYNC_ERROR_EP_BROKEN);
	}
}

void step_dequeue(struct host *host)
{
	struct queue *queue = &host->queues[below(QUEUES)];

	for (unsigned most = 1 + below(8); most && read_queue(host, queue);)
		most--;
	if (one_in(16))
		read_async_events(host);
}

void step_wait(struct host *host)
{
	struct queue *queue = &host->queues[below(host->has_sleeper ? SLEPT_QUEUE : QUEUES)];
	DAT_TIMEOUT timeout = below(WAIT_MAX_US);
	int64_t began = now_us();
	DAT_EVENT event;
	DAT_COUNT more;

	if (!begin_reading(queue))
		return;
	if (CALL(dat_evd_wait(queue->evd, timeout, 1 + below(2), &event, &more), NO_EVENT))
		dispatch(host, queue, &event);
	else if (last_status == DAT_TIMEOUT_EXPIRED)
		check_timed_out(began, timeout);
	queue->being_read = false;
}

/* While it sleeps nobody else can read its EVD, so a lost wake-up stops the round from settling. */
void sleep_until_dismissed(void *argument)
{
	struct host *host = argument;
	struct queue *queue = &host->queues[SLEPT_QUEUE];
	DAT_RETURN status;
	DAT_EVENT event;
	DAT_COUNT more;

	take_seat(SLEEPER_SEAT + (host - world.hosts));
	while (!(status = dat_evd_wait(queue->evd, DAT_TIMEOUT_INFINITE, 1, &event, &more)))
		dispatch(host, queue, &event);
	if (!world.closing)
		CHECK_SUBTYPE(status, DAT_INVALID_STATE, DAT_INVALID_STATE_EVD_UNWAITABLE);
}

static void read_triggered(struct host *host, DAT_EVD_HANDLE evd)
{
	int i = 0;

	while (i < QUEUES && host->queues[i].evd != evd)
		i++;
	if (i < QUEUES)
		read_queue(host, &host->queues[i]);
	else
		CHECK_EQ(evd, NULL);
}

void step_wait_on_cno(struct host *host)
{
	DAT_EVD_HANDLE evd;

	if (one_in(2)
		    ? CALL(dat_cno_trigger(host->cno, &evd), MAY(DAT_QUEUE_EMPTY))
		    : CALL(dat_cno_wait(host->cno, below(WAIT_MAX_US), &evd), MAY(DAT_QUEUE_EMPTY)))
		read_triggered(host, evd);
}

/* No call waits for an agent, so one may begin at any time, even after its round. */
static pthread_rwlock_t agents_lock = PTHREAD_RWLOCK_INITIALIZER;
static DAT_CNO_HANDLE cnos_with_agents[2];

void allow_agents(bool allowed)
{
	pthread_rwlock_wrlock(&agents_lock);
	for (int i = 0; i < 2; i++)
		cnos_with_agents[i] = allowed ? world.hosts[i].cno : NULL;
	pthread_rwlock_unlock(&agents_lock);
}

static void agent(void *cno, DAT_EVD_HANDLE evd)
{
	pthread_rwlock_rdlock(&agents_lock);
	for (int i = 0; i < 2; i++) {
		if (cnos_with_agents[i] != cno)
			continue;
		take_seat(AGENT_SEAT + i);
		if (!one_in(8))
			CALL(dat_cno_modify_agent(cno, (DAT_OS_WAIT_PROXY_AGENT){ cno, agent }), 0);
		read_triggered(&world.hosts[i], evd);
	}
	pthread_rwlock_unlock(&agents_lock);
}

void step_change_cno(struct host *host)
{
	DAT_EVD_HANDLE evd = one_in(4) ? host->queues[CONTROL_QUEUE].evd : any_joined_evd(host);
	DAT_OS_WAIT_PROXY_AGENT proxy = { host->cno, one_in(2) ? agent : NULL };

	if (one_in(3))
		CALL(dat_cno_modify_agent(host->cno, proxy), 0);
	else if (one_in(2))
		CALL(dat_evd_modify_cno(evd, one_in(3) ? NULL : host->cno), 0);
	else
		CALL((one_in(3) ? dat_evd_disable : dat_evd_enable)(evd), 0);
}

void step_resize(struct host *host)
{
	if (!host->srq || one_in(2))
		CALL(dat_evd_resize(host->queues[below(QUEUES)].evd, 2 + below(200)),
		     MAY(DAT_INVALID_STATE));
	else if (one_in(2))
		CALL(dat_srq_resize(host->srq, 4 + below(16)),
		     MAY(DAT_INVALID_STATE) | MAY(DAT_MODEL_NOT_SUPPORTED));
	else
		CALL(dat_srq_set_lw(host->srq, below(4)), 0);
}

void step_software_event(struct host *host)
{
	host->software_events++;
	if (!CALL(try_software_event(host->queues[MERGED_QUEUE].evd, (uintptr_t)host),
		  MAY(DAT_QUEUE_FULL)))
		host->software_events--;
}

/* An EVD that is freed under its users. */
void step_spare_evd(struct host *host)
{
	const uint64_t gone = MAY(DAT_INVALID_HANDLE) | MAY(DAT_ABORT);
	DAT_EVD_HANDLE evd = host->spare_evd;
	DAT_EVENT event;
	DAT_COUNT more;

	if (one_in(2))
		CALL(dat_evd_wait(evd, below(WAIT_MAX_US), 1, &event, &more), NO_EVENT | gone);
	else if (one_in(2))
		CALL(try_software_event(evd, 0), MAY(DAT_QUEUE_FULL) | gone);
	else if (++world.evds_made < OBJECTS_MAX &&
		 CALL(dat_evd_create(host->side.ia, 2, NULL,
				     DAT_EVD_SOFTWARE_FLAG | DAT_EVD_DTO_FLAG, &evd),
		      0))
		CALL(dat_evd_free(atomic_exchange(&host->spare_evd, evd)), 0);
}
