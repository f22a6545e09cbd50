/* Plays a requester on this host, which joins the shared memory and then writes to it at will. */
#ifndef REDAPL_TEST_TCP_LOCAL_PEER_H
#define REDAPL_TEST_TCP_LOCAL_PEER_H

#include "providers/tcp/memory/loan.h"
#include "providers/tcp/stream/shm.h"
#include "providers/tcp/wire/loan_record.h"
#include "test/tcp/peer.h"

struct local_peer {
	struct peer numbers; /* for send_frame() and the like */
	struct shm shm;
	int socket;
	uint64_t witness;
};

/* Both are of the provider's kind. */
int listen_on_name(uint64_t name);
int call_name(uint64_t name);
void send_memory(int socket, const uint64_t nonce[2], int fd);

/* Connects to the side's endpoint, and takes its ESTABLISHED. */
void join_side(struct local_peer *peer, struct side *side);
void leave_side(struct local_peer *peer);

/* These two return false if the ring is full. They ring the bell. */
bool put_record(struct local_peer *peer, enum record_kind kind, const void *bytes, size_t size);
/* Lends @source as the payload of @frame. */
bool put_loan(struct local_peer *peer, struct frame frame, const void *source);
void ring_bell(const struct local_peer *peer);

#endif
