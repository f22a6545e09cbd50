/* Which lines the log leaves out, as repeats. Nothing here locks or allocates. */
#ifndef REDAPL_LOG_REPEATS_H
#define REDAPL_LOG_REPEATS_H

#include <stdbool.h>
#include <stdint.h>

enum {
	REPEATS_SHOWN = 5,
	REPEATS_SECONDS = 60,
};

struct repeat {
	bool shown;
	bool is_last;	   /* of its kind, until the period is over */
	uint32_t left_out; /* since the previous one that was shown */
};

/* Counts a line at @second. Lines are of one kind if they differ only in words that have a digit.
 */
struct repeat repeat_count(const char *text, uint32_t second);
/* Shows each text once. When it can remember no more of them, it counts them as above. */
struct repeat repeat_once(const char *text, uint32_t second);

#endif
