/* The table of settings, and how each is read from the environment. */
#include "dat/common/settings.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "dat/common/log.h"

#define MASK_MAX INT64_C(0xffffffff)
#define DAY_MS	 86400000
#define MIB	 (INT64_C(1) << 20)

/* clang-format off */
const struct setting_info setting_table[SETTING_COUNT] = {
	[SETTING_DAT_DBG_TYPE] = { "DAT_DBG_TYPE", 3, 0, MASK_MAX, "mask",
		"What the registry logs: 1 errors, 2 warnings, 4 absent adapters, 8 traces" },
	[SETTING_DAT_DBG_DEST] = { "DAT_DBG_DEST", 1, 0, 3, "mask",
		"Where the registry logs: 1 stderr, 2 syslog" },
	[SETTING_DBG_TYPE] = { "DAPL_DBG_TYPE", 3, 0, MASK_MAX, "mask",
		"What providers log: 1 errors, 2 warnings, 4 absent adapters, 8 connection traces" },
	[SETTING_DBG_LEVEL] = { "DAPL_DBG_LEVEL", 0, 0, MASK_MAX, "mask",
		"More classes for providers to log, added to DAPL_DBG_TYPE" },
	[SETTING_DBG_DEST] = { "DAPL_DBG_DEST", 1, 0, 3, "mask",
		"Where providers log: 1 stderr, 2 syslog" },
	[SETTING_WR_MAX] = { "DAPL_WR_MAX", SETTING_UNSET, 1, INT32_MAX, "entries",
		"Cap on the queue depth that dat_ia_query reports" },
	[SETTING_CR_BACKLOG] = { "DAPL_CR_BACKLOG", 1024, 1, 1 << 20, "requests",
		"Unanswered requests that a service point holds, or its EVD's length if that is more" },
	[SETTING_PORT_MIN] = { "DAPL_PORT_MIN", SETTING_UNSET, 1024, 65535, "port",
		"tcp, scm, rdmacm: lowest port that is chosen, for dat_psp_create_any or an outgoing connection" },
	[SETTING_PORT_MAX] = { "DAPL_PORT_MAX", SETTING_UNSET, 1024, 65535, "port",
		"tcp, scm, rdmacm: the highest; with neither set, the kernel chooses" },
	[SETTING_ACCEPT_TIMEOUT_MS] = { "DAPL_ACCEPT_TIMEOUT_MS", 60000, 1, DAY_MS, "ms",
		"Longest time from accepting a request to the connection being established" },
	[SETTING_DISCONNECT_TIMEOUT_MS] = { "DAPL_DISCONNECT_TIMEOUT_MS", 10000, 1, DAY_MS, "ms",
		"How long a graceful disconnect waits for a peer that takes nothing more" },
	[SETTING_PEER_TIMEOUT_MS] = { "DAPL_PEER_TIMEOUT_MS", 30000, 100, DAY_MS, "ms",
		"How long a silent host is waited for before its connections are broken" },
	[SETTING_HOLD_EARLY_SENDS] = { "DAPL_HOLD_EARLY_SENDS", 1, 0, 1, "flag",
		"0 keeps no send back while a second thread posts an endpoint's first receives" },
	[SETTING_PROBES] = { "DAPL_PROBES", 1, 0, 1, "flag",
		"RDMA: 0 posts no empty writes of our own, so an idle connection never notices a dead host" },
	[SETTING_ACK_TIMER] = { "DAPL_ACK_TIMER", SETTING_UNSET, 0, 31, "exponent",
		"RDMA: the wait for an acknowledgement is 4.096 us times 2 to this power" },
	[SETTING_ACK_RETRY] = { "DAPL_ACK_RETRY", SETTING_UNSET, 0, 7, "retries",
		"RDMA: retransmissions of an unacknowledged packet; unset is 7, or 6 on Soft-RoCE, whose 7 is without end" },
	[SETTING_RNR_TIMER] = { "DAPL_RNR_TIMER", 12, 0, 31, "IB code",
		"RDMA: the pause asked of a sender when no receive is posted; 12 is 0.64 ms" },
	[SETTING_RNR_RETRY] = { "DAPL_RNR_RETRY", 7, 0, 7, "retries",
		"RDMA: retries of a send that finds no receive; 7 is without end" },
	[SETTING_CM_ARP_TIMEOUT_MS] = { "DAPL_CM_ARP_TIMEOUT_MS", 4000, 1, DAY_MS, "ms",
		"rdmacm: one attempt to resolve a peer's address" },
	[SETTING_CM_ARP_RETRY_COUNT] = { "DAPL_CM_ARP_RETRY_COUNT", 15, 0, 1000, "retries",
		"rdmacm: further attempts to resolve the address" },
	[SETTING_CM_ROUTE_TIMEOUT_MS] = { "DAPL_CM_ROUTE_TIMEOUT_MS", 4000, 1, DAY_MS, "ms",
		"rdmacm: one attempt to resolve the route to a peer" },
	[SETTING_CM_ROUTE_RETRY_COUNT] = { "DAPL_CM_ROUTE_RETRY_COUNT", 15, 0, 1000, "retries",
		"rdmacm: further attempts to resolve the route" },
	[SETTING_CM_TOS] = { "DAPL_CM_TOS", SETTING_UNSET, 0, 255, "byte",
		"RDMA: type of service of connections" },
	[SETTING_MAX_INLINE] = { "DAPL_MAX_INLINE", 64, 0, 1024, "bytes",
		"RDMA: largest message copied into its work request, if the device allows" },
	[SETTING_IB_MTU] = { "DAPL_IB_MTU", SETTING_UNSET, 256, 4096, "bytes",
		"RDMA: cap on the path MTU; on rdmacm, or with an old OFA peer, both ends need the same" },
	[SETTING_IB_SL] = { "DAPL_IB_SL", SETTING_UNSET, 0, 15, "level",
		"RDMA: InfiniBand service level" },
	[SETTING_IB_PKEY] = { "DAPL_IB_PKEY", 0, 0, 0xffff, "P_Key",
		"InfiniBand partition, for a dat.conf line that names a device and port; 0 is any" },
	[SETTING_GLOBAL_ROUTING] = { "DAPL_GLOBAL_ROUTING", 0, 0, 1, "flag",
		"scm, ucm: give packets a global route header on InfiniBand too" },
	[SETTING_HOP_LIMIT] = { "DAPL_HOP_LIMIT", 255, 0, 255, "hops",
		"scm, ucm: hop limit in a global route header" },
	[SETTING_TCLASS] = { "DAPL_TCLASS", SETTING_UNSET, 0, 255, "byte",
		"scm, ucm: traffic class in a global route header; unset is DAPL_CM_TOS, or 0" },
	[SETTING_UCM_REP_TIME] = { "DAPL_UCM_REP_TIME", 800, 1, DAY_MS, "ms",
		"ucm: first wait for the answer to a request, before it is sent again" },
	[SETTING_UCM_RTU_TIME] = { "DAPL_UCM_RTU_TIME", 800, 1, DAY_MS, "ms",
		"ucm: the same for an accept" },
	[SETTING_UCM_RETRY] = { "DAPL_UCM_RETRY", 10, 1, 1000, "exponent",
		"ucm: a silent peer is tried for the first wait times 2 to this power, halved" },
	[SETTING_UCM_DREP_TIME] = { "DAPL_UCM_DREP_TIME", 200, 1, DAY_MS, "ms",
		"ucm: first wait for the answer to a disconnect, which holds up no caller" },
	[SETTING_UCM_DREQ_RETRY] = { "DAPL_UCM_DREQ_RETRY", 1, 0, 1000, "exponent",
		"ucm: a disconnect is repeated for that wait times 2 to this power, and 30 s at least" },
	[SETTING_UCM_WAIT_TIME] = { "DAPL_UCM_WAIT_TIME", 60000, 1, DAY_MS, "ms",
		"ucm: how long a connection that has ended is remembered, for late messages" },
	[SETTING_UCM_QP_SIZE] = { "DAPL_UCM_QP_SIZE", 1024, 16, 1 << 20, "messages",
		"ucm: room for connection messages that have arrived; each pins 320 bytes" },
	[SETTING_UCM_CQ_SIZE] = { "DAPL_UCM_CQ_SIZE", 16, 16, 1 << 20, "messages",
		"ucm: the same; the larger counts" },
	[SETTING_TCP_CRC] = { "DAPL_TCP_CRC", 0, 0, 1, "flag",
		"tcp: ask for a CRC32c on every frame" },
	[SETTING_TCP_HOLD_MAX] = { "DAPL_TCP_HOLD_MAX", 64 * MIB, 0, 65536 * MIB, "bytes",
		"tcp: data held for want of a receive, from a peer that cannot send it again" },
	[SETTING_TCP_HANDSHAKE_TIMEOUT_MS] = { "DAPL_TCP_HANDSHAKE_TIMEOUT_MS", 10000, 1, DAY_MS, "ms",
		"tcp, scm: how long a new client may take to send its request" },
	[SETTING_TCP_SPIN_US] = { "DAPL_TCP_SPIN_US", 0, 0, 1000000, "us",
		"tcp: how long the progress thread polls after traffic; it needs a CPU to itself" },
	[SETTING_TCP_SHM] = { "DAPL_TCP_SHM", 1, 0, 1, "flag",
		"tcp: reach peers on this host through shared memory" },
	[SETTING_TCP_SHM_RING] = { "DAPL_TCP_SHM_RING", 65536, 16384, 16 * MIB, "bytes",
		"tcp: each of such a connection's two rings, rounded down to a power of 2; the acceptor's counts" },
	[SETTING_TCP_SHM_PULL] = { "DAPL_TCP_SHM_PULL", 1, 0, 1, "flag",
		"tcp: let those peers copy long messages once, with process_vm_readv" },
};
/* clang-format on */

enum setting_origin setting_parse(enum setting which, const char *text, int64_t *value)
{
	static const char blanks[] = " \t\r\n";
	const struct setting_info *info = &setting_table[which];
	int saved_errno = errno;
	int64_t number;
	char *end;

	*value = info->fallback;
	if (!text || !text[strspn(text, blanks)])
		return SETTING_DEFAULT;
	number = strtoll(text, &end, 0);
	errno = saved_errno;
	if (end == text || end[strspn(end, blanks)])
		return SETTING_IGNORED;
	*value = number < info->min ? info->min : number;
	*value = number > info->max ? info->max : *value;
	return *value == number ? SETTING_GIVEN : SETTING_CLAMPED;
}

/* Values are stored with a bias, so that zero means not read yet. */
#define BIAS (1 - SETTING_UNSET)
static _Atomic int64_t stored[SETTING_COUNT];
static bool is_registry;

// NOLINTBEGIN(misc-no-recursion): a bad value is logged, and logging reads settings
static __attribute__((cold, noinline)) int64_t read_setting(enum setting which)
{
	const struct setting_info *info = &setting_table[which];
	const char *text = secure_getenv(info->name);
	int64_t value;
	int64_t earlier = 0;
	enum setting_origin origin = setting_parse(which, text, &value);

	/* Stored before the warning, which ends the recursion. */
	if (!atomic_compare_exchange_strong(&stored[which], &earlier, value + BIAS))
		return earlier - BIAS;
	if (origin == SETTING_IGNORED)
		log_warning("%s=%.64s is not a number; ignoring it", info->name, text);
	else if (origin == SETTING_CLAMPED)
		log_warning("%s=%.64s is outside %" PRId64 " to %" PRId64 "; using %" PRId64,
			    info->name, text, info->min, info->max, value);
	return value;
}

int64_t setting(enum setting which)
{
	int64_t value = atomic_load_explicit(&stored[which], memory_order_relaxed);

	return value ? value - BIAS : read_setting(which);
}

bool setting_logs(unsigned int class)
{
	if (is_registry)
		return setting(SETTING_DAT_DBG_TYPE) & class;
	return (setting(SETTING_DBG_TYPE) | setting(SETTING_DBG_LEVEL)) & class;
}

unsigned int setting_log_destinations(void)
{
	return (unsigned int)setting(is_registry ? SETTING_DAT_DBG_DEST : SETTING_DBG_DEST);
}
// NOLINTEND(misc-no-recursion)

void settings_use_dat_dbg(void)
{
	is_registry = true;
}
