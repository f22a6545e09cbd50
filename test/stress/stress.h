/* What the stress tests share. */
#ifndef REDAPL_TEST_STRESS_H
#define REDAPL_TEST_STRESS_H

#include "test/fixture/fixture.h"

/* What shorten_timeouts() sets, in microseconds. */
enum {
	PEER_TIMEOUT = 2000000,
	HANDSHAKE_TIMEOUT = 500000, /* to connect and to disconnect */
	ACK_TIMEOUT = 8 * 268436,   /* with its retries */
};

/* Before the process opens an adapter. */
void set_milliseconds(const char *name, int microseconds);
void shorten_timeouts(void);

/* The stated time for a connection to break once its peer's host is silent. */
int64_t silence_limit(const struct side *side);

/* Connects the server's IA to another in this process. That connection must survive the test. */
void connect_bystander(void);
/* Lets this long pass with no event for the side, while the bystander, if any, carries data. */
void expect_no_event_for(const struct side *side, int64_t duration);
/* The same until a connection event comes, at most SLACK_US after the time @due. */
DAT_EVENT_NUMBER await_end(const struct side *side, int64_t due);

/* Requests or receives are posted with cookies that count up from 0. */
struct tally {
	uint64_t posted, completed, succeeded;
};

/* Takes a completion, which must be the next in order. None may succeed after one has failed. */
bool take_completion(DAT_EVD_HANDLE evd, struct tally *tally);
/* All that was posted has completed by now, and only once. */
void take_remaining(DAT_EVD_HANDLE evd, struct tally *tally);

#endif
