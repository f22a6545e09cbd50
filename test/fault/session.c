/* A consumer that recovers from a fault, and keeps count of its work. */
#include "test/fault/session.h"

#include <string.h>

#include "test/fault/interposer/interposer.h"

enum {
	OPERATIONS_MAX = 128
};

static struct {
	bool optional, completed;
} operations[OPERATIONS_MAX];
static int operation_count, outstanding;
static bool operation_failed;
static uint64_t early_receive; /* the client's, which nothing is sent to */

/* One attempt, as each side has seen it. */
static struct progress {
	bool begun, established;
	unsigned last_event;
} active, passive;

static DAT_EVD_HANDLE evd;
static bool listener_met_fault;

static void make_buffer(struct side *side, size_t size)
{
	side->buffer = (struct buffer){ .bytes = shared_memory(size), .size = size };
	PERSIST(try_register_memory(side, &side->buffer,
				    DAT_MEM_PRIV_ALL_FLAG | DAT_IB_MEM_PRIV_REMOTE_ATOMIC));
}

void open_session(size_t buffer_size)
{
	client = (struct side){ 0 };
	enter_stage(OPENING);
	PERSIST(dat_ia_open((char *)adapter, SIDE_EVD_LENGTH, &client.async_evd, &client.ia));
	PERSIST(dat_ia_query(client.ia, NULL, DAT_IA_FIELD_ALL, &client.limits, 0, NULL));
	memcpy(&client.address, client.limits.ia_address_ptr,
	       client.limits.ia_address_ptr->sa_family == AF_INET ? sizeof(client.address.v4)
								  : sizeof(client.address));
	PERSIST(dat_pz_create(client.ia, &client.pz));
	PERSIST(dat_evd_create(client.ia, SIDE_EVD_LENGTH, NULL,
			       DAT_EVD_CR_FLAG | DAT_EVD_CONNECTION_FLAG | DAT_EVD_DTO_FLAG |
				       DAT_EVD_RMR_BIND_FLAG,
			       &evd));
	client.cr_evd = client.connect_evd = client.recv_evd = client.request_evd = evd;
	server = client;
	make_buffer(&client, buffer_size);
	make_buffer(&server, buffer_size);
}

void make_ep(struct side *side, const DAT_EP_ATTR *attr, DAT_SRQ_HANDLE srq)
{
	if (srq)
		PERSIST(dat_ep_create_with_srq(side->ia, side->pz, evd, evd, evd, srq, attr,
					       &side->ep));
	else
		PERSIST(dat_ep_create(side->ia, side->pz, evd, evd, evd, attr, &side->ep));
}

void make_listener(DAT_PSP_FLAGS flags)
{
	bool struck_before = fault_has_struck();

	/* A listener that could not have its port for long private data carries on without it. */
	if (listener_met_fault)
		PERSIST(dat_psp_free(server.psp));
	else if (server.psp)
		return;
	PERSIST(dat_psp_create_any(server.ia, &server.qualifier, evd, flags, &server.psp));
	listener_met_fault = fault_has_struck() && !struck_before;
}

uint64_t new_optional_operation(void)
{
	CHECK(operation_count < OPERATIONS_MAX);
	operations[operation_count].optional = true;
	return operation_count++;
}

uint64_t new_operation(void)
{
	uint64_t cookie = new_optional_operation();

	operations[cookie].optional = false;
	outstanding++;
	return cookie;
}

static void note_completion(uint64_t cookie, DAT_DTO_COMPLETION_STATUS status)
{
	CHECK(cookie < (uint64_t)operation_count);
	if (operations[cookie].completed)
		fail("operation %d completed twice", (int)cookie);
	operations[cookie].completed = true;
	outstanding -= !operations[cookie].optional;
	operation_failed |= status != DAT_DTO_SUCCESS;
}

static void note_connection_event(unsigned number, DAT_EP_HANDLE ep)
{
	struct progress *progress = ep == client.ep ? &active : &passive;

	CHECK(ep == client.ep || ep == server.ep);
	if (!progress->begun || progress->last_event)
		fail("connection event %#x belongs to no attempt", number);
	if (number != DAT_CONNECTION_EVENT_ESTABLISHED) {
		progress->last_event = number;
		return;
	}
	CHECK(!progress->established);
	progress->established = true;
}

static void note_event(const DAT_EVENT *event)
{
	const DAT_EVENT_DATA *data = &event->event_data;
	unsigned number = event->event_number;

	if (number == DAT_DTO_COMPLETION_EVENT || number == DAT_IB_DTO_EVENT)
		note_completion(data->dto_completion_event_data.user_cookie.as_64,
				data->dto_completion_event_data.status);
	else if (number == DAT_RMR_BIND_COMPLETION_EVENT)
		note_completion(data->rmr_completion_event_data.user_cookie.as_64,
				data->rmr_completion_event_data.status);
	else if (number >= DAT_CONNECTION_EVENT_ESTABLISHED &&
		 number <= DAT_CONNECTION_EVENT_UNREACHABLE)
		note_connection_event(number, data->connect_event_data.ep_handle);
}

DAT_EVENT take_event(void)
{
	DAT_EVENT event;
	DAT_COUNT more;

	PERSIST(dat_evd_wait(evd, DEADLINE_US, 1, &event, &more));
	note_event(&event);
	return event;
}

bool await_operations(void)
{
	while (outstanding)
		take_event();
	return !operation_failed;
}

static void answer(const DAT_CR_ARRIVAL_EVENT_DATA *arrival,
		   const struct conversation *conversation, uint8_t *data)
{
	DAT_CR_HANDLE cr = arrival->cr_handle;
	DAT_CR_PARAM request = query_cr(cr);
	int size = conversation->private_size;

	CHECK_EQ(request.private_data_size, size);
	if (conversation->handoff && arrival->conn_qual != conversation->handoff) {
		PERSIST(dat_cr_handoff(cr, conversation->handoff));
		return;
	}
	/* It may be what is left of the first attempt. */
	if (conversation->rejected || *(uint8_t *)request.private_data != *data) {
		PERSIST(dat_cr_reject(cr, size, data));
		return;
	}
	CHECK_BYTES(request.private_data, data, size);
	PERSIST(dat_cr_accept(cr, server.ep, size, data));
	passive.begun = true;
}

static bool either_has_ended(void)
{
	return active.last_event || passive.last_event;
}

/* With no timeout, so that an attempt which the fault leaves hanging is seen. */
static bool connect_ends(const struct conversation *conversation, unsigned attempt)
{
	int size = conversation->private_size;
	uint8_t data[64];

	fill(data, size, attempt);
	make_listener(conversation->psp_flags);
	if (conversation->connect)
		PERSIST(conversation->connect(size, data));
	else
		PERSIST(try_connect(&client, &server, DAT_TIMEOUT_INFINITE, size, data));
	active.begun = true;
	while (!either_has_ended() && !(active.established && passive.established)) {
		DAT_EVENT event = take_event();
		const DAT_CONNECTION_EVENT_DATA *reply = &event.event_data.connect_event_data;

		if (event.event_number == DAT_CONNECTION_REQUEST_EVENT) {
			answer(&event.event_data.cr_arrival_event_data, conversation, data);
		} else if (event.event_number == DAT_CONNECTION_EVENT_PEER_REJECTED ||
			   (event.event_number == DAT_CONNECTION_EVENT_ESTABLISHED &&
			    reply->ep_handle == client.ep)) {
			CHECK_EQ(reply->private_data_size, size);
			CHECK_BYTES(reply->private_data, data, size);
		}
	}
	return !either_has_ended();
}

/* Each side must learn of the end by itself. */
static void await_both_ends(void)
{
	while (!active.last_event || (passive.begun && !passive.last_event)) {
		DAT_EVENT event = take_event();

		/* An scm requester dials again if it has had no answer. */
		if (event.event_number == DAT_CONNECTION_REQUEST_EVENT)
			PERSIST(dat_cr_reject(event.event_data.cr_arrival_event_data.cr_handle, 0,
					      NULL));
	}
	await_operations();
	CHECK(operations[early_receive].completed);
}

static bool try_to_converse(const struct conversation *conversation, unsigned attempt)
{
	active = passive = (struct progress){ 0 };
	operation_failed = false;
	enter_stage(CONNECTING);
	early_receive = new_optional_operation();
	PERSIST(try_recv(&client, 0, 8, early_receive, 0));
	if (!connect_ends(conversation, attempt))
		return conversation->rejected &&
		       active.last_event == DAT_CONNECTION_EVENT_PEER_REJECTED;
	enter_stage(WORKING);
	if (conversation->work && !conversation->work())
		return false;
	if (conversation->stays_connected)
		return true;
	enter_stage(DISCONNECTING);
	PERSIST(dat_ep_disconnect(client.ep, DAT_CLOSE_GRACEFUL_FLAG));
	await_both_ends();
	if (active.last_event != DAT_CONNECTION_EVENT_DISCONNECTED ||
	    passive.last_event != DAT_CONNECTION_EVENT_DISCONNECTED)
		note_setback("the connection broke as it closed");
	return true;
}

void converse(struct conversation conversation)
{
	if (try_to_converse(&conversation, 1))
		return;
	note_setback("the connection failed");
	await_both_ends();
	PERSIST(dat_ep_reset(client.ep));
	PERSIST(dat_ep_reset(server.ep));
	if (!try_to_converse(&conversation, 2))
		fail("the second try failed too, with events %#x and %#x", active.last_event,
		     passive.last_event);
}

static void close_ia(DAT_CLOSE_FLAGS flags)
{
	PERSIST(dat_ia_close(client.ia, flags));
	client.ia = server.ia = NULL;
}

void abandon_session(void)
{
	enter_stage(CLOSING);
	close_ia(DAT_CLOSE_ABRUPT_FLAG);
}

void close_session(void)
{
	DAT_HANDLE eps[] = { client.ep, server.ep };
	DAT_EVENT event;

	enter_stage(CLOSING);
	for (int i = 0; i < COUNT_OF(eps); i++)
		if (eps[i])
			PERSIST(dat_ep_free(eps[i]));
	if (server.psp)
		PERSIST(dat_psp_free(server.psp));
	while (dat_evd_dequeue(evd, &event) == DAT_SUCCESS)
		note_event(&event);
	CHECK_EQ(outstanding, 0);
	PERSIST(dat_lmr_free(client.buffer.lmr));
	PERSIST(dat_lmr_free(server.buffer.lmr));
	PERSIST(dat_evd_free(evd));
	PERSIST(dat_pz_free(client.pz));
	close_ia(DAT_CLOSE_GRACEFUL_FLAG);
}
