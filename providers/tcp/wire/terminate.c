/* Each fault's code on the wire and its words in the log. */
#include "providers/tcp/wire/terminate.h"

#include "dapl/os/bytes.h"

enum {
	AT_FLAGS = 2,
	CONTROL_SIZE = 4,
	HAS_LENGTH = 0x8000,
	HAS_DDP_HEADER = 0x4000,
	HAS_RDMAP_HEADER = 0x2000,
};

enum {
	RDMAP_LOCAL = 0x0000,
	RDMAP_PROTECTION = 0x0100,
	RDMAP_OPERATION = 0x0200,
	DDP_TAGGED = 0x1100,
	DDP_UNTAGGED = 0x1200,
	MPA = 0x2000,
	TYPE_MASK = 0xff00,
};

/* clang-format off */
static const struct {
	const char *text;
	uint16_t code;
	uint16_t tagged_code; /* where DDP, not RDMAP, finds the fault in a tagged frame */
} faults[] = {
	[FAULT_CRC] = { "a frame has a bad CRC", MPA | 2, 0 },
	[FAULT_LENGTH] = { "a frame's length does not suit its opcode", RDMAP_OPERATION | 0xff, 0 },
	[FAULT_TAGGED_VERSION] = { "a frame has an unknown DDP version", DDP_TAGGED | 4, 0 },
	[FAULT_UNTAGGED_VERSION] = { "a frame has an unknown DDP version", DDP_UNTAGGED | 6, 0 },
	[FAULT_RDMAP_VERSION] = { "a frame has an unknown RDMAP version", RDMAP_OPERATION | 5, 0 },
	[FAULT_OPCODE] = { "a frame has an unexpected opcode", RDMAP_OPERATION | 6, 0 },
	[FAULT_QUEUE] = { "a frame names the wrong queue", DDP_UNTAGGED | 1, 0 },
	[FAULT_SEQUENCE] = { "a message is out of sequence", DDP_UNTAGGED | 3, 0 },
	[FAULT_OFFSET] = { "a frame is out of place in its message", DDP_UNTAGGED | 4, 0 },
	[FAULT_TOO_LONG] = { "a message is longer than its receive", DDP_UNTAGGED | 5, 0 },
	[FAULT_KEY] = { "the peer used an unknown key", RDMAP_PROTECTION | 0, DDP_TAGGED | 0 },
	[FAULT_RANGE] = { "the peer went outside the range of a key",
		RDMAP_PROTECTION | 1, DDP_TAGGED | 1 },
	[FAULT_RIGHTS] = { "the peer used a key that lacks the right", RDMAP_PROTECTION | 2, 0 },
	[FAULT_DOMAIN] = { "the peer used a key of another protection zone or endpoint",
		RDMAP_PROTECTION | 3, DDP_TAGGED | 2 },
	[FAULT_ALIGNMENT] = { "the target of an atomic is not aligned", RDMAP_OPERATION | 7, 0 },
	[FAULT_INVALIDATE] = { "the peer may not invalidate that key", RDMAP_PROTECTION | 9, 0 },
	[FAULT_TOO_MANY_READS] = { "the peer has more reads outstanding than agreed",
		DDP_UNTAGGED | 2, 0 },
	[FAULT_RESPONSE] = { "a response does not match a request",
		RDMAP_OPERATION | 7, DDP_TAGGED | 1 },
	[FAULT_ACK] = { "an acknowledgement does not match a request", RDMAP_OPERATION | 7, 0 },
	[FAULT_RECORD] = { "a record in shared memory is damaged", RDMAP_OPERATION | 0xff, 0 },
	[FAULT_HOLD_LIMIT] = { "sends that found no receive exceed DAPL_TCP_HOLD_MAX: "
		"post receives sooner, or raise it", DDP_UNTAGGED | 2, 0 },
	[FAULT_LOCAL_KEY] = { "posted work names an LMR that has been freed", RDMAP_LOCAL, 0 },
	[FAULT_NO_READS] = { "the peer takes no RDMA reads", RDMAP_LOCAL, 0 },
	[FAULT_NO_MEMORY] = { "out of memory", RDMAP_LOCAL, 0 },
};
/* clang-format on */

const char *fault_text(enum fault fault)
{
	return faults[fault].text;
}

uint16_t terminate_encode(uint8_t payload[TERMINATE_PAYLOAD_MAX], enum fault fault,
			  const struct frame *bad_frame)
{
	bool tagged = bad_frame && frame_queue(bad_frame) == QUEUE_TAGGED;
	uint8_t header[FRAME_HEADER_MAX];
	uint16_t flags = 0;
	size_t quoted = 0;

	if (bad_frame) {
		struct frame encodable = *bad_frame;

		if (frame_header_size(bad_frame) + bad_frame->length >
		    UINT16_MAX + sizeof(uint16_t))
			encodable.length = FRAME_PAYLOAD_MAX;
		flags = HAS_LENGTH | HAS_DDP_HEADER;
		quoted = frame_encode_header(header, &encodable);
		if (bad_frame->opcode == RDMAP_READ_REQUEST)
			flags |= HAS_RDMAP_HEADER;
		else if (!tagged)
			quoted = FRAME_UNTAGGED_SIZE;
		memcpy(payload + CONTROL_SIZE, header, quoted);
	}
	put16(payload,
	      tagged && faults[fault].tagged_code ? faults[fault].tagged_code : faults[fault].code);
	put16(payload + AT_FLAGS, flags);
	return (uint16_t)(CONTROL_SIZE + quoted);
}

static enum terminate_kind kind_of(uint16_t code)
{
	switch (code & TYPE_MASK) {
	case RDMAP_PROTECTION:
	case DDP_TAGGED:
		return TERMINATE_ACCESS;
	case RDMAP_OPERATION:
	case DDP_UNTAGGED:
		return TERMINATE_OPERATION;
	default:
		return TERMINATE_OTHER;
	}
}

void terminate_decode(const uint8_t *payload, size_t size, struct terminate *terminate)
{
	*terminate = (struct terminate){ .kind = TERMINATE_OTHER };
	if (size < CONTROL_SIZE)
		return;
	terminate->code = get16(payload);
	terminate->kind = kind_of(terminate->code);
	terminate->quotes = get16(payload + AT_FLAGS) & HAS_DDP_HEADER &&
			    frame_decode_quoted(payload + CONTROL_SIZE, size - CONTROL_SIZE,
						&terminate->bad_frame);
}
