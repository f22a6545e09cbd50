/* A thread's stay inside the library: cancellation is off, and re-entry can be told. */
#ifndef REDAPL_CALL_H
#define REDAPL_CALL_H

#include <stdbool.h>

/* They nest. */
void call_begin(void);
void call_end(void);
/* True in a hook that the program has put in free(), say, if that was called from such a stay. */
bool call_is_nested(void);
/* For code that may hold a lock outside any stay: posting and polling cannot afford one. */
void free_under_lock(void *block);

struct call_state {
	unsigned depth;
	int cancel_state, cancel_type;
};

/* Leaves the stay for a sleep, which can be cancelled, though never asynchronously. */
struct call_state call_suspend(void);
void call_resume(const struct call_state *state);

#endif
