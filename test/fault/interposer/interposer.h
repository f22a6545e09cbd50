/* Controls the library that stands between ours and libc, libibverbs and librdmacm. */
#ifndef REDAPL_INTERPOSER_H
#define REDAPL_INTERPOSER_H

#include <stdbool.h>
#include <stdint.h>

/* Until this, every call passes straight through. Calls from other libraries always do. */
void start_interposing(void);

/* A place in one of our libraries that calls out of it. */
struct call_site {
	const char *function;
	char library[32];
	uintptr_t offset;
	int calls;
};

struct call_log {
	int count;
	struct call_site sites[256];
};

void note_call(struct call_log *log, const struct call_site *site);

/* Calls are logged, counted and failed only while they are exposed. */
void expose_calls(bool exposed);
void log_calls(struct call_log *log);
/* Fails the call from @site that has this number, from 1. */
void plan_fault(const struct call_site *site, int call);
bool fault_has_struck(void);
/* The calling thread's, exposed or not. */
int count_futex_calls(void);

/* Holds our libraries' next call of @function, before it does anything, until open_gate(). */
void close_gate(const char *function);
bool gate_holds_a_thread(void);
void open_gate(void);

enum holding {
	HELD_BLOCK,
	HELD_ADDRESS_LIST,
	HELD_CONTEXT,
	HELD_PD,
	HELD_MR,
	HELD_MW,
	HELD_CHANNEL,
	HELD_CQ,
	HELD_QP,
	HELD_SRQ,
	HELD_AH,
	HELD_CM_CHANNEL,
	HELD_CM_ID,
	HELD_CM_EVENT,
	HOLDINGS
};

/* What our libraries have made and not yet given back, oldest first. NULL past the end. */
void *held(enum holding kind, int index);
int count_held(enum holding kind);
void *newest(enum holding kind);
void forget_holdings(void);

#endif
