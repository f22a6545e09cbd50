/*
 * One round: two IAs, whose objects every thread uses at once, and our record of what they owe us.
 *
 * Threads race dat_*_free() against other calls on the same handle. That is safe until 64 more of
 * its type have been freed, so a round makes no more than that, and reuses no record of one.
 */
#ifndef REDAPL_TEST_RACE_ROUND_H
#define REDAPL_TEST_RACE_ROUND_H

#include "test/stress/race/call.h"

enum {
	OBJECTS_MAX = 60,
	ENDPOINTS = 6, /* at one time on a host, as are the next two */
	WINDOWS = 2,
	QUEUES = 6,
	DTO_QUEUES = QUEUES - 1,
	STOCK_MAX = 1024,
	OPERATIONS_MAX = 512,
	SERIALS_MAX = 1 << 16,
	SEGMENTS = 3,
};

/* The first takes events of every kind, and those after the second only completions. */
enum {
	MERGED_QUEUE,
	CONTROL_QUEUE,
	SLEPT_QUEUE = QUEUES - 1,
};

struct queue {
	DAT_EVD_HANDLE evd;
	/* Connection events are read by one thread at a time, so that their order shows. */
	bool ordered;
	atomic_bool being_read;
};

struct endpoint {
	_Atomic(DAT_EP_HANDLE) handle;
	struct host *host;
	bool uses_srq;
	atomic_bool doomed;
	pthread_mutex_t freeing; /* an event's private data dies with its endpoint */
	atomic_int attempts;	 /* with calls that may yet be refused */
	atomic_int ends;
	atomic_bool established, needs_reset;
};

struct data_path {
	DAT_EVD_HANDLE receives, requests;
	bool uses_srq;
};

struct host {
	struct side side; /* its buffer has a cell for each operation */
	struct host *peer;
	struct queue queues[QUEUES];
	bool has_sleeper; /* a thread that waits on the last queue without end */
	unsigned first_to_join;
	atomic_uint joined; /* how many DTO queues may share endpoints, the SRQ and the CNO */
	unsigned stock_size;
	_Atomic(DAT_LMR_HANDLE) stock[STOCK_MAX];
	DAT_SRQ_HANDLE srq;
	DAT_CNO_HANDLE cno;
	_Atomic(struct endpoint *) endpoints[ENDPOINTS];
	_Atomic(DAT_PSP_HANDLE) psp;
	_Atomic(DAT_EVD_HANDLE) spare_evd;
	_Atomic(DAT_RMR_HANDLE) windows[WINDOWS];
	_Atomic DAT_RMR_CONTEXT window_key; /* the latest, and perhaps stale */
	atomic_int software_events;	    /* posted to the merged queue and not yet read */
};

extern struct world {
	struct host hosts[2];
	size_t cell_size;
	unsigned cells;
	/* Stale keys, short receives and memory freed in use: operations may fail in any way. */
	bool hazards;
	bool ends_abruptly; /* the IAs are closed under the workers */
	bool atomics, immediates, fences;
	/* On tcp, with no hazards. A device may give up on a peer that has disconnected. */
	bool unbreakable;
	atomic_bool settling, closing;
	struct endpoint endpoints[OBJECTS_MAX];
	atomic_int endpoints_made, windows_made, evds_made;
} world;

extern struct totals {
	atomic_ulong steps, attempts, connections, operations, successes, joins;
} totals;

struct plan {
	unsigned workers;
	bool scratch_network;
};

void play_round(const struct plan *plan);

static inline uint64_t if_freed(const struct endpoint *endpoint)
{
	return endpoint->doomed ? MAY(DAT_INVALID_HANDLE) : 0;
}

static inline struct endpoint *any_endpoint(struct host *host)
{
	return host->endpoints[below(ENDPOINTS)];
}

/* connections.c */
struct endpoint *make_endpoint(struct host *host, struct data_path path);
void free_endpoint(struct endpoint *endpoint);
void step_connect(struct host *host);
void step_disconnect(struct host *host);
void step_replace_endpoint(struct host *host);
void step_inspect_endpoint(struct host *host);
void step_relisten(struct host *host);
void on_request(struct host *host, DAT_CR_HANDLE cr);
void on_connection_event(const DAT_EVENT *event);
bool attempts_pending(struct host *host);
void show_endpoints(struct host *host);

/* groups.c */
void plan_groups(struct host *host);
DAT_EVD_HANDLE any_joined_evd(const struct host *host);
/* One that joins no queue before its time. */
struct data_path choose_data_path(const struct host *host);
void step_join(struct host *host);
void step_restock(struct host *host);
void free_stock(struct host *host);

/* operations.c */
void forget_operations(void);
void step_receive(struct host *host);
void step_request(struct host *host);
void step_bind(struct host *host);
void step_replace_window(struct host *host);
void on_completion(const DAT_EVENT *event);
bool requests_pending(void);
void show_pending_requests(void);
void audit_operations(void);

/* queues.c */
bool read_queue(struct host *host, struct queue *queue);
void read_async_events(struct host *host);
/* Forbidding them waits for those that are at work. */
void allow_agents(bool allowed);
void sleep_until_dismissed(void *argument);
void step_dequeue(struct host *host);
void step_wait(struct host *host);
void step_wait_on_cno(struct host *host);
void step_change_cno(struct host *host);
void step_resize(struct host *host);
void step_software_event(struct host *host);
void step_spare_evd(struct host *host);

#endif
