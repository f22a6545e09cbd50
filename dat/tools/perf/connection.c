/* Connecting, accepting and disconnecting a link's endpoints. */
#include <inttypes.h>
#include <stdio.h>

#include "dat/tools/perf/clock.h"
#include "dat/tools/perf/fail.h"
#include "dat/tools/perf/link.h"

static const char *explain(DAT_EVENT_NUMBER event)
{
	switch (event) {
	case DAT_CONNECTION_EVENT_PEER_REJECTED:
		return "the server refused: it has another client, is another version, or failed";
	case DAT_CONNECTION_EVENT_NON_PEER_REJECTED:
		return "no server is listening there";
	case DAT_CONNECTION_EVENT_UNREACHABLE:
		return "this adapter cannot reach that address";
	case DAT_CONNECTION_EVENT_TIMED_OUT:
		return "no answer";
	case DAT_CONNECTION_EVENT_BROKEN:
		return "the connection broke";
	default:
		return "the peer has gone";
	}
}

static DAT_CONNECTION_EVENT_DATA await_connection_event(const struct link *link,
							DAT_EVENT_NUMBER expected)
{
	DAT_EVENT event;

	adapter_wait(link->adapter, link->connections, &event);
	if (event.event_number == expected)
		return event.event_data.connect_event_data;
	if (link->server && expected == DAT_CONNECTION_EVENT_ESTABLISHED)
		fail("cannot connect to %s port %" PRIu64 " from adapter %s: %s",
		     link->server->host, (uint64_t)link->server->port, link->adapter->name,
		     explain(event.event_number));
	fail("%s", explain(event.event_number));
}

static struct packed_greeting greet(const struct link *link, enum purpose purpose)
{
	return greeting_pack(&(struct greeting){
		.purpose = purpose,
		.plan = link->plan,
		.memory = { (uintptr_t)link->memory, link->region.remote_key },
	});
}

/* Returns the server's memory. */
static struct remote_memory connect_ep(const struct link *link, DAT_EP_HANDLE ep,
				       enum purpose purpose)
{
	struct packed_greeting greeting = greet(link, purpose);
	DAT_CONNECTION_EVENT_DATA accepted;
	struct greeting answer;
	DAT_RETURN status = dat_ep_connect(
		ep, (DAT_IA_ADDRESS_PTR)&link->server->address, link->server->port,
		(DAT_TIMEOUT)(link->adapter->timeout / MICROSECOND), sizeof(greeting), &greeting,
		DAT_QOS_BEST_EFFORT, DAT_CONNECT_DEFAULT_FLAG);

	if (status != DAT_SUCCESS)
		fail_dat(status, "cannot connect to %s from adapter %s", link->server->host,
			 link->adapter->name);
	accepted = await_connection_event(link, DAT_CONNECTION_EVENT_ESTABLISHED);
	if (!greeting_unpack(&answer, accepted.private_data, accepted.private_data_size))
		fail("the server at %s is not dat-perf", link->server->host);
	return answer.memory;
}

static void accept_ep(const struct link *link, DAT_EP_HANDLE ep, const struct request *request)
{
	struct packed_greeting answer = greet(link, request->greeting.purpose);

	must(dat_cr_accept(request->cr, ep, sizeof(answer), &answer), "accept a connection");
	await_connection_event(link, DAT_CONNECTION_EVENT_ESTABLISHED);
}

/* The client disconnects, and both ends wait to hear that it is done. */
static void disconnect_ep(const struct link *link, DAT_EP_HANDLE ep)
{
	if (link->server)
		must(dat_ep_disconnect(ep, DAT_CLOSE_ABRUPT_FLAG), "disconnect");
	await_connection_event(link, DAT_CONNECTION_EVENT_DISCONNECTED);
}

static bool read_request(const DAT_EVENT *event, struct request *request)
{
	DAT_CR_PARAM parameters;

	request->cr = event->event_data.cr_arrival_event_data.cr_handle;
	must(dat_cr_query(request->cr, DAT_CR_FIELD_ALL, &parameters), "read a connection request");
	return greeting_unpack(&request->greeting, parameters.private_data,
			       parameters.private_data_size);
}

static void refuse(const struct request *request)
{
	fprintf(stderr, "%s: refused a connection from another program or client\n", speaker);
	/* This fails only if the stranger has left already. */
	dat_cr_reject(request->cr, 0, NULL);
}

struct request await_first_request(const struct adapter *adapter)
{
	for (;;) {
		struct request request;
		DAT_EVENT event;
		DAT_COUNT more;
		DAT_RETURN status =
			dat_evd_wait(adapter->requests, DAT_TIMEOUT_INFINITE, 1, &event, &more);

		if (DAT_GET_TYPE(status) == DAT_INTERRUPTED_CALL)
			continue;
		must(status, "wait for a client");
		if (read_request(&event, &request) && request.greeting.purpose == PURPOSE_MEASURE)
			return request;
		refuse(&request);
	}
}

struct request await_next_request(const struct adapter *adapter, uint32_t run)
{
	for (;;) {
		struct request request;
		DAT_EVENT event;

		adapter_wait(adapter, adapter->requests, &event);
		if (read_request(&event, &request) && request.greeting.plan.run == run)
			return request;
		refuse(&request);
	}
}

DAT_EP_HANDLE extra_connect(struct link *link, enum purpose purpose)
{
	DAT_EP_HANDLE ep = link_create_ep(link, 1);

	connect_ep(link, ep, purpose);
	return ep;
}

DAT_EP_HANDLE extra_accept(struct link *link, enum purpose *purpose)
{
	DAT_EP_HANDLE ep = link_create_ep(link, 1);
	struct request request = await_next_request(link->adapter, link->plan.run);

	accept_ep(link, ep, &request);
	*purpose = request.greeting.purpose;
	return ep;
}

void extra_close(struct link *link, DAT_EP_HANDLE ep)
{
	disconnect_ep(link, ep);
	must(dat_ep_free(ep), "free an endpoint");
}

void link_connect(struct link *link, struct destination *server)
{
	link->server = server;
	link->peer = connect_ep(link, link->ep, PURPOSE_MEASURE);
	for (uint32_t i = 0; i < link->plan.idle; i++)
		link->idle[i] = extra_connect(link, PURPOSE_EXTRA);
}

void link_accept(struct link *link, const struct request *request)
{
	enum purpose purpose;

	link->peer = request->greeting.memory;
	accept_ep(link, link->ep, request);
	for (uint32_t i = 0; i < link->plan.idle; i++)
		link->idle[i] = extra_accept(link, &purpose);
}

void link_disconnect(struct link *link)
{
	disconnect_ep(link, link->ep);
	for (uint32_t i = 0; i < link->plan.idle; i++)
		disconnect_ep(link, link->idle[i]);
}
