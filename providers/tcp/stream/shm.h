/*
 * The memory that the two ends of a connection on one host share: a ring of records each way, and
 * a few words for each end. The peer can change any of it at any time, and is never trusted.
 */
#ifndef REDAPL_TCP_STREAM_SHM_H
#define REDAPL_TCP_STREAM_SHM_H

#include <sys/uio.h>

#include "dapl/os/base.h"

enum {
	SHM_RING_MIN = 16 * 1024,
	SHM_RING_MAX = 16 * 1024 * 1024,
	SHM_WORDS_SIZE = 4096, /* follows the rings, so a read a little past their end is safe */
	SHM_APART = 2 * CACHE_LINE, /* CPUs fetch lines in pairs */
};

/* One end's. Words that change at different times are apart. */
struct shm_words {
	_Alignas(SHM_APART) uint32_t placed;	 /* messages, as ACK_PLACED counts them */
	_Alignas(SHM_APART) uint32_t consumed;	 /* of the peer's ring, roughly */
	_Alignas(SHM_APART) uint32_t loan;	 /* see loan.h */
	_Alignas(SHM_APART) uint32_t wants_bell; /* the peer clears it, and rings */
	uint32_t wants_room;
	int32_t cpu;	 /* on which it last moved much */
	uint32_t pulls;	 /* it takes loans */
	uint32_t joined; /* the requester uses this memory, and not TCP */
};

enum record_kind {
	RECORD_NONE,
	RECORD_FRAMES,
	RECORD_LOAN,
	RECORD_SKIP, /* to the ring's start */
	RECORD_CORRUPT,
};

/* A record starts on a cache line, with this, and does not wrap. */
struct record_header {
	uint32_t tag; /* its position plus 1, stored last */
	uint32_t size_and_kind;
	uint32_t placed; /* the writer's word, whose line then need not move */
};

enum {
	RECORD_KIND_BITS = 2
};

struct record {
	const uint8_t *bytes;
	uint32_t size;
	uint32_t placed;
};

struct shm {
	uint8_t *memory; /* NULL unless it is mapped */
	uint8_t *out;
	const uint8_t *in;
	struct shm_words *own, *peer;
	uint32_t ring_size;
	uint16_t inode; /* its low bits, for TSan */
	/* Positions run on, and may wrap. */
	uint32_t written, peer_consumed;
	uint32_t consumed, published;
	uint32_t placed;
	uint32_t room_wanted; /* by the last record, which did not fit; or 0 */
};

/* The acceptor's. Returns a descriptor for the requester, or -1 with errno set. */
int shm_create(struct shm *shm, uint32_t ring_size);
/* False, with errno set, also if @fd is not what shm_create() makes. */
bool shm_attach(struct shm *shm, int fd);
void shm_detach(struct shm *shm);

/* A record of up to 3/8 of the ring fits once the peer has read the others. Room is kept for a
 * short @last one. False if it does not fit now. */
bool shm_write(struct shm *shm, enum record_kind kind, const struct iovec *iov, unsigned count,
	       bool last);
/* The same in two steps, for a record that is built in place. *@room may well be 0. */
uint8_t *shm_begin_record(struct shm *shm, uint32_t *room);
void shm_end_record(struct shm *shm, enum record_kind kind, uint32_t size);
/* Whether the record that did not fit would now. */
bool shm_has_room(struct shm *shm);

/* False if that is no change. */
bool shm_set_placed(struct shm *shm, uint32_t placed);
uint32_t shm_peer_placed(const struct shm *shm);

bool shm_has_record(const struct shm *shm);
/* Only after shm_has_record(). RECORD_SKIP needs only shm_consume(). */
enum record_kind shm_peek(const struct shm *shm, struct record *record);
/* True if the peer waits for the room that this has made. */
bool shm_consume(struct shm *shm, const struct record *record);

/* If so, waiting for the peer without sleeping would only keep it from running. */
bool shm_shares_cpu(const struct shm *shm);

/* Whoever asks must then look once more for news. */
void shm_ask_for_bell(struct shm *shm);
void shm_decline_bell(struct shm *shm);
bool shm_awaits_bell(const struct shm *shm);
/* After giving the peer news: whether it would miss that. */
bool shm_peer_awaits_bell(const struct shm *shm);
/* The same, and if so the caller must ring. */
bool shm_claim_bell(struct shm *shm);

#endif
