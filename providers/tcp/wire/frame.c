/* Encoding and checking frames (RFC 5044, 5041, 5040 and 7306). */
#include "providers/tcp/wire/frame.h"

#include <sys/param.h>

#include "dapl/os/bytes.h"
#include "providers/tcp/wire/crc32c.h"

enum {
	LENGTH_SIZE = 2,
	AT_DDP_CONTROL = 2,
	AT_RDMAP_CONTROL = 3,
	AT_KEY = 4,
	AT_TAGGED_OFFSET = 8,
	AT_QUEUE = 8,
	AT_SEQUENCE = 12,
	AT_MESSAGE_OFFSET = 16,
	CRC_SIZE = 4,
};

enum {
	DDP_TAGGED = 0x80,
	DDP_LAST = 0x40,
	DDP_VERSION_MASK = 0x03,
	DDP_VERSION = 0x01,
	RDMAP_VERSION_MASK = 0xc0,
	RDMAP_VERSION = 0x40,
	RDMAP_OPCODE_MASK = 0x0f,
	ATOMIC_OPERATION_MASK = 0x0f,
};

static const struct layout {
	uint8_t queue, header_size;
	uint16_t payload_max;
} layouts[RDMAP_OPCODES] = {
	[RDMAP_WRITE] = { QUEUE_TAGGED, FRAME_TAGGED_SIZE, UINT16_MAX },
	[RDMAP_READ_REQUEST] = { QUEUE_READ, FRAME_UNTAGGED_SIZE + 28, 0 },
	[RDMAP_READ_RESPONSE] = { QUEUE_TAGGED, FRAME_TAGGED_SIZE, UINT16_MAX },
	[RDMAP_SEND] = { QUEUE_SEND, FRAME_UNTAGGED_SIZE, UINT16_MAX },
	[RDMAP_SEND_INVALIDATE] = { QUEUE_SEND, FRAME_UNTAGGED_SIZE, UINT16_MAX },
	[RDMAP_SEND_SOLICITED] = { QUEUE_SEND, FRAME_UNTAGGED_SIZE, UINT16_MAX },
	[RDMAP_SEND_SOLICITED_INVALIDATE] = { QUEUE_SEND, FRAME_UNTAGGED_SIZE, UINT16_MAX },
	[RDMAP_TERMINATE] = { QUEUE_TERMINATE, FRAME_UNTAGGED_SIZE, TERMINATE_PAYLOAD_MAX },
	[RDMAP_IMMEDIATE] = { QUEUE_SEND, FRAME_UNTAGGED_SIZE + 8, 0 },
	[RDMAP_IMMEDIATE_SOLICITED] = { QUEUE_SEND, FRAME_UNTAGGED_SIZE + 8, 0 },
	[RDMAP_ATOMIC_REQUEST] = { QUEUE_READ, FRAME_UNTAGGED_SIZE + 52, 0 },
	[RDMAP_ATOMIC_RESPONSE] = { QUEUE_ATOMIC_RESPONSE, FRAME_UNTAGGED_SIZE + 12, 0 },
};

enum ddp_queue frame_queue(const struct frame *frame)
{
	return layouts[frame->opcode].queue;
}

size_t frame_header_size(const struct frame *frame)
{
	return layouts[frame->opcode].header_size;
}

/* Every header is a whole number of words. */
size_t frame_trailer_size(const struct frame *frame)
{
	return (-(size_t)frame->length & 3) + CRC_SIZE;
}

size_t frame_size(const uint8_t *wire)
{
	return roundup(LENGTH_SIZE + (size_t)get16(wire), (size_t)4) + CRC_SIZE;
}

uint16_t frame_share(uint32_t left)
{
	uint32_t frames;

	if (left <= FRAME_PAYLOAD_MAX)
		return (uint16_t)left;
	frames = (left - 1) / FRAME_PAYLOAD_MAX + 1;
	return (uint16_t)roundup((left - 1) / frames + 1, 64U);
}

static void encode_rdmap(uint8_t *at, const struct frame *frame)
{
	switch (frame->opcode) {
	case RDMAP_READ_REQUEST:
		put32(at, frame->read.sink_key);
		put64(at + 4, frame->read.sink_offset);
		put32(at + 12, frame->read.length);
		put32(at + 16, frame->read.source_key);
		put64(at + 20, frame->read.source_offset);
		break;
	case RDMAP_IMMEDIATE:
	case RDMAP_IMMEDIATE_SOLICITED:
		memcpy(at, &frame->immediate.data, 4);
		put32(at + 4, frame->immediate.write_length);
		break;
	case RDMAP_ATOMIC_REQUEST:
		put32(at, frame->atomic.operation);
		put32(at + 4, frame->atomic.id);
		put32(at + 8, frame->atomic.key);
		put64(at + 12, frame->atomic.address);
		put64(at + 20, frame->atomic.operand);
		put64(at + 28, frame->atomic.operand_mask);
		put64(at + 36, frame->atomic.compare);
		put64(at + 44, frame->atomic.compare_mask);
		break;
	case RDMAP_ATOMIC_RESPONSE:
		put32(at, frame->original.id);
		put64(at + 4, frame->original.value);
		break;
	default:
		break;
	}
}

static void decode_rdmap(const uint8_t *at, struct frame *frame)
{
	switch (frame->opcode) {
	case RDMAP_READ_REQUEST:
		frame->read.sink_key = get32(at);
		frame->read.sink_offset = get64(at + 4);
		frame->read.length = get32(at + 12);
		frame->read.source_key = get32(at + 16);
		frame->read.source_offset = get64(at + 20);
		break;
	case RDMAP_IMMEDIATE:
	case RDMAP_IMMEDIATE_SOLICITED:
		memcpy(&frame->immediate.data, at, 4);
		frame->immediate.write_length = get32(at + 4);
		break;
	case RDMAP_ATOMIC_REQUEST:
		frame->atomic.operation = get32(at) & ATOMIC_OPERATION_MASK;
		frame->atomic.id = get32(at + 4);
		frame->atomic.key = get32(at + 8);
		frame->atomic.address = get64(at + 12);
		frame->atomic.operand = get64(at + 20);
		frame->atomic.operand_mask = get64(at + 28);
		frame->atomic.compare = get64(at + 36);
		frame->atomic.compare_mask = get64(at + 44);
		break;
	case RDMAP_ATOMIC_RESPONSE:
		frame->original.id = get32(at);
		frame->original.value = get64(at + 4);
		break;
	default:
		break;
	}
}

size_t frame_encode_header(uint8_t *wire, const struct frame *frame)
{
	const struct layout *layout = &layouts[frame->opcode];
	bool tagged = layout->queue == QUEUE_TAGGED;

	put16(wire, (uint16_t)(layout->header_size - LENGTH_SIZE + frame->length));
	wire[AT_DDP_CONTROL] =
		(uint8_t)(tagged * DDP_TAGGED | frame->last * DDP_LAST | DDP_VERSION);
	wire[AT_RDMAP_CONTROL] = (uint8_t)(RDMAP_VERSION | frame->opcode);
	put32(wire + AT_KEY, frame->key);
	if (tagged) {
		put64(wire + AT_TAGGED_OFFSET, frame->offset);
	} else {
		put32(wire + AT_QUEUE, layout->queue);
		put32(wire + AT_SEQUENCE, frame->sequence);
		put32(wire + AT_MESSAGE_OFFSET, (uint32_t)frame->offset);
		encode_rdmap(wire + FRAME_UNTAGGED_SIZE, frame);
	}
	return layout->header_size;
}

/* Unlike every other field, the CRC goes with its low byte first. */
static uint32_t wire_crc(const uint8_t *start, size_t size)
{
	return htole32(crc32c(start, size));
}

size_t frame_encode_trailer(uint8_t *end, const struct frame *frame, const uint8_t *start)
{
	size_t padding = frame_trailer_size(frame) - CRC_SIZE;
	uint32_t crc = 0;

	memset(end, 0, CRC_SIZE);
	if (start)
		crc = wire_crc(start, (size_t)(end - start) + padding);
	memcpy(end + padding, &crc, CRC_SIZE);
	return padding + CRC_SIZE;
}

bool frame_crc_matches(const uint8_t *wire)
{
	size_t covered = frame_size(wire) - CRC_SIZE;
	uint32_t crc = wire_crc(wire, covered);

	return memcmp(wire + covered, &crc, CRC_SIZE) == 0;
}

/* The first four bytes. */
static enum fault decode_control(const uint8_t *wire, struct frame *frame)
{
	bool tagged = wire[AT_DDP_CONTROL] & DDP_TAGGED;
	unsigned opcode = wire[AT_RDMAP_CONTROL] & RDMAP_OPCODE_MASK;
	int payload;

	if ((wire[AT_DDP_CONTROL] & DDP_VERSION_MASK) != DDP_VERSION)
		return tagged ? FAULT_TAGGED_VERSION : FAULT_UNTAGGED_VERSION;
	if ((wire[AT_RDMAP_CONTROL] & RDMAP_VERSION_MASK) != RDMAP_VERSION)
		return FAULT_RDMAP_VERSION;
	if (opcode >= RDMAP_OPCODES || tagged != (layouts[opcode].queue == QUEUE_TAGGED))
		return FAULT_OPCODE;
	payload = LENGTH_SIZE + get16(wire) - layouts[opcode].header_size;
	frame->opcode = opcode;
	frame->last = wire[AT_DDP_CONTROL] & DDP_LAST;
	frame->length = (uint32_t)payload;
	if (payload < 0 || payload > layouts[opcode].payload_max)
		return FAULT_LENGTH;
	/* Only data may span frames. */
	return frame->last || layouts[opcode].payload_max == UINT16_MAX ? FAULT_NONE : FAULT_LENGTH;
}

static enum fault decode_ddp(const uint8_t *wire, struct frame *frame)
{
	frame->key = get32(wire + AT_KEY);
	if (frame_queue(frame) == QUEUE_TAGGED) {
		frame->sequence = 0;
		frame->offset = get64(wire + AT_TAGGED_OFFSET);
		return FAULT_NONE;
	}
	frame->sequence = get32(wire + AT_SEQUENCE);
	frame->offset = get32(wire + AT_MESSAGE_OFFSET);
	return get32(wire + AT_QUEUE) == frame_queue(frame) ? FAULT_NONE : FAULT_QUEUE;
}

enum fault frame_decode_header(const uint8_t *wire, size_t size, struct frame *frame, size_t *used)
{
	enum fault fault;

	*used = 0;
	if (size < AT_KEY)
		return FAULT_NONE;
	fault = decode_control(wire, frame);
	if (fault || size < frame_header_size(frame))
		return fault;
	*used = frame_header_size(frame);
	if (*used > FRAME_UNTAGGED_SIZE)
		decode_rdmap(wire + FRAME_UNTAGGED_SIZE, frame);
	return decode_ddp(wire, frame);
}

bool frame_decode_quoted(const uint8_t *wire, size_t size, struct frame *frame)
{
	return size >= AT_KEY && !decode_control(wire, frame) &&
	       size >= MIN(frame_header_size(frame), FRAME_UNTAGGED_SIZE) &&
	       !decode_ddp(wire, frame);
}
