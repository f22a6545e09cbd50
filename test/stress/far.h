/* What the link tests and the far host agree on. */
#ifndef REDAPL_TEST_STRESS_FAR_H
#define REDAPL_TEST_STRESS_FAR_H

#include "test/stress/stream.h"

/* Both hosts are made for the test, and each calls its end of the link this. */
#define LINK	    "rdma0"
#define FAR_ADDRESS "198.51.100.2"

enum {
	FAR_QUALIFIER = 4000
};

/* A request's private data. The far host's answer carries its struct buffer. */
enum errand {
	STAY_IDLE,
	RECEIVE_STREAM,
	SEND_STREAM,
	LOSE_PACKETS, /* 1% of them, while this connection lasts */
};

/* Drops this share of the link's packets in one direction. Both hosts use the same means. */
void lose_packets(const struct side *side, int percent);
/* Whether any have been dropped since. */
bool packets_were_lost(const struct side *side);

#endif
