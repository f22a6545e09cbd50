/* A simulated fabric that loses, delays and duplicates datagrams, and overflows receive queues. */
#ifndef REDAPL_TEST_DCM_FABRIC_H
#define REDAPL_TEST_DCM_FABRIC_H

#include "providers/verbs/dcm/message.h"

#define STEP (10 * MILLISECOND)

struct packet {
	struct packet *next;
	uint8_t size;
	uint8_t wire[DCM_SENT_MAX];
};

struct fabric_counts {
	uint64_t sent, overflowed;
	uint64_t held; /* on their way, or in a queue */
};

extern struct fabric_counts fabric_counts;

void fabric_open(unsigned ranks, unsigned queue_size, uint64_t seed);
void fabric_close(void);
void fabric_send(unsigned rank, const uint8_t *wire, size_t size);
/* Moves what arrives in the next step into the queues. */
void fabric_step(void);
/* NULL if the rank's queue is empty. The packet lasts until the next call. */
const struct packet *fabric_receive(unsigned rank);

#endif
