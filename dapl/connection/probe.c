/*
 * A dead host shows only when something is sent to it. Each connection is looked at four times in
 * DAPL_PEER_TIMEOUT_MS, and probed if nothing has passed since the last look, not even a probe.
 * The look also serves dat-info, so a device that takes no probes gets it too.
 */
#include "dapl/connection/probe.h"

#include "dapl/transfer/ep_state.h"
#include "dapl/transfer/look.h"
#include "dapl/transfer/send.h"
#include "dat/common/settings.h"

/* Enough to break up the burst of a large job, and few enough that the thread seldom wakes. */
enum {
	PHASES = 32
};

static atomic_uint next_phase;

void probe_start(struct ep *ep)
{
	ep->connection->probe_phase = (uint8_t)(next_phase++ % PHASES);
}

uint64_t probe_due(const struct ep *ep)
{
	uint64_t period = (uint64_t)setting(SETTING_PEER_TIMEOUT_MS) * MILLISECOND / 4;
	uint64_t lead = period * ep->connection->probe_phase / PHASES;

	if (ep->object.device->info.shows_progress)
		return NEVER;
	return ((time_now() + lead) / period + 1) * period - lead;
}

/* A request tests the peer as well as a probe does, and an arrival shows that it lives. */
static uint64_t traffic(const struct ep *ep)
{
	const struct connection *connection = ep->connection;
	uint64_t count =
		connection->connects + connection->probes + ep_record(ep)->sends_arrived.count;

	count += record_requests_posted(ep_record(ep));
	for (int arrival = 0; arrival < ARRIVALS; arrival++)
		count += ep_record(ep)->arrived[arrival].count;
	return count;
}

void probe_if_idle(struct ep *ep)
{
	struct connection *connection = ep->connection;
	uint64_t earlier = connection->traffic_seen;
	bool awaits_answer;

	connection_drain_cqs(ep);
	ep_look(ep);
	if (!ep->object.device->info.needs_probes)
		return;
	connection->traffic_seen = traffic(ep);
	awaits_answer = ep->sq.pending.first && !ep->unsignalled;
	if (connection->traffic_seen != earlier || awaits_answer)
		return;
	connection->probes++;
	post_drain_wr(ep);
}
