/* Each rule says only what the records prove. The likeliest causes of a hang come first. */
#include "dat/tools/info/findings.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include <dat2/udat.h>

#include "dat/tools/info/names.h"

#define STUCK_MS 1000

struct inquiry {
	const struct process *process;
	void (*report)(const struct finding *finding, void *context);
	void *context;
};

__attribute__((format(printf, 4, 5))) static void
say(const struct inquiry *inquiry, const char *kind, uint64_t handle, const char *format, ...)
{
	struct finding finding = { .kind = kind, .handle = handle };
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(finding.text, sizeof(finding.text), format, arguments);
	va_end(arguments);
	inquiry->report(&finding, inquiry->context);
}

#define SAY_OF(inquiry, kind, endpoint, format, ...)                                               \
	say(inquiry, kind, (endpoint)->record->head.handle, format ": endpoint %s to %s",          \
	    __VA_ARGS__, handle_name((endpoint)->record->head.handle).text,                        \
	    peer_name(endpoint).text)

static uint64_t sends_posted(const struct ep_record *ep)
{
	uint64_t count = 0;

	for (int opcode = 0; opcode < RECORD_SEND_OPCODES; opcode++)
		count += ep->posted[opcode].count;
	return count;
}

/* "3 sends", if it has posted nothing else. */
static struct name requests_name(const struct endpoint *endpoint)
{
	struct name name;

	snprintf(name.text, sizeof(name.text), "%" PRId64 " %s%s", endpoint->requests,
		 sends_posted(endpoint->record) == endpoint->sent.count ? "send" : "request",
		 endpoint->requests == 1 ? "" : "s");
	return name;
}

static bool has_pending_requests(const struct endpoint *endpoint)
{
	return endpoint->requests > endpoint->record->unsignalled && !endpoint->requests_moved;
}

/* An RDMA device may have finished them, if nobody has asked it since they were seen. */
static bool requests_are_stuck(const struct endpoint *endpoint)
{
	const struct ep_record *ep = endpoint->record;
	const struct evd_record *evd =
		sample_find(endpoint->process->now, RECORD_EVD, ep->request_evd);

	if (!has_pending_requests(endpoint) || endpoint->waited_ms < STUCK_MS)
		return false;
	return !(ep->flags & RECORD_RDMA) || ep->looked_at > ep->requests_since ||
	       evd_use(endpoint->process, ep->request_evd).polled ||
	       (evd && evd->head.sleepers && endpoint->process->activity != ACTIVITY_STOPPED);
}

static bool has_no_receive(const struct endpoint *endpoint)
{
	const struct srq_record *srq =
		sample_find(endpoint->process->now, RECORD_SRQ, endpoint->record->srq);

	return srq ? srq->available <= 0 : !endpoint->receives;
}

/* An RDMA device tells neither end, so only a peer on this host shows it. */
static bool waits_for_receive(const struct endpoint *endpoint)
{
	const struct ep_record *ep = endpoint->record;

	if (!requests_are_stuck(endpoint))
		return false;
	if (!(ep->flags & RECORD_RDMA))
		return ep->flags & RECORD_PEER_LACKS_RECEIVE;
	return endpoint->peer && sends_posted(ep) && has_no_receive(endpoint->peer);
}

static bool owes_receive(const struct endpoint *endpoint)
{
	bool holds_send = (endpoint->record->flags & RECORD_LACKS_RECEIVE) && !endpoint->moved;

	return has_no_receive(endpoint) &&
	       (holds_send || (endpoint->peer && waits_for_receive(endpoint->peer)));
}

static void check_lack_of_receive(const struct inquiry *inquiry, const struct endpoint *endpoint)
{
	if (owes_receive(endpoint))
		SAY_OF(inquiry, "no-receive", endpoint, "%s",
		       "a send of the peer's waits for this program to post a receive");
}

static void say_waited(const struct inquiry *inquiry, const char *kind,
		       const struct endpoint *endpoint, const char *what)
{
	SAY_OF(inquiry, kind, endpoint, "%s %s waited %s for the peer%s",
	       requests_name(endpoint).text, endpoint->requests == 1 ? "has" : "have",
	       duration_name(endpoint->waited_ms).text, what);
}

static void check_peer_receives(const struct inquiry *inquiry, const struct endpoint *endpoint)
{
	if (waits_for_receive(endpoint))
		say_waited(inquiry, "no-receive-at-peer", endpoint, " to post a receive");
}

static void check_answers(const struct inquiry *inquiry, const struct endpoint *endpoint)
{
	bool may_lack_receive = (endpoint->record->flags & RECORD_RDMA) && !endpoint->peer &&
				sends_posted(endpoint->record);

	/* A stopped process would not have read the answer. */
	if (requests_are_stuck(endpoint) && !waits_for_receive(endpoint) &&
	    inquiry->process->activity != ACTIVITY_STOPPED)
		say_waited(inquiry, "no-answer", endpoint,
			   may_lack_receive ? " to post a receive, or to answer" : " to answer");
}

static void check_pending(const struct inquiry *inquiry, const struct endpoint *endpoint)
{
	bool explained =
		waits_for_receive(endpoint) ||
		(requests_are_stuck(endpoint) && inquiry->process->activity != ACTIVITY_STOPPED);

	if (has_pending_requests(endpoint) && !explained)
		SAY_OF(inquiry, "pending", endpoint, "%s %s pending%s",
		       requests_name(endpoint).text, endpoint->requests == 1 ? "is" : "are",
		       endpoint->record->flags & RECORD_RDMA ? ", or done and not yet reported"
							     : "");
}

static void check_peer_runs(const struct inquiry *inquiry, const struct endpoint *endpoint)
{
	if (endpoint->peer && endpoint->peer->process->activity == ACTIVITY_STOPPED &&
	    inquiry->process->activity != ACTIVITY_STOPPED)
		SAY_OF(inquiry, "peer-stopped", endpoint, "%s", "the peer's process is stopped");
}

static void check_attempt(const struct inquiry *inquiry, const struct endpoint *endpoint)
{
	uint16_t state = endpoint->record->state;

	if ((state == DAT_EP_STATE_ACTIVE_CONNECTION_PENDING ||
	     state == DAT_EP_STATE_COMPLETION_PENDING) &&
	    endpoint->still_ms >= STUCK_MS)
		SAY_OF(inquiry, "connecting", endpoint, "%s has waited %s for the peer",
		       state == DAT_EP_STATE_COMPLETION_PENDING ? "an accept" : "a connect",
		       duration_name(endpoint->still_ms).text);
}

static void check_failure(const struct inquiry *inquiry, const struct endpoint *endpoint)
{
	if (failure_words(endpoint->record))
		SAY_OF(inquiry, "failed", endpoint, "%s", failure_words(endpoint->record));
}

static void check_port(const struct inquiry *inquiry, const struct ia_record *ia)
{
	if (ia->port_down)
		say(inquiry, "port-down", ia->head.handle, "the port of %s is down", ia->name);
}

static void check_listener(const struct inquiry *inquiry, const struct sp_record *sp)
{
	const struct sp_record *before =
		sample_find(inquiry->process->before, RECORD_SP, sp->head.handle);

	if (sp->unanswered > 0 && before && before->unanswered == sp->unanswered)
		say(inquiry, "unaccepted", sp->head.handle,
		    "%d connection %s for this program to accept: qualifier %" PRIu64,
		    sp->unanswered, sp->unanswered == 1 ? "request waits" : "requests wait",
		    sp->qualifier);
}

static void check_events(const struct inquiry *inquiry, const struct evd_record *evd)
{
	const struct evd_record *before =
		sample_find(inquiry->process->before, RECORD_EVD, evd->head.handle);

	if (evd->count > 0 && before && before->count > 0 &&
	    !evd_use(inquiry->process, evd->head.handle).taken)
		say(inquiry, "unread", evd->head.handle, "%d %s unread%s: EVD %s (%s)", evd->count,
		    evd->count == 1 ? "event is" : "events are",
		    evd->head.sleepers ? ", and its waiter wants more" : "",
		    handle_name(evd->head.handle).text, evd_streams_name(evd).text);
}

static void conclude(const struct inquiry *inquiry)
{
	const struct process *process = inquiry->process;
	bool moved = false, pending = false, connected = false;

	for (size_t i = 0; i < process->endpoint_count; i++) {
		moved |= process->endpoints[i].moved;
		pending |= has_pending_requests(&process->endpoints[i]) ||
			   owes_receive(&process->endpoints[i]);
		connected |= endpoint_is_connected(&process->endpoints[i]);
	}
	if (process->activity == ACTIVITY_STOPPED)
		say(inquiry, "stopped", 0, "the process is stopped, by a signal or a debugger");
	else if (moved)
		say(inquiry, "moving", 0, "data is moving");
	else if (pending)
		return;
	else if (process->activity == ACTIVITY_BUSY)
		say(inquiry, "elsewhere", 0,
		    "nothing is pending: the program is computing, or watching its memory");
	else if (process->activity == ACTIVITY_BLOCKED)
		say(inquiry, "elsewhere", 0,
		    "nothing is pending: the program is blocked on something else");
	else if (!connected)
		say(inquiry, "waiting", 0,
		    "nothing is connected: the program is waiting for a peer");
	else if (process->activity == ACTIVITY_LISTENING)
		say(inquiry, "elsewhere", 0,
		    "nothing is pending, and no thread is waiting for a completion");
	else
		say(inquiry, "waiting", 0,
		    "nothing is pending: the program is waiting for its peer");
}

void each_finding(const struct process *process,
		  void (*report)(const struct finding *finding, void *context), void *context)
{
	static void (*const rules[])(const struct inquiry *, const struct endpoint *) = {
		check_failure, check_attempt,	check_lack_of_receive, check_peer_receives,
		check_answers, check_peer_runs, check_pending,
	};
	const struct inquiry inquiry = { process, report, context };
	const struct record_list *lists = process->now->records;

	for (size_t i = 0; i < lists[RECORD_IA].count; i++)
		check_port(&inquiry, lists[RECORD_IA].at[i]);
	for (size_t rule = 0; rule < sizeof(rules) / sizeof(rules[0]); rule++)
		for (size_t i = 0; i < process->endpoint_count; i++)
			rules[rule](&inquiry, &process->endpoints[i]);
	for (size_t i = 0; i < lists[RECORD_SP].count; i++)
		check_listener(&inquiry, lists[RECORD_SP].at[i]);
	for (size_t i = 0; i < lists[RECORD_EVD].count; i++)
		check_events(&inquiry, lists[RECORD_EVD].at[i]);
	conclude(&inquiry);
}
