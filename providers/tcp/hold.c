/* Frames that wait for a receive. */
#include "providers/tcp/hold.h"

#include "dat/common/settings.h"
#include "providers/tcp/link.h"
#include "providers/tcp/receives.h"

/* More than any one frame, which must be read to its end before it can be released. */
enum {
	HOLD_PAUSE = 2 * FRAME_SIZE_MAX
};

static size_t held_size(const struct frame *frame)
{
	return sizeof(struct held_frame) + frame->length;
}

static bool lacks_receive(struct transport_link *link, const struct frame *frame)
{
	return frame_queue(frame) == QUEUE_SEND && !receives_claim(link);
}

bool hold_is_needed(struct transport_link *link, const struct frame *frame)
{
	if (likely(!link->hold.size))
		return lacks_receive(link, frame);
	/* An empty write does nothing, and is how a peer that holds says that it is alive. */
	return frame_queue(frame) == QUEUE_SEND || frame_queue(frame) == QUEUE_READ ||
	       (frame->opcode == RDMAP_WRITE && frame->length);
}

/* A response can be reached only through the requests that the peer sent before it. */
static bool must_read_on(const struct transport_link *link)
{
	return ring_count(&link->awaited);
}

static void give_notice(struct transport_link *link)
{
	if (link->delivery.unconfirmed)
		link->tx.cursor.nudge_due = true;
	link->delivery.unconfirmed = false;
}

uint64_t hold_notice(const struct transport_link *link)
{
	const struct held_frame *first =
		container_of(link->hold.frames.next, struct held_frame, node);

	if (!link->hold.size || frame_queue(&first->frame) != QUEUE_SEND)
		return 0;
	return HOLD_NOTICE | first->frame.sequence;
}

RARE struct held_frame *hold_add(struct transport_link *link, const struct frame *frame)
{
	size_t size = link->hold.size + held_size(frame);
	struct held_frame *held;

	if (must_read_on(link) && size > (uint64_t)setting(SETTING_TCP_HOLD_MAX)) {
		link_fault(link, FAULT_HOLD_LIMIT, NULL);
		return NULL;
	}
	held = malloc(held_size(frame));
	if (!held) {
		link_fault(link, FAULT_NO_MEMORY, NULL);
		return NULL;
	}
	if (!link->hold.size)
		give_notice(link);
	held->frame = *frame;
	list_append(&link->hold.frames, &held->node);
	link->hold.size = size;
	watchdog_watch(link);
	return held;
}

static void drop(struct transport_link *link, struct held_frame *held)
{
	link->hold.size -= held_size(&held->frame);
	list_remove(&held->node);
	free(held);
}

RARE void hold_release(struct transport_link *link)
{
	list_each(node, &link->hold.frames) {
		struct held_frame *held = container_of(node, struct held_frame, node);

		if (!link_is_live(link))
			return;
		if (lacks_receive(link, &held->frame)) {
			give_notice(link);
			return;
		}
		if (held == link->rx.held)
			return;
		if (deliver_begin(link, &held->frame))
			deliver_rest(link, &held->frame, 0, held->payload);
		drop(link, held);
	}
}

RARE void hold_resume(struct transport_link *link)
{
	hold_release(link);
	if (link_is_live(link))
		pace_received(link);
}

bool hold_stops_reading(const struct transport_link *link)
{
	return unlikely(link->hold.size >= HOLD_PAUSE) && !must_read_on(link) &&
	       !link->rx.peer_closed;
}

void hold_free(struct transport_link *link)
{
	list_each(node, &link->hold.frames)
		drop(link, container_of(node, struct held_frame, node));
}
