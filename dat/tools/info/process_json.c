/* Processes as one JSON object. */
#include <sys/param.h>

#include "dat/tools/info/findings.h"
#include "dat/tools/info/names.h"
#include "dat/tools/info/output.h"
#include "dat/tools/info/process_output.h"

static void output_count(const char *key, uint64_t count)
{
	output_number(key, (int64_t)MIN(count, INT64_MAX));
}

static void output_handle(const char *key, uint64_t handle)
{
	output_string(key, handle ? handle_name(handle).text : NULL);
}

static void output_ms(const char *key, int64_t ms)
{
	if (ms == UNKNOWN)
		output_string(key, NULL);
	else
		output_number(key, ms);
}

static void output_traffic(const char *key, struct counter total, struct counter rate)
{
	output_object(key);
	output_count("count", total.count);
	output_count("bytes", total.bytes);
	output_count("count_per_second", rate.count);
	output_count("bytes_per_second", rate.bytes);
	output_end();
}

static void output_peer(const struct endpoint *endpoint)
{
	if (!endpoint->record->peer.any.sa_family) {
		output_string("peer", NULL);
		return;
	}
	output_object("peer");
	output_string("address", host_name(&endpoint->record->peer).text);
	output_count("qualifier", endpoint->record->remote_qualifier);
	if (endpoint->peer) {
		output_number("pid", endpoint->peer->process->now->pid);
		output_handle("endpoint", endpoint->peer->record->head.handle);
	}
	output_end();
}

static void output_endpoint(const struct endpoint *endpoint)
{
	const struct ep_record *ep = endpoint->record;

	output_object(NULL);
	output_handle("handle", ep->head.handle);
	output_string("state", state_name(ep));
	output_string("path", ep->path[0] ? ep->path : NULL);
	output_flag("datagram", ep->flags & RECORD_DATAGRAM);
	output_count("qualifier", ep->local_qualifier);
	output_peer(endpoint);
	output_number("requests", endpoint->requests);
	output_number("receives", endpoint->receives);
	output_ms("still_ms", endpoint->still_ms);
	output_ms("waited_ms", endpoint->waited_ms);
	output_traffic("out", endpoint->sent, endpoint->sent_rate);
	output_traffic("in", endpoint->received, endpoint->received_rate);
	output_handle("request_evd", ep->request_evd);
	output_handle("receive_evd", ep->receive_evd);
	output_handle("connect_evd", ep->connect_evd);
	output_handle("srq", ep->srq);
	output_end();
}

static void output_listener(const struct process *process, const void *record)
{
	const struct sp_record *sp = record;

	(void)process;
	output_count("qualifier", sp->qualifier);
	output_number("unanswered", sp->unanswered);
	output_handle("evd", sp->evd);
}

static void output_srq(const struct process *process, const void *record)
{
	const struct srq_record *srq = record;

	(void)process;
	output_number("receives", srq->available);
	output_number("depth", srq->depth);
}

static void output_evd(const struct process *process, const void *record)
{
	const struct evd_record *evd = record;

	output_string("events", evd_streams_name(evd).text);
	output_number("unread", evd->count);
	output_number("length", evd->length);
	output_flag("polled", evd_use(process, evd->head.handle).polled);
	output_number("waiters", evd->head.sleepers);
}

static void output_cno(const struct process *process, const void *record)
{
	(void)process;
	output_number("waiters", ((const struct record *)record)->sleepers);
}

static void output_records(const char *key, const struct process *process,
			   const struct ia_record *ia, enum record_kind kind,
			   void (*output)(const struct process *process, const void *record))
{
	const struct record_list *list = &process->now->records[kind];

	output_list(key);
	for (size_t i = 0; i < list->count; i++) {
		const struct record *record = list->at[i];

		if (record->ia != ia->head.handle)
			continue;
		output_object(NULL);
		output_handle("handle", record->handle);
		output(process, record);
		output_end();
	}
	output_end();
}

static void output_adapter(const struct process *process, const struct ia_record *ia)
{
	output_object(NULL);
	output_handle("handle", ia->head.handle);
	output_string("name", ia->name);
	output_string("provider", ia->provider);
	output_string("device", ia->device);
	output_string("address", host_name(&ia->address).text);
	output_flag("port_down", ia->port_down);
	output_count("regions", ia->registered.count);
	output_count("registered_bytes", ia->registered.bytes);
	output_list("endpoints");
	for (size_t i = 0; i < process->endpoint_count; i++)
		if (process->endpoints[i].ia == ia)
			output_endpoint(&process->endpoints[i]);
	output_end();
	output_records("listeners", process, ia, RECORD_SP, output_listener);
	output_records("srqs", process, ia, RECORD_SRQ, output_srq);
	output_records("evds", process, ia, RECORD_EVD, output_evd);
	output_records("cnos", process, ia, RECORD_CNO, output_cno);
	output_end();
}

static void output_finding(const struct finding *finding, void *context)
{
	(void)context;
	output_object(NULL);
	output_string("kind", finding->kind);
	output_handle("handle", finding->handle);
	output_string("text", finding->text);
	output_end();
}

static void output_process(const struct process *process)
{
	const struct record_list *ias = &process->now->records[RECORD_IA];

	output_object(NULL);
	output_number("pid", process->now->pid);
	output_string("name", process->now->name);
	output_string("activity", activity_name(process->activity));
	output_list("adapters");
	for (size_t i = 0; i < ias->count; i++)
		output_adapter(process, ias->at[i]);
	output_end();
	output_list("findings");
	each_finding(process, output_finding, NULL);
	output_end();
	output_end();
}

void output_processes_as_json(const struct processes *processes)
{
	output_start(true);
	output_string("version", VERSION);
	output_list("processes");
	for (size_t i = 0; i < processes->count; i++)
		if (processes->at[i].wanted)
			output_process(&processes->at[i]);
	output_end();
	output_finish();
}
