/* A provider with no device, which records what the registry hands it. */
#ifndef REDAPL_TEST_MOCK_H
#define REDAPL_TEST_MOCK_H

#include <stdint.h>

#define MOCK_MAX_SEGMENTS 256

/* In plain types, so that DAT 1.2 and 2.0 programs can both read it. */
struct mock_range {
	uint64_t address, length;
	uint32_t key;
};

struct mock {
	/* Set by the test. Queries otherwise report a different number in each member. */
	uint32_t reply;	   /* what calls return, as 2.0 numbers it */
	const char *event; /* which kind of event the next dequeue or wait finds */

	/* Set by the provider. */
	int inits, closes;
	char parameter[256], opened[256];
	const char *call;
	const char *mask, *second_mask; /* the name of the one bit set, or "other" */
	int count;
	struct mock_range segments[MOCK_MAX_SEGMENTS], remote;
	uint64_t cookie, flags, value;
	const char *members; /* of the last structure given or returned; see members.h */
};

extern struct mock mock;

/* A handle of the mock's, which serves as any type. */
void *mock_handle(void);

#endif
