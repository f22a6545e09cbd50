/* Steps on endpoints and service points, and the rule that an attempt has exactly one outcome. */
#include <stdio.h>
#include <string.h>

#include "test/stress/race/round.h"

enum {
	PRIVATE_DATA_MAX = 64
};

struct endpoint *make_endpoint(struct host *host, struct data_path path)
{
	const struct side *side = &host->side;
	DAT_EVD_HANDLE control = host->queues[one_in(2) ? MERGED_QUEUE : CONTROL_QUEUE].evd;
	DAT_EP_ATTR attr = { .service_type = DAT_SERVICE_TYPE_RC,
			     .max_recv_dtos = 1 + (int)below(6),
			     .max_request_dtos = 1 + (int)below(16),
			     .max_recv_iov = SEGMENTS,
			     .max_request_iov = SEGMENTS,
			     .max_rdma_read_in = 4,
			     .max_rdma_read_out = 1 + (int)below(4) };
	int number = world.endpoints_made++;
	struct endpoint *endpoint;
	DAT_EP_HANDLE ep = NULL;

	if (number >= OBJECTS_MAX)
		return NULL;
	endpoint = &world.endpoints[number];
	endpoint->host = host;
	endpoint->uses_srq = path.uses_srq;
	if (endpoint->uses_srq)
		CALL(dat_ep_create_with_srq(side->ia, side->pz, path.receives, path.requests,
					    control, host->srq, &attr, &ep),
		     0);
	else
		CALL(dat_ep_create(side->ia, side->pz, path.receives, path.requests, control, &attr,
				   &ep),
		     0);
	endpoint->handle = ep;
	return ep ? endpoint : NULL;
}

void free_endpoint(struct endpoint *endpoint)
{
	pthread_mutex_lock(&endpoint->freeing);
	endpoint->doomed = true;
	CALL(dat_ep_free(endpoint->handle), 0);
	pthread_mutex_unlock(&endpoint->freeing);
}

void step_replace_endpoint(struct host *host)
{
	struct endpoint *fresh = make_endpoint(host, choose_data_path(host));

	if (fresh)
		free_endpoint(atomic_exchange(&host->endpoints[below(ENDPOINTS)], fresh));
}

/* Private data is the pattern that its size seeds. */
static int invent_data(uint8_t data[PRIVATE_DATA_MAX])
{
	unsigned size = below(PRIVATE_DATA_MAX + 1);

	fill(data, size, size);
	return (int)size;
}

/* Only once the end has been read, so that the next attempt cannot overwrite its private data. */
static void begin_attempt(struct endpoint *endpoint)
{
	if (atomic_exchange(&endpoint->needs_reset, false))
		CALL(dat_ep_reset(endpoint->handle), if_freed(endpoint));
	endpoint->attempts++;
}

static bool count_attempt(struct endpoint *endpoint, bool begun)
{
	endpoint->attempts -= !begun;
	totals.attempts += begun;
	return begun;
}

void step_connect(struct host *host)
{
	struct endpoint *endpoint = any_endpoint(host);
	DAT_TIMEOUT timeout = one_in(4) ? 1 + below(3000) : DAT_TIMEOUT_INFINITE;
	struct side *peer = &host->peer->side;
	uint8_t data[PRIVATE_DATA_MAX];
	int size = invent_data(data);

	/* Were all endpoints to connect, none would be left to accept. */
	if (endpoint == host->endpoints[0] || endpoint == host->endpoints[1] ||
	    attempts_pending(host))
		return;
	begin_attempt(endpoint);
	count_attempt(endpoint, CALL(dat_ep_connect(endpoint->handle, &peer->address.any,
						    peer->qualifier, timeout, size, data,
						    DAT_QOS_BEST_EFFORT, DAT_CONNECT_DEFAULT_FLAG),
				     MAY(DAT_INVALID_STATE) | if_freed(endpoint)));
}

static bool try_accept(struct endpoint *endpoint, DAT_CR_HANDLE cr, int size, void *data)
{
	begin_attempt(endpoint);
	return count_attempt(endpoint, CALL(dat_cr_accept(cr, endpoint->handle, size, data),
					    MAY(DAT_INVALID_STATE) | if_freed(endpoint)));
}

void on_request(struct host *host, DAT_CR_HANDLE cr)
{
	uint8_t data[PRIVATE_DATA_MAX];
	int size = invent_data(data);
	DAT_CR_PARAM param;

	/* Closing frees the request, and its data with it. */
	if (CALL(dat_cr_query(cr, DAT_CR_FIELD_ALL, &param), 0) && !world.ends_abruptly)
		check_filled(param.private_data, param.private_data_size, param.private_data_size);
	for (int tries = one_in(8) ? 0 : 2 * ENDPOINTS; tries; tries--)
		if (try_accept(any_endpoint(host), cr, size, data))
			return;
	CALL(dat_cr_reject(cr, size, data), 0);
}

void step_disconnect(struct host *host)
{
	struct endpoint *endpoint = any_endpoint(host);
	DAT_CLOSE_FLAGS flags = one_in(2) ? DAT_CLOSE_ABRUPT_FLAG : DAT_CLOSE_GRACEFUL_FLAG;

	CALL(dat_ep_disconnect(endpoint->handle, flags),
	     MAY(DAT_INVALID_STATE) | if_freed(endpoint));
}

void step_inspect_endpoint(struct host *host)
{
	struct endpoint *endpoint = any_endpoint(host);
	DAT_BOOLEAN receives_idle, requests_idle;
	DAT_COUNT held, span;
	DAT_EP_PARAM param;

	if (CALL(dat_ep_query(endpoint->handle, DAT_EP_FIELD_ALL, &param), if_freed(endpoint)))
		CHECK_EQ(param.ia_handle, host->side.ia);
	CALL(dat_ep_get_status(endpoint->handle, &param.ep_state, &receives_idle, &requests_idle),
	     if_freed(endpoint));
	CALL(dat_ep_recv_query(endpoint->handle, &held, &span), if_freed(endpoint));
}

void step_relisten(struct host *host)
{
	DAT_PSP_HANDLE psp = atomic_exchange(&host->psp, NULL);

	if (psp)
		CALL(dat_psp_free(psp), 0);
	if (CALL(dat_psp_create(host->side.ia, host->side.qualifier, host->queues[below(2)].evd,
				DAT_PSP_CONSUMER_FLAG, &psp),
		 MAY(DAT_CONN_QUAL_IN_USE)))
		CHECK_EQ(atomic_exchange(&host->psp, psp), NULL);
}

static struct endpoint *endpoint_of(DAT_EP_HANDLE handle)
{
	for (int i = 0; i < OBJECTS_MAX; i++)
		if (world.endpoints[i].handle == handle)
			return &world.endpoints[i];
	fail("an event names %p, which is no endpoint of ours", handle);
}

void on_connection_event(const DAT_EVENT *event)
{
	const DAT_CONNECTION_EVENT_DATA *data = &event->event_data.connect_event_data;
	struct endpoint *endpoint = endpoint_of(data->ep_handle);
	DAT_EVENT_NUMBER number = event->event_number;
	bool establishes = number == DAT_CONNECTION_EVENT_ESTABLISHED;
	bool was_established = atomic_exchange(&endpoint->established, establishes);

	if (endpoint->ends >= endpoint->attempts)
		fail("event %#x belongs to no attempt", number);
	if (number != DAT_CONNECTION_EVENT_DISCONNECTED &&
	    was_established != (number == DAT_CONNECTION_EVENT_BROKEN))
		fail("event %#x came %s ESTABLISHED", number,
		     was_established ? "after" : "without");
	if (number == DAT_CONNECTION_EVENT_BROKEN && world.unbreakable)
		fail("a connection broke for no reason");
	pthread_mutex_lock(&endpoint->freeing);
	if (!endpoint->doomed && !world.ends_abruptly)
		check_filled(data->private_data, data->private_data_size, data->private_data_size);
	pthread_mutex_unlock(&endpoint->freeing);
	totals.connections += establishes;
	endpoint->ends += !establishes;
	endpoint->needs_reset = !establishes;
}

bool attempts_pending(struct host *host)
{
	int pending = 0;

	for (int i = 0; i < ENDPOINTS; i++) {
		const struct endpoint *endpoint = host->endpoints[i];

		pending += endpoint->attempts > endpoint->ends + endpoint->established;
	}
	return pending > (world.settling ? 0 : 1);
}

void show_endpoints(struct host *host)
{
	for (int i = 0; i < ENDPOINTS; i++) {
		const struct endpoint *endpoint = host->endpoints[i];
		DAT_EP_PARAM param = query_ep(endpoint->handle);

		fprintf(stderr,
			"endpoint %p: state %d, ports %lu to %lu, %d of %d attempts ended%s\n",
			endpoint->handle, param.ep_state, param.local_port_qual,
			param.remote_port_qual, endpoint->ends, endpoint->attempts,
			endpoint->uses_srq ? ", SRQ" : "");
	}
}
