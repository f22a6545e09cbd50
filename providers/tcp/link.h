/* One connection: its socket, its queues, and how far each direction has come. */
#ifndef REDAPL_TCP_LINK_H
#define REDAPL_TCP_LINK_H

#include "dapl/list.h"
#include "providers/tcp/deliver.h"
#include "providers/tcp/hold.h"
#include "providers/tcp/input.h"
#include "providers/tcp/pace.h"
#include "providers/tcp/ring.h"
#include "providers/tcp/transmit.h"
#include "providers/tcp/watchdog.h"

enum {
	READS_MAX = 64,
	/* Read slots beyond the consumer's, for the empty reads that confirm sends and writes. */
	CONFIRMATION_SLOTS = 4,
};

enum phase {
	PHASE_NEW,
	PHASE_CONNECTING,
	PHASE_REQUESTED,
	PHASE_ACCEPTED, /* established by the peer's first frame */
	PHASE_OPEN,
	PHASE_ENDED,
};

struct transport_link {
	struct transport *transport;
	struct ep *ep;
	const struct transport_pd *pd;
	struct transport_srq *srq;
	enum phase phase;
	int fd;
	uint32_t epoll_events; /* 0 unless the engine has the socket */
	uint16_t local_port;
	uint16_t read_slots;	 /* how many reads the peer takes at once */
	uint16_t consumer_reads; /* how many of those may be the consumer's */
	bool confirms;		 /* or else sends and writes complete when TCP takes them */
	bool crc;
	bool closing; /* the core knows of the end already */

	struct ring requests;  /* struct posted_request */
	struct ring awaited;   /* struct awaited: our reads and atomics that are on the wire */
	struct ring receives;  /* struct posted_receive */
	struct ring responses; /* struct frame: the peer's reads, and the results of its atomics */
	uint32_t fetches_done; /* the consumer's reads and atomics that have completed */

	struct transmitter tx;
	struct pace pace;
	struct input rx;
	struct delivery delivery;
	struct hold hold;
	struct vigil vigil;
	struct list starved_node; /* on its SRQ's list of links that wait for a buffer */
	struct attempt *attempt;  /* while it connects */
};

static inline bool link_is_live(const struct transport_link *link)
{
	return link->phase != PHASE_ENDED;
}

/* Each of these closes the socket and tells the core, which then closes the link. */
void link_end(struct transport_link *link, enum link_end end, const char *why,
	      const struct private_data *data);
/* The stream ended, with @error or with 0. */
void link_lost(struct transport_link *link, int error);
/* Sends a Terminate, which quotes @culprit unless that is NULL. */
void link_fault(struct transport_link *link, enum fault fault, const struct frame *culprit);

#endif
