/* Processes as tables, and then their findings. */
#include <inttypes.h>
#include <string.h>

#include "dat/common/text.h"
#include "dat/tools/info/findings.h"
#include "dat/tools/info/names.h"
#include "dat/tools/info/output.h"
#include "dat/tools/info/process_output.h"

enum {
	HANDLE_WIDTH = 15,
	PEER_WIDTH = 34,
	FINDINGS_OF_A_KIND = 4, /* a rank may have a thousand alike */
};

static void end_heading(bool with_rates)
{
	if (with_rates)
		printf(" %9s %11s %9s %11s", "OUT/s", "BYTES/s", "IN/s", "BYTES/s");
	putchar('\n');
}

static void end_row(const struct endpoint *endpoint, bool with_rates)
{
	if (with_rates)
		printf(" %9" PRIu64 " %11s %9" PRIu64 " %11s", endpoint->sent_rate.count,
		       bytes_name(endpoint->sent_rate.bytes).text, endpoint->received_rate.count,
		       bytes_name(endpoint->received_rate.bytes).text);
	putchar('\n');
}

static void print_path(const struct ep_record *ep)
{
	print_column(ep->path[0] ? ep->path : "-", 13);
}

static void print_pending(const struct endpoint *endpoint)
{
	printf(" %8" PRId64, endpoint->requests);
	if (endpoint->record->srq)
		printf(" %8s", "SRQ");
	else
		printf(" %8" PRId64, endpoint->receives);
}

static void print_endpoints(const struct process *process, const struct ia_record *ia,
			    bool with_rates)
{
	bool first = true;

	for (size_t i = 0; i < process->endpoint_count; i++) {
		const struct endpoint *endpoint = &process->endpoints[i];
		const struct ep_record *ep = endpoint->record;

		if (endpoint->ia != ia)
			continue;
		if (first) {
			printf("    %-*s %-13s %-13s %9s %-*s %8s %8s %7s", HANDLE_WIDTH,
			       "ENDPOINT", "STATE", "PATH", "QUALIFIER", PEER_WIDTH, "PEER",
			       "REQUESTS", "RECEIVES", "STILL");
			end_heading(with_rates);
		}
		first = false;
		printf("    %-*s %-13s ", HANDLE_WIDTH, handle_name(ep->head.handle).text,
		       state_name(ep));
		print_path(ep);
		printf("%9" PRIu64 " %-*s", ep->local_qualifier, PEER_WIDTH,
		       ep->flags & RECORD_DATAGRAM ? "(datagrams)" : peer_name(endpoint).text);
		print_pending(endpoint);
		printf(" %7s", duration_name(endpoint->still_ms).text);
		end_row(endpoint, with_rates);
	}
}

static void print_listener(const struct process *process, const void *record)
{
	const struct sp_record *sp = record;

	(void)process;
	printf("%9" PRIu64 " %10d\n", sp->qualifier, sp->unanswered);
}

static void print_srq(const struct process *process, const void *record)
{
	const struct srq_record *srq = record;

	(void)process;
	printf("%9d %10d\n", srq->available, srq->depth);
}

static void print_evd(const struct process *process, const void *record)
{
	const struct evd_record *evd = record;
	const char *use = evd_use(process, evd->head.handle).polled ? "polled" : "-";

	printf("%9d %10d  %-9s %s\n", evd->count, evd->length,
	       evd->head.sleepers ? "waited on" : use, evd_streams_name(evd).text);
}

static void print_cno(const struct process *process, const void *record)
{
	(void)process;
	printf("%9" PRIu32 "\n", ((const struct record *)record)->sleepers);
}

static const struct table {
	enum record_kind kind;
	const char *title, *columns;
	void (*print)(const struct process *process, const void *record);
} tables[] = {
	{ RECORD_SP, "LISTENER", "QUALIFIER UNANSWERED", print_listener },
	{ RECORD_SRQ, "SRQ", " RECEIVES      DEPTH", print_srq },
	{ RECORD_EVD, "EVD", "   UNREAD     LENGTH  USE       EVENTS", print_evd },
	{ RECORD_CNO, "CNO", "  WAITERS", print_cno },
};

static void print_table(const struct process *process, const struct ia_record *ia,
			const struct table *table)
{
	const struct record_list *list = &process->now->records[table->kind];
	bool first = true;

	for (size_t i = 0; i < list->count; i++) {
		const struct record *record = list->at[i];

		if (record->ia != ia->head.handle)
			continue;
		if (first)
			printf("    %-*s %s\n", HANDLE_WIDTH, table->title, table->columns);
		first = false;
		printf("    %-*s ", HANDLE_WIDTH, handle_name(record->handle).text);
		table->print(process, record);
	}
}

static void print_adapter(const struct process *process, const struct ia_record *ia,
			  bool with_rates)
{
	fputs("  adapter ", stdout);
	text_print(stdout, ia->name);
	printf(" at %s (", host_name(&ia->address).text);
	text_print(stdout, ia->provider);
	fputs(" on ", stdout);
	text_print(stdout, ia->device);
	printf("): %s registered in %" PRIu64 " region%s\n", bytes_name(ia->registered.bytes).text,
	       ia->registered.count, ia->registered.count == 1 ? "" : "s");
	print_endpoints(process, ia, with_rates);
	for (size_t i = 0; i < sizeof(tables) / sizeof(tables[0]); i++)
		print_table(process, ia, &tables[i]);
}

struct run {
	const char *kind;
	size_t length;
};

static void end_run(const struct run *run)
{
	if (run->length > FINDINGS_OF_A_KIND)
		printf("  (and %zu more like that)\n", run->length - FINDINGS_OF_A_KIND);
}

static void print_finding(const struct finding *finding, void *context)
{
	struct run *run = context;

	if (strcmp(run->kind, finding->kind) != 0) {
		end_run(run);
		*run = (struct run){ .kind = finding->kind };
	}
	if (++run->length > FINDINGS_OF_A_KIND)
		return;
	fputs("  ", stdout);
	print_line(stdout, finding->text);
}

static void print_findings(const struct process *process)
{
	struct run run = { .kind = "" };

	each_finding(process, print_finding, &run);
	end_run(&run);
}

static void print_title(const struct process *process)
{
	printf("pid %d (", process->now->pid);
	text_print(stdout, process->now->name);
	printf(") is %s\n", activity_words(process->activity));
}

void print_processes(const struct processes *processes, bool with_rates)
{
	const char *gap = "";

	for (size_t i = 0; i < processes->count; i++) {
		const struct process *process = &processes->at[i];
		const struct record_list *ias = &process->now->records[RECORD_IA];

		if (!process->wanted)
			continue;
		fputs(gap, stdout);
		gap = "\n";
		print_title(process);
		for (size_t j = 0; j < ias->count; j++)
			print_adapter(process, ias->at[j], with_rates);
		putchar('\n');
		print_findings(process);
	}
}

/* Each pair once, from its lower pid. */
static bool shows_connection(const struct endpoint *endpoint)
{
	const struct endpoint *peer = endpoint->peer;

	if (!peer)
		return endpoint_is_connected(endpoint);
	return endpoint->process != peer->process ? endpoint->process < peer->process
						  : endpoint < peer;
}

static void print_connection(const struct endpoint *endpoint, bool with_rates)
{
	printf("%8d ", endpoint->process->now->pid);
	print_path(endpoint->record);
	printf("%9" PRIu64, endpoint->record->local_qualifier);
	print_pending(endpoint);
	printf("  %-*s", PEER_WIDTH, peer_name(endpoint).text);
	if (endpoint->peer)
		print_pending(endpoint->peer);
	else
		printf(" %8s %8s", "?", "?");
	printf(" %7s", duration_name(endpoint->still_ms).text);
	end_row(endpoint, with_rates);
}

void print_host(const struct processes *processes, bool with_rates)
{
	printf("%8s %-13s %9s %8s %8s  %-*s %8s %8s %7s", "PID", "PATH", "QUALIFIER", "REQUESTS",
	       "RECEIVES", PEER_WIDTH, "PEER", "REQUESTS", "RECEIVES", "STILL");
	end_heading(with_rates);
	for (size_t i = 0; i < processes->count; i++)
		for (size_t j = 0; j < processes->at[i].endpoint_count; j++)
			if (shows_connection(&processes->at[i].endpoints[j]))
				print_connection(&processes->at[i].endpoints[j], with_rates);
	putchar('\n');
	for (size_t i = 0; i < processes->count; i++) {
		print_title(&processes->at[i]);
		print_findings(&processes->at[i]);
	}
}
