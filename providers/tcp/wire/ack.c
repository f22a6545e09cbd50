/* The tags of the acknowledgements. Pure functions. */
#include "providers/tcp/wire/ack.h"

static const uint32_t tags[] = {
	0x686f6c64, /* hold */
	0x726e616b, /* rnak */
	0x7265646f, /* redo */
	0x646f6e65, /* done */
	0x6e657874, /* next */
};

struct frame ack_encode(enum ack ack, uint32_t number)
{
	return (struct frame){ .opcode = RDMAP_WRITE,
			       .last = true,
			       .key = KEY_NONE,
			       .offset = (uint64_t)tags[__builtin_ctz(ack)] << 32 | number };
}

enum ack ack_decode(const struct frame *frame)
{
	for (unsigned i = 0; i < sizeof(tags) / sizeof(tags[0]); i++)
		if (frame->offset >> 32 == tags[i])
			return 1U << i;
	return 0;
}
