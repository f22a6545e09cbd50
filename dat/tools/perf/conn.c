/* The connection that carries one measurement, with its buffers and the idle ones beside it. */
#include "dat/tools/perf/conn.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "dat/tools/perf/clock.h"
#include "dat/tools/perf/fail.h"

#define PAGE		  ((size_t)4096)
#define MAX_BUFFERS	  (UINT64_C(1) << 31) /* bytes each way */
#define BATCHES_IN_FLIGHT 4
#define SPARE_EVENTS	  8
#define SPARE_DESCRIPTORS 64

static size_t memory_size(const struct conn *conn)
{
	return conn->in + (conn->in - conn->out);
}

static void create_memory(struct conn *conn)
{
	const struct plan *plan = &conn->plan;
	uint32_t slots = 1;

	while (plan->verify && plan->test->pipelined && slots < plan->depth)
		slots *= 2;
	conn->slot_mask = slots - 1;
	conn->stride = roundup(plan->size, CACHE_LINE);
	if ((uint64_t)conn->stride * slots > MAX_BUFFERS)
		fail("%u verified messages of %u bytes need too much memory: lower --depth",
		     plan->depth, plan->size);
	conn->out = PAGE;
	conn->in = conn->out + roundup(conn->stride * slots, PAGE);

	conn->memory = mmap(NULL, memory_size(conn), PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	if (conn->memory == MAP_FAILED)
		fail("cannot allocate %zu bytes of buffers", memory_size(conn));
	conn->region = adapter_register(conn->adapter, conn->memory, memory_size(conn));
}

/* If the hard limit is too low, the provider will say so, should it need a descriptor for each. */
static void allow_descriptors(rlim_t wanted)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= wanted)
		return;
	limit.rlim_cur = MIN(wanted, limit.rlim_max);
	setrlimit(RLIMIT_NOFILE, &limit);
}

static DAT_EP_HANDLE conn_create_ep(const struct conn *conn, uint32_t depth)
{
	const struct adapter *adapter = conn->adapter;
	DAT_EP_ATTR attributes = {
		.service_type = DAT_SERVICE_TYPE_RC,
		.max_message_size = conn->plan.size,
		.max_rdma_size = conn->plan.size,
		.max_recv_dtos = (DAT_COUNT)depth,
		.max_request_dtos = (DAT_COUNT)depth,
		.max_recv_iov = 1,
		.max_request_iov = 1,
		.max_rdma_read_in = MIN((DAT_COUNT)depth, adapter->limits.max_rdma_read_per_ep_in),
		.max_rdma_read_out =
			MIN((DAT_COUNT)depth, adapter->limits.max_rdma_read_per_ep_out),
		.max_rdma_read_iov = 1,
		.max_rdma_write_iov = 1,
	};
	DAT_EP_HANDLE ep;
	DAT_RETURN status = dat_ep_create(adapter->ia, adapter->pz, conn->dto_evd, conn->dto_evd,
					  conn->conn_evd, &attributes, &ep);

	if (status != DAT_SUCCESS)
		fail_dat(status, "cannot create an endpoint for %u messages of %u bytes", depth,
			 conn->plan.size);
	return ep;
}

void conn_create(struct conn *conn, const struct adapter *adapter, const struct plan *plan)
{
	*conn = (struct conn){
		.adapter = adapter,
		.plan = *plan,
		.batch = MAX(plan->depth / BATCHES_IN_FLIGHT, 1),
		.idle = calloc(plan->idle + 1, sizeof(*conn->idle)),
	};
	if (!conn->idle)
		fail("out of memory");
	allow_descriptors(2 * plan->idle + SPARE_DESCRIPTORS);
	create_memory(conn);
	conn->dto_evd =
		adapter_create_evd(adapter, 2 * plan->depth + SPARE_EVENTS, DAT_EVD_DTO_FLAG);
	conn->conn_evd =
		adapter_create_evd(adapter, plan->idle + SPARE_EVENTS, DAT_EVD_CONNECTION_FLAG);
	conn->ep = conn_create_ep(conn, plan->depth);
}

static const char *describe_event(DAT_EVENT_NUMBER event)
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

static DAT_CONNECTION_EVENT_DATA await_connection_event(const struct conn *conn,
							DAT_EVENT_NUMBER expected)
{
	DAT_EVENT event;

	adapter_wait(conn->adapter, conn->conn_evd, false, &event);
	if (event.event_number == expected)
		return event.event_data.connect_event_data;
	if (conn->server && expected == DAT_CONNECTION_EVENT_ESTABLISHED)
		fail("cannot connect to %s port %" PRIu64 " from adapter %s: %s",
		     conn->server->host, (uint64_t)conn->server->port, conn->adapter->name,
		     describe_event(event.event_number));
	fail("%s", describe_event(event.event_number));
}

static struct wire_conn_info pack_local_info(const struct conn *conn, enum purpose purpose)
{
	return conn_info_pack(&(struct conn_info){
		.purpose = purpose,
		.plan = conn->plan,
		.memory = { (uintptr_t)conn->memory, conn->region.rkey },
	});
}

/* Returns the server's memory. */
static struct remote_memory connect_ep(const struct conn *conn, DAT_EP_HANDLE ep,
				       enum purpose purpose)
{
	struct wire_conn_info info = pack_local_info(conn, purpose);
	DAT_CONNECTION_EVENT_DATA accepted;
	struct conn_info answer;
	DAT_RETURN status =
		dat_ep_connect(ep, (DAT_IA_ADDRESS_PTR)&conn->server->address, conn->server->port,
			       (DAT_TIMEOUT)(conn->adapter->timeout / MICROSECOND), sizeof(info),
			       &info, DAT_QOS_BEST_EFFORT, DAT_CONNECT_DEFAULT_FLAG);

	if (status != DAT_SUCCESS)
		fail_dat(status, "cannot connect to %s from adapter %s", conn->server->host,
			 conn->adapter->name);
	accepted = await_connection_event(conn, DAT_CONNECTION_EVENT_ESTABLISHED);
	if (!conn_info_unpack(&answer, accepted.private_data, accepted.private_data_size))
		fail("the server at %s is not dat-perf", conn->server->host);
	return answer.memory;
}

static void accept_ep(const struct conn *conn, DAT_EP_HANDLE ep, const struct conn_req *request)
{
	struct wire_conn_info answer = pack_local_info(conn, request->info.purpose);

	must(dat_cr_accept(request->cr, ep, sizeof(answer), &answer), "accept a connection");
	await_connection_event(conn, DAT_CONNECTION_EVENT_ESTABLISHED);
}

/* The client disconnects, and both ends wait to hear that it is done. */
static void disconnect_ep(const struct conn *conn, DAT_EP_HANDLE ep)
{
	if (conn->server)
		must(dat_ep_disconnect(ep, DAT_CLOSE_ABRUPT_FLAG), "disconnect");
	await_connection_event(conn, DAT_CONNECTION_EVENT_DISCONNECTED);
}

struct conn_req await_conn_req(const struct adapter *adapter, const struct plan *current)
{
	for (;;) {
		struct conn_req request;
		DAT_CR_PARAM param;
		DAT_EVENT event;

		adapter_wait(adapter, adapter->cr_evd, !current, &event);
		request.cr = event.event_data.cr_arrival_event_data.cr_handle;
		must(dat_cr_query(request.cr, DAT_CR_FIELD_ALL, &param),
		     "read a connection request");
		if (conn_info_unpack(&request.info, param.private_data, param.private_data_size) &&
		    (current ? request.info.plan.run == current->run
			     : request.info.purpose == PURPOSE_MEASURE))
			return request;
		fprintf(stderr, "%s: refused a connection from another program or client\n",
			program_name);
		/* This fails only if the requester has left already. */
		dat_cr_reject(request.cr, 0, NULL);
	}
}

DAT_EP_HANDLE extra_connect(struct conn *conn, enum purpose purpose)
{
	DAT_EP_HANDLE ep = conn_create_ep(conn, 1);

	connect_ep(conn, ep, purpose);
	return ep;
}

DAT_EP_HANDLE extra_accept(struct conn *conn, enum purpose *purpose)
{
	DAT_EP_HANDLE ep = conn_create_ep(conn, 1);
	struct conn_req request = await_conn_req(conn->adapter, &conn->plan);

	accept_ep(conn, ep, &request);
	*purpose = request.info.purpose;
	return ep;
}

void extra_close(struct conn *conn, DAT_EP_HANDLE ep)
{
	disconnect_ep(conn, ep);
	must(dat_ep_free(ep), "free an endpoint");
}

void conn_connect(struct conn *conn, struct destination *server)
{
	conn->server = server;
	conn->peer = connect_ep(conn, conn->ep, PURPOSE_MEASURE);
	for (uint32_t i = 0; i < conn->plan.idle; i++)
		conn->idle[i] = extra_connect(conn, PURPOSE_EXTRA);
}

void conn_accept(struct conn *conn, const struct conn_req *request)
{
	enum purpose purpose;

	conn->peer = request->info.memory;
	accept_ep(conn, conn->ep, request);
	for (uint32_t i = 0; i < conn->plan.idle; i++)
		conn->idle[i] = extra_accept(conn, &purpose);
}

void conn_close(struct conn *conn)
{
	disconnect_ep(conn, conn->ep);
	for (uint32_t i = 0; i < conn->plan.idle; i++)
		disconnect_ep(conn, conn->idle[i]);
	for (uint32_t i = 0; i < conn->plan.idle; i++)
		must(dat_ep_free(conn->idle[i]), "free an endpoint");
	must(dat_ep_free(conn->ep), "free an endpoint");
	must(dat_evd_free(conn->conn_evd), "free an EVD");
	must(dat_evd_free(conn->dto_evd), "free an EVD");
	must(dat_lmr_free(conn->region.lmr), "free a memory region");
	munmap(conn->memory, memory_size(conn));
	free(conn->idle);
}
