/* Random choices, and DAT calls that the watchdog can see. */
#include "test/stress/race/call.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "test/stress/race/round.h"

struct board *board;
_Thread_local DAT_RETURN last_status;

static _Thread_local struct seat *seat;
static _Thread_local uint64_t state;

void take_seat(unsigned number)
{
	if (seat && number >= AGENT_SEAT)
		return;
	seat = &board->seats[number];
	seat->thread = (pid_t)syscall(SYS_gettid);
	state = board->seed * SEATS + number;
}

/* SplitMix64 */
unsigned below(unsigned limit)
{
	uint64_t bits = state += 0x9e3779b97f4a7c15;

	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
	return (bits ^ bits >> 31) % limit;
}

bool one_in(unsigned chances)
{
	return below(chances) == 0;
}

void begin_call(const char *text)
{
	seat->since_us = now_us();
	seat->call = text;
}

bool end_call(uint64_t allowed)
{
	const char *text = atomic_exchange(&seat->call, NULL);

	if (world.closing)
		allowed |= MAY(DAT_INVALID_HANDLE) | MAY(DAT_ABORT);
	if (last_status && !(allowed & MAY(last_status)))
		check_return(text, last_status, DAT_SUCCESS, ~0U);
	return !last_status;
}
