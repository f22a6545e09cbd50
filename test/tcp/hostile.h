/* The frame of a test in which the peer does wrong, while another connection must go on. */
#ifndef REDAPL_TEST_TCP_HOSTILE_H
#define REDAPL_TEST_TCP_HOSTILE_H

#include "test/tcp/peer.h"

/* Connects the peer to the server, and the client to another of the server's endpoints. */
struct peer begin_hostility(const struct mpa_terms *terms);
/* Expects the Terminate, the server's buffer untouched, and the other connection working. */
void end_hostility(const struct peer *peer, uint16_t code);

#define HOSTILE(suite, name, code)                                                                 \
	static void suite##_##name(struct peer *peer);                                             \
	TEST(suite, name)                                                                          \
	{                                                                                          \
		struct peer peer = begin_hostility(&usual_terms);                                  \
                                                                                                   \
		suite##_##name(&peer);                                                             \
		end_hostility(&peer, code);                                                        \
	}                                                                                          \
	static void suite##_##name(struct peer *peer)

#endif
