/* The input stream: short payloads pass through the staging buffer, long ones go into place. */
#include "providers/tcp/input.h"

#include <errno.h>
#include <string.h>

#include "providers/tcp/device.h"
#include "providers/tcp/link.h"
#include "providers/tcp/socket.h"

enum {
	READS_PER_TURN = 20,
	BULK_PAYLOAD = 16 * 1024,
	FULL_PAYLOAD = 48 * 1024, /* as in a message of several packets */
	/* Past a long payload: its tail and trailer, a confirmation or two, the next header. */
	LOOKAHEAD = 256,
};

_Static_assert(TAIL_SIZE + FRAME_TRAILER_MAX <= FRAME_HEADER_MAX, "a tail fits the carry");
_Static_assert((int)TERMINATE_PAYLOAD_MAX <= (int)TAIL_SIZE, "a Terminate arrives in one part");

bool input_enable_crc(struct transport_link *link)
{
	link->rx.long_carry = malloc(FRAME_SIZE_MAX);
	link->crc = link->rx.long_carry;
	return link->crc;
}

void input_free(struct transport_link *link)
{
	free(link->rx.long_carry);
}

static RARE void first_frame_arrived(struct transport_link *link)
{
	link->tx.muted = false;
	if (link->phase == PHASE_ACCEPTED) {
		link->phase = PHASE_OPEN;
		core_link_established(link->ep, NULL);
	}
}

/* This and the next return how many bytes they used, which is 0 if they need more. */
static size_t begin_frame(struct transport_link *link, const uint8_t *bytes, size_t size)
{
	struct input *rx = &link->rx;
	size_t used = 0;
	enum fault fault;

	if (link->crc && (size < sizeof(uint16_t) || size < frame_size(bytes)))
		return 0;
	if (link->crc && !frame_crc_matches(bytes))
		fault = FAULT_CRC;
	else
		fault = frame_decode_header(bytes, size, &rx->frame, &used);
	if (unlikely(fault))
		link_fault(link, fault, NULL);
	if (fault || !used)
		return 0;

	if (unlikely(link->tx.muted))
		first_frame_arrived(link);
	rx->within_frame = true;
	rx->done = 0;
	if (rx->frame.length)
		rx->bulk = rx->frame.length >= BULK_PAYLOAD && !link->crc;
	if (unlikely(hold_is_needed(link, &rx->frame)))
		rx->held = hold_add(link, &rx->frame);
	else
		deliver_begin(link, &rx->frame);
	return used;
}

/* How much of the payload can be stored ahead of its tail, which waits for the frame's end. */
static uint32_t body_left(const struct input *rx)
{
	uint32_t left = rx->frame.length - rx->done;

	return left - MIN(left, TAIL_SIZE);
}

static size_t continue_frame(struct transport_link *link, const uint8_t *bytes, size_t size)
{
	struct input *rx = &link->rx;
	uint32_t left = rx->frame.length - rx->done;
	size_t rest = left + frame_trailer_size(&rx->frame);
	bool ends = size >= rest;
	uint32_t part = ends ? left : (uint32_t)MIN(size, body_left(rx));

	if (unlikely(rx->held))
		memcpy(rx->held->payload + rx->done, bytes, part);
	else if (ends)
		deliver_rest(link, &rx->frame, rx->done, bytes);
	else if (part)
		deliver_part(link, &rx->frame, rx->done, bytes, part);
	rx->done += part;
	if (!ends)
		return part;

	rx->within_frame = false;
	if (unlikely(rx->held)) {
		rx->held = NULL;
		hold_release(link);
	}
	return rest;
}

static void parse(struct transport_link *link, uint8_t *fresh, size_t size)
{
	struct input *rx = &link->rx;
	uint8_t *carry = link->crc ? rx->long_carry : rx->carry;
	uint8_t *bytes = fresh - rx->carried;
	size_t used;

	if (rx->carried)
		memcpy(bytes, carry, rx->carried);
	size += rx->carried;
	do {
		used = rx->within_frame ? continue_frame(link, bytes, size)
					: begin_frame(link, bytes, size);
		if (unlikely(!link_is_live(link)))
			return;
		bytes += used;
		size -= used;
	} while (used && size);
	rx->carried = (uint32_t)size;
	if (size)
		memcpy(carry, bytes, size);
}

/* The memory that the next @size bytes of the stream belong in. */
static bool find_target(struct transport_link *link, uint32_t size, struct pieces *target)
{
	struct input *rx = &link->rx;

	if (likely(!rx->held))
		return deliver_target(link, &rx->frame, rx->done, size, target);
	target->count = 1;
	target->at[0] = (struct iovec){ rx->held->payload + rx->done, size };
	return true;
}

enum harvest {
	HARVEST_NONE,
	HARVEST_ALL,
	HARVEST_SOME, /* the socket may hold more */
};

static enum harvest read_once(struct transport_link *link)
{
	struct input *rx = &link->rx;
	uint8_t *fresh = link->transport->staging + FRAME_SIZE_MAX;
	size_t window = rx->bulk ? LOOKAHEAD : READ_SIZE;
	uint32_t direct = rx->within_frame ? body_left(rx) : 0;
	struct pieces target;
	ssize_t got;

	target.count = 0;
	if (direct && !find_target(link, direct, &target))
		return HARVEST_ALL;
	target.at[target.count++] = (struct iovec){ fresh, window };
	got = socket_receive(link->fd, target.at, target.count);
	if (got <= 0) {
		if (got < 0 && errno == EAGAIN)
			return HARVEST_NONE;
		link_lost(link, got ? errno : 0);
		return HARVEST_ALL;
	}
	rx->done += (uint32_t)MIN((size_t)got, direct);
	if ((size_t)got > direct)
		parse(link, fresh, (size_t)got - direct);
	return (size_t)got == direct + window ? HARVEST_SOME : HARVEST_ALL;
}

static bool within_long_message(const struct input *rx)
{
	return rx->frame.length >= FULL_PAYLOAD && (rx->within_frame || !rx->frame.last);
}

OUT_OF_LINE HOT_PATH bool input_read(struct transport_link *link)
{
	enum harvest harvest = HARVEST_SOME;
	int reads = 0;

	while (harvest == HARVEST_SOME && reads < READS_PER_TURN && link_is_live(link) &&
	       !hold_stops_reading(link)) {
		harvest = read_once(link);
		reads += harvest != HARVEST_NONE;
	}
	if (!reads || !link_is_live(link))
		return reads;
	/* We have time to spare. Within one host, the sender's CPU would do this otherwise. */
	if (harvest != HARVEST_SOME && within_long_message(&link->rx))
		socket_acknowledge(link->fd);
	pace_received(link);
	return true;
}
