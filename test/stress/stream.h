/* A steady stream of long messages, each checked, with several in flight. */
#ifndef REDAPL_TEST_STRESS_STREAM_H
#define REDAPL_TEST_STRESS_STREAM_H

#include "test/stress/stress.h"

enum {
	STREAM_DEPTH = 4,
	STREAM_MESSAGE = 96 * 1024,
	STREAM_BUFFER = STREAM_DEPTH * STREAM_MESSAGE,
};

/* Opens it with a buffer of STREAM_BUFFER bytes. */
void open_for_stream(struct side *side);

/* These post until STREAM_DEPTH are outstanding. */
void top_up_sends(const struct side *side, struct tally *sends);
void top_up_receives(const struct side *side, struct tally *receives);

/* Posts more than the sockets of tcp hold. */
void flood_with_sends(const struct side *side, struct tally *sends);

/* These go on until @count have succeeded in all, or one fails. They leave work posted. */
void stream_out(const struct side *side, struct tally *sends, uint64_t count);
void stream_in(const struct side *side, struct tally *receives, uint64_t count);

#endif
