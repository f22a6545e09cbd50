/*
 * Checks whose two ends are separate processes, on two hosts or on one. Both run the same function.
 * The near end makes the connections, and the far end accepts them.
 */
#ifndef REDAPL_CHECK_ENDS_H
#define REDAPL_CHECK_ENDS_H

#include "test/fixture/fixture.h"

/* The near end leads. */
#define ONE_WAY(name)                                                                              \
	static void name(bool leads);                                                              \
	TEST(across, name)                                                                         \
	{                                                                                          \
		run_both_ends(name, true);                                                         \
	}                                                                                          \
	static void name(bool leads)

/* Two checks, with each end leading in one. */
#define EACH_WAY(name)                                                                             \
	static void name(bool leads);                                                              \
	TEST(across, name##_from_here)                                                             \
	{                                                                                          \
		run_both_ends(name, true);                                                         \
	}                                                                                          \
	TEST(across, name##_from_there)                                                            \
	{                                                                                          \
		run_both_ends(name, false);                                                        \
	}                                                                                          \
	static void name(bool leads)

/* More than this tells nothing new, and some devices pay for each in the depth of a queue. */
#define SEGMENTS_TRIED 16

/* What an adapter offers. */
struct terms {
	int private_data_max, segments, read_segments;
	bool immediates, atomics, datagrams, srqs, pz_windows, ep_windows;
	bool waiting_sends; /* for a receive */
};

/* This end, which is open, and a copy of the other: its address, its qualifier and its buffer. */
extern struct side *const own;
extern struct side peer;
/* What both adapters offer. */
extern struct terms shared;

/* Makes the next check one end of two hosts'. Otherwise it forks its far end. */
void use_channel(int connection, bool near);
void run_both_ends(void (*body)(bool leads), bool near_leads);
/* A body for run_test(), which does not pass if the two adapters can have no connection. */
void match_adapters(void);
/* And not merely because the other end has gone. */
bool failed_by_itself(const struct result *end);

/* Both ends call each of the rest at the same step. */
void need(bool offered, const char *reason);
void keep_step(void);
void exchange(const void *mine, void *yours, size_t size);
/* Makes @buffer the one that the other end knows as peer.buffer. */
void offer_buffer(const struct buffer *buffer);
/* Connects the endpoint of @side, which is *own or a sibling. */
void connect_ends(const struct side *side);

/* For the near end. A failure comes, with its log line, before the wait for it runs out. */
void ask_peer(const struct side *side, int size, const void *data);

#endif
