/* Each takes any number, since it comes from another process. */
#include "dat/tools/info/names.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <dat2/udat.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

static const struct {
	const char *name, *words;
} activities[] = {
	[ACTIVITY_STOPPED] = { "stopped", "stopped" },
	[ACTIVITY_POLLING] = { "polling", "polling" },
	[ACTIVITY_ASLEEP] = { "asleep", "asleep in a DAT wait" },
	[ACTIVITY_BUSY] = { "busy", "running, but not polling" },
	[ACTIVITY_LISTENING] = { "listening", "asleep, but not for a completion" },
	[ACTIVITY_BLOCKED] = { "blocked", "blocked, but not in a DAT wait" },
};

const char *activity_name(enum activity activity)
{
	return activities[activity].name;
}

const char *activity_words(enum activity activity)
{
	return activities[activity].words;
}

const char *state_name(const struct ep_record *ep)
{
	static const char *const names[] = {
		[DAT_EP_STATE_UNCONNECTED] = "unconnected",
		[DAT_EP_STATE_RESERVED] = "reserved",
		[DAT_EP_STATE_PASSIVE_CONNECTION_PENDING] = "requested",
		[DAT_EP_STATE_TENTATIVE_CONNECTION_PENDING] = "requested",
		[DAT_EP_STATE_ACTIVE_CONNECTION_PENDING] = "connecting",
		[DAT_EP_STATE_COMPLETION_PENDING] = "accepting",
		[DAT_EP_STATE_CONNECTED] = "connected",
		[DAT_EP_STATE_DISCONNECT_PENDING] = "disconnecting",
		[DAT_EP_STATE_DISCONNECTED] = "disconnected",
	};

	return ep->state < COUNT(names) && names[ep->state] ? names[ep->state] : "unknown";
}

const char *failure_words(const struct ep_record *ep)
{
	switch (ep->state == DAT_EP_STATE_DISCONNECTED ? ep->last_event : 0) {
	case DAT_CONNECTION_EVENT_BROKEN:
		return "the connection broke";
	case DAT_CONNECTION_EVENT_PEER_REJECTED:
		return "the peer rejected the connection";
	case DAT_CONNECTION_EVENT_NON_PEER_REJECTED:
		return "the connection was refused";
	case DAT_CONNECTION_EVENT_ACCEPT_COMPLETION_ERROR:
		return "the accept failed";
	case DAT_CONNECTION_EVENT_TIMED_OUT:
		return "the attempt to connect timed out";
	case DAT_CONNECTION_EVENT_UNREACHABLE:
		return "the peer could not be reached";
	default:
		return NULL;
	}
}

#define APPEND(name, ...)                                                                          \
	snprintf((name).text + strlen((name).text), sizeof((name).text) - strlen((name).text),     \
		 __VA_ARGS__)

struct name handle_name(uint64_t handle)
{
	struct name name = { "" };

	APPEND(name, "%#" PRIx64, handle);
	return name;
}

struct name evd_streams_name(const struct evd_record *evd)
{
	static const struct {
		uint32_t flag;
		const char *name;
	} streams[] = {
		{ DAT_EVD_DTO_FLAG, "dto" },	 { DAT_EVD_RMR_BIND_FLAG, "bind" },
		{ DAT_EVD_CR_FLAG, "cr" },	 { DAT_EVD_CONNECTION_FLAG, "connection" },
		{ DAT_EVD_ASYNC_FLAG, "async" }, { DAT_EVD_SOFTWARE_FLAG, "software" },
	};
	struct name name = { "" };

	for (size_t i = 0; i < COUNT(streams); i++)
		if (evd->flags & streams[i].flag)
			APPEND(name, "%s%s", name.text[0] ? "," : "", streams[i].name);
	return name;
}

struct name host_name(const union address *address)
{
	union address host = *address;
	struct name name = { "" };

	if (!address_is_of_process(&host))
		address_set_port(&host, 0);
	APPEND(name, "%s", address_format(&host).text);
	return name;
}

struct name peer_name(const struct endpoint *endpoint)
{
	const struct ep_record *ep = endpoint->record;
	struct name host = host_name(&ep->peer), name = { "" };

	if (!ep->peer.any.sa_family)
		return (struct name){ "-" };
	APPEND(name, strchr(host.text, ':') ? "[%.64s]:%" PRIu64 : "%.64s:%" PRIu64, host.text,
	       ep->remote_qualifier);
	if (endpoint->peer)
		APPEND(name, " (pid %d)", endpoint->peer->process->now->pid);
	return name;
}

struct name duration_name(int64_t ms)
{
	struct name name = { "" };

	if (ms == UNKNOWN)
		return (struct name){ "?" };
	APPEND(name, "%" PRId64 " s", ms / 1000);
	return name;
}

struct name bytes_name(uint64_t bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
	double size = (double)bytes;
	struct name name = { "" };
	size_t unit = 0;

	for (; size >= 1024; unit++)
		size /= 1024;
	APPEND(name, "%.*f %s", unit > 0, size, units[unit]);
	return name;
}
