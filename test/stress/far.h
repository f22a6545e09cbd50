/* What the link tests and the far host agree on. */
#ifndef REDAPL_TEST_STRESS_FAR_H
#define REDAPL_TEST_STRESS_FAR_H

#include "test/stress/stream.h"

/* Both hosts are made for the test, and each calls its end of the link this. */
#define LINK "rdma0"

enum {
	FAR_QUALIFIER = 4000, /* a process there with shortened timeouts */
	DEFAULTS_QUALIFIER,   /* and one with none changed */
	REQUEST_MAX = 64,
};

/* What the file that $FAR_HOST_FILE names holds, once the far host listens. */
struct far_addresses {
	union ia_address by_qualifier[2]; /* from FAR_QUALIFIER */
};

/* Begins a request's private data, whose size seeds the rest. The reply is a struct buffer. */
enum errand {
	STAY_IDLE,
	GREET, /* with an empty message, once established */
	RECEIVE_STREAM,
	/*
	 * Each message is a byte: the percentage to lose from now on. Its answer is a byte that
	 * says whether any were lost since the last.
	 */
	LOSE_PACKETS,
	SEND_STREAM,
	FLOOD, /* see flood_with_sends() */
};

/* Drops this share of the link's packets in one direction. Both hosts use the same means. */
void lose_packets(const struct side *side, int percent);
/* Whether any have been dropped since. */
bool packets_were_lost(const struct side *side);

#endif
