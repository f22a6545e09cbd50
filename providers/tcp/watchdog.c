/* The rounds of the watchdog. An adapter whose links are all idle makes none. */
#include "providers/tcp/watchdog.h"

#include <linux/tcp.h>

#include "dat/common/settings.h"
#include "providers/tcp/device.h"
#include "providers/tcp/link.h"

enum {
	NUDGE_SIZE = FRAME_TAGGED_SIZE + sizeof(uint32_t)
};

static uint64_t timeout(void)
{
	return (uint64_t)setting(SETTING_PEER_TIMEOUT_MS) * MILLISECOND;
}

/* Bounded, because it paces our signs of life and the peer's timeout may be shorter than ours. */
static uint64_t interval(void)
{
	return MIN(timeout() / 8, 250 * MILLISECOND);
}

static RARE void start_watching(struct transport_link *link)
{
	struct transport *transport = link->transport;

	link->vigil.silent_rounds = 0;
	list_append(&transport->watched, &link->vigil.node);
	if (!timer_armed(&transport->watchdog_timer))
		loop_arm(transport->loop, &transport->watchdog_timer, time_now() + interval());
}

void watchdog_watch(struct transport_link *link)
{
	if (unlikely(list_empty(&link->vigil.node)))
		start_watching(link);
}

static bool is_silent(struct transport_link *link, const struct tcp_info *info)
{
	uint64_t bytes = info->tcpi_bytes_acked + info->tcpi_bytes_received;
	uint64_t but_nudges = bytes - MIN(bytes, (uint64_t)link->tx.cursor.nudges * NUDGE_SIZE);
	/* The host of a stopped peer acknowledges our own signs of life, which proves nothing. */
	bool moved = ring_count(&link->awaited) ? but_nudges > link->vigil.bytes_but_nudges
						: bytes != link->vigil.bytes;

	link->vigil.bytes = bytes;
	link->vigil.bytes_but_nudges = MAX(link->vigil.bytes_but_nudges, but_nudges);
	/* While we do not read, the peer's signs of life cannot come. Its host still answers. */
	if (hold_stops_reading(link) && !info->tcpi_retransmits && !info->tcpi_probes)
		return false;
	return !moved;
}

static void examine(struct transport_link *link)
{
	struct tcp_info info = { 0 };
	socklen_t size = sizeof(info);
	bool expecting;

	/* Thousands of links may be busy, and most need no system call to show it. */
	if (link->vigil.responses != link->awaited.head && !link->hold.size) {
		link->vigil.responses = link->awaited.head;
		link->vigil.silent_rounds = 0;
		return;
	}
	getsockopt(link->fd, IPPROTO_TCP, TCP_INFO, &info, &size);
	expecting = ring_count(&link->awaited) || link->tx.blocked || info.tcpi_unacked ||
		    info.tcpi_notsent_bytes;
	if (is_silent(link, &info) && expecting)
		link->vigil.silent_rounds++;
	else
		link->vigil.silent_rounds = 0;

	/* Rounds are counted, not time, so that a job survives being suspended as a whole. */
	if ((link->vigil.silent_rounds + 2) * interval() >= timeout()) {
		link->tx.broken = true;
		link_end(link, LINK_FAILURE, "the peer has been silent for DAPL_PEER_TIMEOUT_MS",
			 NULL);
	} else if (link->hold.size) {
		link->tx.cursor.nudge_due = true;
		transmit(link);
	} else if (!expecting) {
		list_remove(&link->vigil.node);
		transmit_free(link);
	}
}

static void make_round(struct timer *timer)
{
	struct transport *transport = container_of(timer, struct transport, watchdog_timer);
	uint64_t next = time_now() + interval();

	list_each(node, &transport->watched)
		examine(container_of(node, struct transport_link, vigil.node));
	if (!list_empty(&transport->watched))
		loop_arm(transport->loop, timer, next);
}

void watchdog_init(struct transport *transport)
{
	list_init(&transport->watched);
	transport->watchdog_timer.expired = make_round;
}
