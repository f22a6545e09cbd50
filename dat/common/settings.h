/* The environment variables that tune the libraries, declared in one table. */
#ifndef REDAPL_SETTINGS_H
#define REDAPL_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

enum setting {
	SETTING_DAT_DBG_TYPE,
	SETTING_DAT_DBG_DEST,
	SETTING_DBG_TYPE,
	SETTING_DBG_LEVEL,
	SETTING_DBG_DEST,
	SETTING_WR_MAX,
	SETTING_CR_BACKLOG,
	SETTING_PORT_MIN,
	SETTING_PORT_MAX,
	SETTING_ACCEPT_TIMEOUT_MS,
	SETTING_DISCONNECT_TIMEOUT_MS,
	SETTING_PEER_TIMEOUT_MS,
	SETTING_HOLD_EARLY_SENDS,
	SETTING_PROBES,
	SETTING_ACK_TIMER,
	SETTING_ACK_RETRY,
	SETTING_RNR_TIMER,
	SETTING_RNR_RETRY,
	SETTING_CM_ARP_TIMEOUT_MS,
	SETTING_CM_ARP_RETRY_COUNT,
	SETTING_CM_ROUTE_TIMEOUT_MS,
	SETTING_CM_ROUTE_RETRY_COUNT,
	SETTING_CM_TOS,
	SETTING_MAX_INLINE,
	SETTING_IB_MTU,
	SETTING_IB_SL,
	SETTING_IB_PKEY,
	SETTING_GLOBAL_ROUTING,
	SETTING_HOP_LIMIT,
	SETTING_TCLASS,
	SETTING_UCM_REP_TIME,
	SETTING_UCM_RTU_TIME,
	SETTING_UCM_RETRY,
	SETTING_UCM_DREP_TIME,
	SETTING_UCM_DREQ_RETRY,
	SETTING_UCM_WAIT_TIME,
	SETTING_UCM_QP_SIZE,
	SETTING_UCM_CQ_SIZE,
	SETTING_TCP_CRC,
	SETTING_TCP_HOLD_MAX,
	SETTING_TCP_HANDSHAKE_TIMEOUT_MS,
	SETTING_TCP_SPIN_US,
	SETTING_TCP_SHM,
	SETTING_TCP_SHM_RING,
	SETTING_TCP_SHM_PULL,
	SETTING_COUNT
};

/* The default of a setting that, unless given, is left to the kernel or the device. */
#define SETTING_UNSET (-1)

struct setting_info {
	const char *name;
	int64_t fallback, min, max;
	const char *unit;
	const char *help;
};

extern const struct setting_info setting_table[SETTING_COUNT];

/* The value in force. Read once; a bad value is clamped or ignored with one warning. */
int64_t setting(enum setting which);

/*
 * Which classes are logged, and where. Each library has its own copy of this module, which follows
 * DAPL_DBG_* unless told, as the registry's is when it loads, to follow DAT_DBG_*.
 */
bool setting_logs(unsigned int class);
unsigned int setting_log_destinations(void);
void settings_use_dat_dbg(void);

enum setting_origin {
	SETTING_DEFAULT,
	SETTING_GIVEN,
	SETTING_CLAMPED,
	SETTING_IGNORED, /* not a number */
};

/* What @text, which may be NULL, would set. It neither logs nor remembers. */
enum setting_origin setting_parse(enum setting which, const char *text, int64_t *value);

#endif
