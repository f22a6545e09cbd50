/* The connection that carries one measurement, with its buffers and its idle neighbours. */
#ifndef PERF_LINK_H
#define PERF_LINK_H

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
 * Both ends lay their memory out alike: two notes of a cache line each, the outgoing slots, the
 * incoming slots. Only verified streams need more than one slot each way.
 */
#define NOTE_OUT 0
#define NOTE_IN	 CACHE_LINE

struct link {
	const struct adapter *adapter;
	struct destination *server; /* NULL on the server */
	struct plan plan;

	DAT_EVD_HANDLE completions, connections;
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
	uint64_t notes;
};

/* A connection request from dat-perf. */
struct request {
	DAT_CR_HANDLE cr;
	struct greeting greeting;
};

/* Creates the endpoint and posts its receives. */
void link_create(struct link *link, const struct adapter *adapter, const struct plan *plan);
void link_destroy(struct link *link);

/* An endpoint on the link's EVDs with room for @depth requests and as many receives. */
DAT_EP_HANDLE link_create_ep(const struct link *link, uint32_t depth);

/* connection.c: these two also make the idle connections. */
void link_connect(struct link *link, struct destination *server);
void link_accept(struct link *link, const struct request *request);
void link_disconnect(struct link *link);

/* Connections that carry nothing. */
DAT_EP_HANDLE extra_connect(struct link *link, enum purpose purpose);
DAT_EP_HANDLE extra_accept(struct link *link, enum purpose *purpose);
void extra_close(struct link *link, DAT_EP_HANDLE ep);

/* Waits without limit for a client. */
struct request await_first_request(const struct adapter *adapter);
struct request await_next_request(const struct adapter *adapter, uint32_t run);

#endif
