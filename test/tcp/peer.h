/* A peer that is a bare socket: it can send anything, and sees all that the provider sends. */
#ifndef REDAPL_TEST_TCP_PEER_H
#define REDAPL_TEST_TCP_PEER_H

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "providers/tcp/wire/ack.h"
#include "providers/tcp/wire/mpa.h"
#include "test/fixture/fixture.h"

struct peer {
	int fd;
	bool crc;
	uint32_t sends, reads;
	struct mpa_terms terms; /* the provider's */
};

/* What redapl itself asks for, with 8 reads each way. */
extern const struct mpa_terms usual_terms;
/* The payload of the frame that was read last. */
extern uint8_t payload[FRAME_SIZE_MAX];

/* A TCP connection to the side's PSP, on which nothing has been said. */
struct peer dial(struct side *side);
/* A listening socket, and a side that stands for it in try_connect(). */
int listen_as(struct side *stand_in);
struct peer pick_up(int listener);

void send_greeting(const struct peer *peer, enum mpa_kind kind, const struct mpa_terms *terms);
/* Sets the peer's terms, and returns the size of the private data, which goes in the payload. */
size_t expect_greeting(struct peer *peer, enum mpa_kind kind);
/* The handshake up to the reply, on the side's endpoint. */
struct peer get_accepted(struct side *side, const struct mpa_terms *terms);
/* All of it. */
struct peer connect_peer(struct side *side, const struct mpa_terms *terms);
/* Opens the server and connects to it on the usual terms. */
struct peer open_with_peer(void);
/* The same as release 1.0, which knows no acknowledgement but ACK_HOLD. */
struct peer open_with_peer_of_one_mark(void);

/* Whole messages, which take the peer's next sequence number. */
struct frame send_frame(struct peer *peer, size_t length);
struct frame write_frame(const struct buffer *target, size_t offset, size_t length);
struct frame read_frame(struct peer *peer, const struct buffer *source, size_t offset,
			size_t length);
struct frame confirmation_frame(struct peer *peer);
struct frame add_frame(struct peer *peer, const struct buffer *target, size_t offset);
struct frame response_frame(const struct frame *read);

/* The payload is fill()'s pattern 1. */
size_t encode(const struct peer *peer, struct frame frame, uint8_t *wire);
void put_frame(const struct peer *peer, struct frame frame);
void put_bytes(const struct peer *peer, const void *bytes, size_t size);

struct frame next_frame(const struct peer *peer);
/* Skips empty writes. */
struct frame expect_frame(const struct peer *peer, enum rdmap_opcode opcode);
/* Skips other empty writes, and returns its number. */
uint32_t expect_ack(const struct peer *peer, enum ack ack);
struct frame expect_confirmation(const struct peer *peer);
/* Returns once the provider has carried out all that was sent. */
void confirm(struct peer *peer);
/* Nothing but empty writes for a while. */
void expect_silence(const struct peer *peer);
void expect_closed(const struct peer *peer);
/* A Terminate with this layer, type and error; the end of the stream; BROKEN on the side. */
void expect_terminate(const struct peer *peer, const struct side *side, uint16_t code);

#endif
