/* A frame: one DDP segment of an RDMAP message, in MPA's framing. Pure functions. */
#ifndef REDAPL_TCP_WIRE_FRAME_H
#define REDAPL_TCP_WIRE_FRAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "providers/tcp/wire/fault.h"

enum rdmap_opcode {
	RDMAP_WRITE,
	RDMAP_READ_REQUEST,
	RDMAP_READ_RESPONSE,
	RDMAP_SEND,
	RDMAP_SEND_INVALIDATE,
	RDMAP_SEND_SOLICITED,
	RDMAP_SEND_SOLICITED_INVALIDATE,
	RDMAP_TERMINATE,
	RDMAP_IMMEDIATE,
	RDMAP_IMMEDIATE_SOLICITED,
	RDMAP_ATOMIC_REQUEST,
	RDMAP_ATOMIC_RESPONSE,
	RDMAP_OPCODES
};

/* DDP's untagged queues number their messages separately, from 1. */
enum ddp_queue {
	QUEUE_SEND,
	QUEUE_READ,
	QUEUE_TERMINATE,
	QUEUE_ATOMIC_RESPONSE,
	QUEUE_TAGGED, /* no queue */
};

enum atomic_operation {
	ATOMIC_FETCH_ADD = 0,
	ATOMIC_COMPARE_SWAP = 2,
};

enum {
	FRAME_TAGGED_SIZE = 16,
	FRAME_UNTAGGED_SIZE = 20,
	FRAME_HEADER_MAX = 72,
	FRAME_TRAILER_MAX = 7,
	/* What we send: RFC 5044 allows 64768 bytes with the DDP header. */
	FRAME_PAYLOAD_MAX = 64704,
	/* What a peer can send. */
	FRAME_SIZE_MAX = 2 + UINT16_MAX + FRAME_TRAILER_MAX,
	TERMINATE_PAYLOAD_MAX = 64,
	/* Names no memory. It goes where the wire wants a key and none is needed. */
	KEY_NONE = 1,
};

struct frame {
	enum rdmap_opcode opcode;
	bool last;
	uint32_t length;   /* of the payload; only a loan's takes more than 16 bits */
	uint32_t key;	   /* the target of a tagged frame, or what a send invalidates */
	uint32_t sequence; /* untagged only */
	uint64_t offset;   /* an address if tagged, or else within the message */
	union {
		struct {
			uint32_t sink_key, source_key, length;
			uint64_t sink_offset, source_offset;
		} read;
		struct {
			uint32_t data; /* not byte-swapped */
			uint32_t write_length;
		} immediate;
		struct {
			uint32_t operation, id, key;
			uint64_t address, operand, operand_mask, compare, compare_mask;
		} atomic;
		struct {
			uint32_t id;
			uint64_t value;
		} original;
	};
};

enum ddp_queue frame_queue(const struct frame *frame);
size_t frame_header_size(const struct frame *frame);
size_t frame_trailer_size(const struct frame *frame);
/* From its first two bytes. */
size_t frame_size(const uint8_t *wire);

/* The payload of the next frame, when @left bytes of a message remain. No frame is a sliver. */
uint16_t frame_share(uint32_t left);

size_t frame_encode_header(uint8_t *wire, const struct frame *frame);
/* Writes at @end. @start is where the frame lies in one piece, or NULL for no CRC. */
size_t frame_encode_trailer(uint8_t *end, const struct frame *frame, const uint8_t *start);

/* Sets *@used to the size of the header, or to 0 if more than @size bytes are needed. */
enum fault frame_decode_header(const uint8_t *wire, size_t size, struct frame *frame, size_t *used);
/* Only the DDP header, as a Terminate quotes it. False if it is cut short or makes no sense. */
bool frame_decode_quoted(const uint8_t *wire, size_t size, struct frame *frame);
/* @wire holds frame_size() bytes. */
bool frame_crc_matches(const uint8_t *wire);

#endif
