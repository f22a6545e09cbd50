/* MPA's request and reply (RFC 5044 and 6581), which open a connection. Pure functions. */
#ifndef REDAPL_TCP_WIRE_MPA_H
#define REDAPL_TCP_WIRE_MPA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	MPA_HEADER_SIZE = 20,
	MPA_DATA_MAX = 512,
	MPA_SIZE_MAX = MPA_HEADER_SIZE + MPA_DATA_MAX,
};

/* In a request from this host: where to send shared memory, and the proof to send with it. */
struct shm_offer {
	uint64_t name; /* 0 for no offer */
	uint64_t nonce[2];
};

enum mpa_kind {
	MPA_REQUEST,
	MPA_REPLY,
};

struct mpa_terms {
	uint8_t revision;
	bool markers, crc, rejected;
	bool is_redapl; /* the sender is this provider: a mark follows its private data */
	/* Its DAPL_PEER_TIMEOUT_MS, before that mark. Not 0 says that it takes every enum ack. */
	uint32_t timeout_ms;
	struct shm_offer shm; /* before that */
	bool enhanced;	      /* the rest is present */
	bool peer_to_peer;
	bool ready_by_write, ready_by_read; /* the form of the ready-to-receive message */
	uint16_t reads_in, reads_out;
};

struct mpa_message {
	struct mpa_terms terms;
	const uint8_t *data;
	size_t size;
};

size_t mpa_encode(uint8_t wire[MPA_SIZE_MAX], enum mpa_kind kind,
		  const struct mpa_message *message);

/*
 * How many bytes must follow the @size at @wire, or -1 if those cannot begin a message. With 0,
 * @message is filled in, and points into @wire.
 */
int mpa_decode(const uint8_t *wire, size_t size, enum mpa_kind kind, struct mpa_message *message);

#endif
