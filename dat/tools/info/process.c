/* Comparing two samples. A count may be torn, reset or invented, so none is taken to have risen. */
#include "dat/tools/info/process.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include <dat2/udat.h>

#include <dat2/dat_ib_extensions.h>

#define MILLISECOND 1000000

static struct counter sum(const struct counter *counters, int count, struct counter total)
{
	for (int i = 0; i < count; i++) {
		total.count += counters[i].count;
		total.bytes += counters[i].bytes;
	}
	return total;
}

static struct counter sent(const struct ep_record *record)
{
	return sum(record->posted, RECORD_OPCODES, (struct counter){ 0 });
}

static struct counter received(const struct ep_record *record)
{
	return sum(record->arrived, RECORD_ARRIVALS, record->sends_arrived);
}

static uint64_t per_second(const struct process *process, uint64_t before, uint64_t now)
{
	double seconds = (double)(process->now->time - process->before->time) / 1e9;

	return now > before ? (uint64_t)MIN((double)(now - before) / seconds, 1e18) : 0;
}

static struct counter rate(const struct process *process, struct counter before, struct counter now)
{
	return (struct counter){ per_second(process, before.count, now.count),
				 per_second(process, before.bytes, now.bytes) };
}

static int64_t ms_since(const struct process *process, uint64_t time)
{
	uint64_t now = process->now->time;

	return time && time <= now ? (int64_t)((now - time) / MILLISECOND) : UNKNOWN;
}

static struct endpoint compare_endpoint(const struct process *process, const struct ep_record *now)
{
	const struct ep_record *found = sample_find(process->before, RECORD_EP, now->head.handle);
	const struct ep_record *before = found ? found : &(struct ep_record){ 0 };
	/* Positions are as at a look, and one that was overdue shows what had moved earlier. */
	const struct ep_record *looked = record_is_still(before) ? before : now;
	struct endpoint endpoint = {
		.process = process,
		.record = now,
		.ia = sample_find(process->now, RECORD_IA, now->head.ia),
		.requests = MAX(record_pending_requests(now), 0),
		.receives = now->srq ? 0 : MAX(record_pending_receives(now), 0),
		.still_ms = record_is_still(now) ? ms_since(process, now->still_since) : UNKNOWN,
		.waited_ms = record_requests_wait(now) ? ms_since(process, now->requests_since)
						       : UNKNOWN,
		.requests_moved = now->requests_done != before->requests_done ||
				  now->position != looked->position,
		.sent = sent(now),
		.received = received(now),
		.sent_rate = rate(process, sent(before), sent(now)),
		.received_rate = rate(process, received(before), received(now)),
	};

	endpoint.moved = endpoint.requests_moved || now->peer_position != looked->peer_position ||
			 endpoint.received.count != received(before).count;
	if (endpoint.moved)
		endpoint.still_ms = 0;
	return endpoint;
}

bool endpoint_is_connected(const struct endpoint *endpoint)
{
	return endpoint->record->state == DAT_EP_STATE_CONNECTED ||
	       endpoint->record->state == DAT_EP_STATE_DISCONNECT_PENDING;
}

struct evd_use evd_use(const struct process *process, uint64_t handle)
{
	const struct evd_record *now = sample_find(process->now, RECORD_EVD, handle);
	const struct evd_record *before = sample_find(process->before, RECORD_EVD, handle);
	struct evd_use use = { 0 };

	if (!now || !before)
		return use;
	use.taken =
		now->counters[DCNT_EVD_DEQUEUE_FOUND] != before->counters[DCNT_EVD_DEQUEUE_FOUND] ||
		now->counters[DCNT_EVD_WAIT] != before->counters[DCNT_EVD_WAIT];
	use.polled = use.taken || now->counters[DCNT_EVD_DEQUEUE_NOT_FOUND] !=
					  before->counters[DCNT_EVD_DEQUEUE_NOT_FOUND];
	return use;
}

static bool is_running(const struct process *process)
{
	uint64_t ticks = per_second(process, process->before->cpu_ticks, process->now->cpu_ticks);

	return process->now->state == 'R' || ticks > (uint64_t)sysconf(_SC_CLK_TCK) / 10;
}

/* The liveliest thread decides: an MPI has one that always sleeps on its connection EVD. */
static enum activity find_activity(const struct process *process)
{
	const struct record_list *evds = &process->now->records[RECORD_EVD];
	const struct record_list *cnos = &process->now->records[RECORD_CNO];
	enum activity activity = is_running(process) ? ACTIVITY_BUSY : ACTIVITY_BLOCKED;

	if (process->now->state == 'T' || process->now->state == 't')
		return ACTIVITY_STOPPED;
	for (size_t i = 0; i < evds->count; i++) {
		const struct evd_record *evd = evds->at[i];
		bool transfers = evd->flags & DAT_EVD_DTO_FLAG;

		if (evd->head.sleepers)
			activity = MIN(activity, transfers ? ACTIVITY_ASLEEP : ACTIVITY_LISTENING);
		else if (evd_use(process, evd->head.handle).polled)
			activity = ACTIVITY_POLLING;
	}
	for (size_t i = 0; i < cnos->count; i++) {
		const struct cno_record *cno = cnos->at[i];
		const struct cno_record *before =
			sample_find(process->before, RECORD_CNO, cno->head.handle);

		if (cno->head.sleepers)
			activity = MIN(activity, ACTIVITY_ASLEEP);
		else if (before && before->waits != cno->waits)
			activity = ACTIVITY_POLLING;
	}
	return activity;
}

static void compare_process(struct process *process)
{
	const struct record_list *eps = &process->now->records[RECORD_EP];

	process->activity = find_activity(process);
	process->endpoints = new_array(eps->count, sizeof(*process->endpoints));
	for (size_t i = 0; i < eps->count; i++) {
		struct endpoint endpoint = compare_endpoint(process, eps->at[i]);

		if (endpoint.ia)
			process->endpoints[process->endpoint_count++] = endpoint;
	}
}

struct processes processes_compare(const struct samples *before, const struct samples *now)
{
	struct processes processes = { .at = new_array(now->count, sizeof(*processes.at)) };

	for (size_t i = 0; i < now->count; i++) {
		struct process *process = &processes.at[processes.count];

		process->now = &now->at[i];
		process->before = samples_find(before, process->now->pid);
		if (!process->before)
			continue;
		compare_process(process);
		processes.count++;
	}
	return processes;
}

void processes_free(struct processes *processes)
{
	for (size_t i = 0; i < processes->count; i++)
		free(processes->at[i].endpoints);
	free(processes->at);
}
