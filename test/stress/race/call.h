/* Random choices, and DAT calls that the watchdog can see. */
#ifndef REDAPL_TEST_RACE_CALL_H
#define REDAPL_TEST_RACE_CALL_H

#include "test/fixture/fixture.h"

enum {
	WORKERS_MAX = 64,
	/* After the workers come two sleepers, the main thread and the two IAs' agents. */
	SLEEPER_SEAT = WORKERS_MAX,
	MAIN_SEAT = SLEEPER_SEAT + 2,
	AGENT_SEAT,
	SEATS = AGENT_SEAT + 2
};

/* Shared with the watchdog's process. */
extern struct board {
	_Atomic uint64_t seed; /* of the present round */
	struct seat {
		_Atomic(const char *) call;
		_Atomic int64_t since_us;
		_Atomic pid_t thread;
	} seats[SEATS];
} * board;

/* Each thread does this first. Its choices then follow from the round's seed and its seat. */
void take_seat(unsigned number);
unsigned below(unsigned limit);
bool one_in(unsigned chances);

#define MAY(type) (UINT64_C(1) << (DAT_GET_TYPE(type) >> 16 & 63))

/* Ends the run unless the call succeeds or fails as @allowed, which is evaluated after it. */
#define CALL(call, allowed) (begin_call(#call), last_status = (call), end_call(allowed))

extern _Thread_local DAT_RETURN last_status;

void begin_call(const char *text);
/* Whether it succeeded. */
bool end_call(uint64_t allowed);

#endif
