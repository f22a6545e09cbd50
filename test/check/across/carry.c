/* Moves data from one end to the other, and checks each byte of it and around it. */
#include "test/check/across/carry.h"

#include <string.h>

/* Before and between segments. It is odd, so that few are aligned. */
#define GAP 3

/* Segments of nearly equal length, which run backwards through a buffer. */
struct layout {
	size_t length;
	int count;
};

static size_t stride(struct layout layout)
{
	return layout.length / layout.count + 1 + GAP;
}

static size_t span(struct layout layout)
{
	return GAP + layout.count * stride(layout);
}

static size_t offset_of(struct layout layout, int segment)
{
	return GAP + (layout.count - 1 - segment) * stride(layout);
}

static size_t length_of(struct layout layout, int segment)
{
	return layout.length / layout.count + ((size_t)segment < layout.length % layout.count);
}

static void lay_out(uint8_t *bytes, struct layout layout, unsigned seed)
{
	static uint8_t message[CARRIED_MAX];
	const uint8_t *next = message;

	fill(message, layout.length, seed);
	memset(bytes, 0, span(layout));
	for (int i = 0; i < layout.count; next += length_of(layout, i++))
		memcpy(bytes + offset_of(layout, i), next, length_of(layout, i));
}

static void check_laid_out(const uint8_t *bytes, struct layout layout, unsigned seed)
{
	static uint8_t wanted[CARRY_BUFFER_SIZE];

	lay_out(wanted, layout, seed);
	check_bytes("wrong data", bytes, wanted, span(layout));
}

static DAT_LMR_TRIPLET *list_segments(const struct side *side, struct layout layout)
{
	static DAT_LMR_TRIPLET list[SEGMENTS_TRIED];

	for (int i = 0; i < layout.count; i++)
		list[i] = *LOCAL(side->buffer, offset_of(layout, i), length_of(layout, i));
	return list;
}

/* A write's target hears of it by a send, which cannot overtake it. */
static size_t last_byte(const struct side *side)
{
	return side->buffer.size - 1;
}

static void lead(const struct side *side, enum operation operation, struct layout layout)
{
	DAT_LMR_TRIPLET *list = list_segments(side, layout);
	const DAT_RMR_TRIPLET *remote = REMOTE(peer.buffer, GAP, layout.length);

	keep_step();
	if (operation == SEND)
		CHECK_OK(dat_ep_post_send(side->ep, layout.count, list, COOKIE(1), 0));
	else if (operation == WRITE)
		CHECK_OK(
			dat_ep_post_rdma_write(side->ep, layout.count, list, COOKIE(1), remote, 0));
	else
		CHECK_OK(dat_ep_post_rdma_read(side->ep, layout.count, list, COOKIE(1), remote, 0));
	if (operation == WRITE)
		post_send(side, last_byte(side), 1, 2);
	expect_request(side, 1, layout.length);
	if (operation == WRITE)
		expect_request(side, 2, 1);
	if (operation == READ)
		keep_step();
}

static void follow(const struct side *side, enum operation operation, struct layout layout)
{
	if (operation == SEND)
		CHECK_OK(dat_ep_post_recv(side->ep, layout.count, list_segments(side, layout),
					  COOKIE(3), 0));
	if (operation == WRITE)
		post_recv(side, last_byte(side), 1, 3);
	keep_step();
	if (operation == READ)
		keep_step();
	else
		expect_receive(side, 3, operation == SEND ? layout.length : 1);
}

void carry(const struct side *side, bool leads, enum operation operation, size_t length,
	   int segments)
{
	static const char *const names[] = { "send", "write", "read" };
	static unsigned seed;
	/* A receive is cut in other places than its send. */
	const int far_segments = operation == SEND && segments > 1 ? segments - 1 : 1;
	const struct layout layout = { length, leads ? segments : far_segments };
	const bool is_source = leads != (operation == READ);

	note_step("a %s of %zu bytes in %d segments", names[operation], length, segments);
	seed++;
	if (is_source)
		lay_out(side->buffer.bytes, layout, seed);
	else
		memset(side->buffer.bytes, 0, span(layout));
	(leads ? lead : follow)(side, operation, layout);
	if (!is_source)
		check_laid_out(side->buffer.bytes, layout, seed);
}

void expect_no_access(bool leads, enum operation operation)
{
	const bool is_source = leads != (operation == READ);
	const size_t length = 100;

	note_step("a request that must be refused");
	memset(own->buffer.bytes, is_source ? 0xee : 0, length);
	keep_step();
	if (leads) {
		CHECK_OK((operation == READ ? try_read : try_write)(own, &peer.buffer, 0, length, 1,
								    0));
		expect_request_refused(1);
	} else {
		expect_connection_end(own);
	}
	if (!is_source)
		check_zero(own->buffer.bytes, length);
}
