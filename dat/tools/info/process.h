/* What two samples, a moment apart, show of a process. */
#ifndef REDAPL_INFO_PROCESS_H
#define REDAPL_INFO_PROCESS_H

#include "dat/tools/info/sample.h"

enum activity {
	ACTIVITY_STOPPED,
	ACTIVITY_POLLING,
	ACTIVITY_ASLEEP,
	ACTIVITY_BUSY,
	ACTIVITY_LISTENING,
	ACTIVITY_BLOCKED,
};

struct process {
	const struct sample *now, *before;
	bool wanted; /* or else it is here only as a peer */
	enum activity activity;
	struct endpoint *endpoints;
	size_t endpoint_count;
};

struct processes {
	struct process *at;
	size_t count;
};

enum {
	UNKNOWN = -1
};

struct endpoint {
	const struct process *process;
	const struct ep_record *record;
	const struct ia_record *ia;
	const struct endpoint *peer; /* the other end, if it is on this host */
	int64_t requests, receives;  /* pending; an SRQ's receives are its own */
	/* At the least, or UNKNOWN: since anything moved, and since a pending request did. */
	int64_t still_ms, waited_ms;
	bool moved, requests_moved;		 /* between the samples */
	struct counter sent, received;		 /* totals; all requests count as sent */
	struct counter sent_rate, received_rate; /* a second */
};

struct evd_use {
	bool polled, taken; /* between the samples */
};

/* Those that are in both samples. */
struct processes processes_compare(const struct samples *before, const struct samples *now);
void processes_free(struct processes *processes);

struct evd_use evd_use(const struct process *process, uint64_t handle);
bool endpoint_is_connected(const struct endpoint *endpoint);

#endif
