/* Runs a scenario once for each call that it makes our libraries make, failing that call. */
#ifndef REDAPL_FAULT_SWEEP_H
#define REDAPL_FAULT_SWEEP_H

#include "test/fixture/fixture.h"

enum stage {
	OPENING = 1 << 0,
	PREPARING = 1 << 1,
	CONNECTING = 1 << 2,
	WORKING = 1 << 3,
	DISCONNECTING = 1 << 4,
	CLOSING = 1 << 5,
};

struct sweep {
	/* Opens the client, gets its work done in spite of one fault, and closes. */
	void (*scenario)(void);
	unsigned stages; /* those whose calls are failed */
	int floor;	 /* of failure points: about two thirds of the fewest that a provider has */
	bool first_use;	 /* each run has to load the provider */
	int turns;	 /* unless 0, only so many of each site's calls are failed */
	const char *spared; /* a function that is never failed */
};

void sweep(struct sweep plan);
void enter_stage(enum stage stage);

/* The consumer was told of a failure, which only the fault can excuse. */
void note_setback(const char *what);
/* Makes a call. If the fault makes it fail, the next try must work. */
#define PERSIST(call)                                                                              \
	while (must_repeat(#call, call))                                                           \
	continue
bool must_repeat(const char *what, DAT_RETURN status);

/* Around all the tests. The second prints how many failure points they covered. */
void start_tally(void);
void print_tally(void);

#endif
