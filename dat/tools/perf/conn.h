/* The connection that carries one measurement, with its buffers and the idle ones beside it. */
#ifndef PERF_CONN_H
#define PERF_CONN_H

#include <sys/socket.h>

#include "dat/tools/perf/adapter.h"
#include "dat/tools/perf/plan.h"

#define CACHE_LINE ((size_t)64)

struct destination {
	const char *host;
	struct sockaddr_storage address;
	DAT_CONN_QUAL port;
};

/*
 * Both ends lay their memory out alike: two sync messages of a cache line each, the outgoing slots,
 * the incoming slots. Only verified streams need more than one slot each way.
 */
#define SYNC_OUT 0
#define SYNC_IN	 CACHE_LINE

struct conn {
	const struct adapter *adapter;
	struct destination *server; /* NULL on the server */
	struct plan plan;

	DAT_EVD_HANDLE dto_evd, conn_evd;
	DAT_EP_HANDLE ep, *idle;

	uint8_t *memory;
	size_t out, in, stride;
	uint32_t slot_mask;
	struct region region;
	struct remote_memory peer;

	uint32_t batch; /* requests for each completion, and messages for each credit */
	uint64_t posted, signalled, completed; /* requests */
	uint64_t receives_posted, received;
	bool received_empty; /* the latest message had no bytes */
	uint64_t messages;   /* of the test's own, so far */
	uint64_t syncs;
};

/* A connection request from dat-perf. */
struct conn_req {
	DAT_CR_HANDLE cr;
	struct conn_info info;
};

void conn_create(struct conn *conn, const struct adapter *adapter, const struct plan *plan);

/* These two also make the idle connections. */
void conn_connect(struct conn *conn, struct destination *server);
void conn_accept(struct conn *conn, const struct conn_req *request);

/* Disconnects and frees all of it. */
void conn_close(struct conn *conn);

/* Connections that carry nothing. */
DAT_EP_HANDLE extra_connect(struct conn *conn, enum purpose purpose);
DAT_EP_HANDLE extra_accept(struct conn *conn, enum purpose *purpose);
void extra_close(struct conn *conn, DAT_EP_HANDLE ep);

/* Waits for the client whose plan is @current or, if that is NULL, without limit for a new one. */
struct conn_req await_conn_req(const struct adapter *adapter, const struct plan *current);

#endif
