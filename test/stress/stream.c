/* A steady stream of long messages, each checked, with several in flight. */
#include "test/stress/stream.h"

void open_for_stream(struct side *side)
{
	open_side(side);
	replace_buffer(side, STREAM_BUFFER, DAT_MEM_PRIV_ALL_FLAG);
}

static size_t place_of(uint64_t number)
{
	return number % STREAM_DEPTH * STREAM_MESSAGE;
}

void top_up_sends(const struct side *side, struct tally *sends)
{
	for (; sends->posted < sends->completed + STREAM_DEPTH; sends->posted++) {
		fill(side->buffer.bytes + place_of(sends->posted), STREAM_MESSAGE, sends->posted);
		post_send(side, place_of(sends->posted), STREAM_MESSAGE, sends->posted);
	}
}

void top_up_receives(const struct side *side, struct tally *receives)
{
	for (; receives->posted < receives->completed + STREAM_DEPTH; receives->posted++)
		post_recv(side, place_of(receives->posted), STREAM_MESSAGE, receives->posted);
}

void flood_with_sends(const struct side *side, struct tally *sends)
{
	struct buffer flood =
		new_buffer(side, on_tcp(side) ? 32 * MIB : MIB, DAT_MEM_PRIV_ALL_FLAG);

	CHECK_OK(dat_ep_post_send(side->ep, 1, LOCAL(flood, 0, flood.size), COOKIE(sends->posted++),
				  0));
}

void stream_out(const struct side *side, struct tally *sends, uint64_t count)
{
	do
		top_up_sends(side, sends);
	while (sends->succeeded < count && take_completion(side->request_evd, sends));
}

void stream_in(const struct side *side, struct tally *receives, uint64_t count)
{
	top_up_receives(side, receives);
	while (receives->succeeded < count && take_completion(side->recv_evd, receives)) {
		uint64_t number = receives->completed - 1;

		check_filled(side->buffer.bytes + place_of(number), STREAM_MESSAGE, number);
		top_up_receives(side, receives);
	}
}
