/* Posting work requests, waiting for them in each mode, and checking their data. */
#ifndef PERF_TRANSFER_H
#define PERF_TRANSFER_H

#include "dat/tools/perf/conn.h"

/* Buffers are named by their offset, which is the same at both ends. */
static inline size_t out_slot(const struct conn *conn, uint64_t message)
{
	return conn->out + (message & conn->slot_mask) * conn->stride;
}

static inline size_t in_slot(const struct conn *conn, uint64_t message)
{
	return conn->in + (message & conn->slot_mask) * conn->stride;
}

/*
 * These wait for room in the queue. One request in a batch asks for a completion, and so does one
 * that is posted with @signal. A send of no bytes is a credit, a wake-up or the end of a stream.
 */
void post_send(struct conn *conn, size_t from, uint32_t size, bool signal);
void post_write(struct conn *conn, size_t from, size_t to, uint32_t size, bool signal);
void post_read(struct conn *conn, size_t from, size_t to, uint32_t size, bool signal);
void post_receive(struct conn *conn);
void fill_receive_queue(struct conn *conn);

/* Waits until no more than @outstanding requests remain, or no completion is to come. */
void await_requests(struct conn *conn, uint64_t outstanding);

/* Waits until @count messages have been received since the connection was made. */
void await_receives(struct conn *conn, uint64_t count);

/*
 * A tagged write ends in a byte that differs from that of the write before it, so that its target
 * can tell when it is there. A target that sleeps is woken by a send.
 */
#define TAG_LAST 0xff

/* Never TAG_LAST. Writes are numbered from 1, and tag_of(0) is what new memory holds. */
static inline uint8_t tag_of(uint64_t number)
{
	return number & 0x7f;
}

void post_tagged_write(struct conn *conn, size_t from, size_t to, uint32_t size);

/* Returns the byte at @tag once write @number has changed it. */
uint8_t await_tagged_write(struct conn *conn, size_t tag, uint64_t number);

/* Returns whether @tag ends the test. Fails the program unless it is that or @number's. */
bool is_last_tag(uint8_t tag, uint64_t number);

/* The bytes of verified traffic differ with the message's number and with the offset. */
void pattern_fill(uint8_t *data, size_t size, uint64_t message);

/* Fails the program at the first wrong byte. */
void pattern_check(const uint8_t *data, size_t size, uint64_t message);

#endif
