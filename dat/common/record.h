/*
 * What a process shows of its objects to dat-info: a memfd for each open device, with a record for
 * each object. The counters are the very ones that the data path keeps, so they are right even if
 * the process is stopped. No record holds a payload, a key, or a pointer that is followed.
 */
#ifndef REDAPL_RECORD_H
#define REDAPL_RECORD_H

#include "dat/common/address.h"

/* The memfd's name. Its number changes with any layout or meaning in this file. */
#define RECORD_FILE_PREFIX "redapl-records-"
#define RECORD_FILE_NAME   RECORD_FILE_PREFIX "1"

/* The file is a row of chunks. In each, records follow one another until one has a size of 0. */
enum {
	RECORD_CHUNK = 64 * 1024,
	/* Half a page, or a CPU would take a record's stores for its object's, and stall. */
	RECORD_FIRST = 2048,
};

enum record_kind {
	RECORD_FREE,
	RECORD_IA,
	RECORD_SP,
	RECORD_EP,
	RECORD_EVD,
	RECORD_CNO,
	RECORD_SRQ,
	RECORD_KINDS
};

/* Members are aligned by hand, so that programs of 32 and 64 bits agree. */
struct record {
	uint16_t size;
	uint16_t kind;
	uint32_t sleepers; /* threads that wait on it */
	uint64_t handle, ia;
};

struct counter {
	uint64_t count, bytes;
};

struct ia_record {
	struct record head;
	struct counter registered; /* its LMRs */
	union address address, second_address;
	char name[256], provider[16], device[64];
	uint8_t port_down, unused[7];
};

struct sp_record {
	struct record head;
	uint64_t qualifier, evd;
	int32_t unanswered, unused;
};

enum {
	RECORD_EVD_COUNTERS = 10 /* by DAT_EVD_COUNTERS */
};

struct evd_record {
	struct record head;
	int32_t count, length;
	uint64_t counters[RECORD_EVD_COUNTERS];
	uint32_t flags, unused;
};

struct cno_record {
	struct record head;
	uint64_t waits;
};

struct srq_record {
	struct record head;
	int32_t available; /* posted, and not known to be taken */
	int32_t depth;
};

enum {
	RECORD_OPCODES = 8,
	RECORD_SEND_OPCODES = 3, /* these come first */
	RECORD_ARRIVALS = 4,
};

enum ep_record_flags {
	RECORD_DATAGRAM = 1 << 0,
	RECORD_RDMA = 1 << 1,	       /* a completion shows only once the device is polled */
	RECORD_LACKS_RECEIVE = 1 << 2, /* a send of the peer's waits for one */
	RECORD_PEER_LACKS_RECEIVE = 1 << 3,
};

struct ep_record {
	struct record head;
	/* The data path keeps these. They outlast a reset of the endpoint. */
	struct counter receives_posted, sends_arrived;
	uint32_t requests_done;	      /* of @posted */
	uint32_t other_receives_done; /* of @receives_posted, besides @sends_arrived */
	struct counter posted[RECORD_OPCODES], arrived[RECORD_ARRIVALS];

	/* The rest is as at the last look: on a change of state, or by a timer. */
	uint64_t request_evd, receive_evd, connect_evd, srq;
	uint64_t local_qualifier, remote_qualifier;
	union address peer;
	uint32_t last_event; /* that ended the connection */
	char path[16];
	uint16_t state, flags;
	uint32_t unsignalled; /* the newest requests, of which the device will say nothing */
	uint32_t position, peer_position;
	/* Nanoseconds of CLOCK_MONOTONIC. Each is of the look that first saw the counts so. */
	uint64_t looked_at, still_since, requests_since;
	uint32_t seen_posted, seen_done, seen_received, unused;
};

static inline uint32_t record_requests_posted(const struct ep_record *ep)
{
	uint64_t count = 0;

	for (int opcode = 0; opcode < RECORD_OPCODES; opcode++)
		count += ep->posted[opcode].count;
	return (uint32_t)count;
}

static inline uint32_t record_receives_done(const struct ep_record *ep)
{
	return (uint32_t)ep->sends_arrived.count + ep->other_receives_done;
}

static inline int32_t record_pending_requests(const struct ep_record *ep)
{
	return (int32_t)(record_requests_posted(ep) - ep->requests_done);
}

/* Unless it has an SRQ. */
static inline int32_t record_pending_receives(const struct ep_record *ep)
{
	return (int32_t)((uint32_t)ep->receives_posted.count - record_receives_done(ep));
}

/* Whether @still_since holds yet. */
static inline bool record_is_still(const struct ep_record *ep)
{
	return ep->seen_posted == record_requests_posted(ep) &&
	       ep->seen_done == ep->requests_done && ep->seen_received == record_receives_done(ep);
}

/* Whether @requests_since does: some were pending then, and none has finished. */
static inline bool record_requests_wait(const struct ep_record *ep)
{
	return ep->seen_posted != ep->seen_done && ep->seen_done == ep->requests_done;
}

#endif
