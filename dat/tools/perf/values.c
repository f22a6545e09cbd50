/* The values of options. */
#include "dat/tools/perf/values.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "dat/tools/perf/clock.h"
#include "dat/tools/perf/fail.h"

/* Each take_ function moves *cursor past what it reads, and returns whether that was there. */
static bool take_char(const char **cursor, char wanted)
{
	if (toupper((unsigned char)**cursor) != wanted)
		return false;
	++*cursor;
	return true;
}

static bool take_number(const char **cursor, uint64_t max, uint64_t *number)
{
	char *end;

	if (!isdigit((unsigned char)**cursor))
		return false;
	errno = 0;
	*number = strtoull(*cursor, &end, 10);
	*cursor = end;
	return errno == 0 && *number <= max;
}

static bool take_size(const char **cursor, uint64_t *size)
{
	if (!take_number(cursor, MAX_SIZE, size))
		return false;
	if (take_char(cursor, 'K'))
		*size <<= 10;
	else if (take_char(cursor, 'M'))
		*size <<= 20;
	else if (take_char(cursor, 'G'))
		*size <<= 30;
	return *size >= 1 && *size <= MAX_SIZE;
}

static bool take_cpu(const char **cursor, uint64_t *cpu)
{
	return take_number(cursor, CPU_SETSIZE - 1, cpu);
}

/* One value or a rising pair, which the end of the text or a comma must follow. */
static bool take_range(const char **cursor, bool (*take)(const char **, uint64_t *), char separator,
		       uint64_t *first, uint64_t *last)
{
	if (!take(cursor, first))
		return false;
	*last = *first;
	if (take_char(cursor, separator) && !take(cursor, last))
		return false;
	return *first <= *last && (**cursor == ',' || **cursor == '\0');
}

uint64_t parse_count(const char *option, const char *text, uint64_t min, uint64_t max)
{
	const char *cursor = text;
	uint64_t count;

	if (!take_number(&cursor, max, &count) || *cursor || count < min)
		fail_usage("--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
			   option, min, max, text);
	return count;
}

uint64_t parse_time(const char *option, const char *text, double min, double max)
{
	char *end;
	double seconds = strtod(text, &end);

	if (*end || !(seconds >= min && seconds <= max))
		fail_usage("--%s takes seconds from %g to %g, not '%s'", option, min, max, text);
	return (uint64_t)(seconds * (double)SECOND);
}

unsigned int parse_sizes(const char *option, const char *text, uint32_t sizes[MAX_SIZES])
{
	const char *cursor = text;
	unsigned int count = 0;

	do {
		uint64_t size, last;

		if (!take_range(&cursor, take_size, ':', &size, &last))
			fail_usage("--%s takes sizes from 1 to 1G, as in 8,4K or 8:1M, not '%s'",
				   option, text);
		for (; size <= last; size *= 2) {
			if (count == MAX_SIZES)
				fail_usage("--%s takes at most %d sizes", option, MAX_SIZES);
			sizes[count++] = (uint32_t)size;
		}
	} while (take_char(&cursor, ','));
	return count;
}

cpu_set_t parse_cpus(const char *option, const char *text)
{
	const char *cursor = text;
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	do {
		uint64_t cpu, last;

		if (!take_range(&cursor, take_cpu, '-', &cpu, &last))
			fail_usage("--%s takes CPU numbers, as in 1 or 0,2-3, not '%s'", option,
				   text);
		for (; cpu <= last; cpu++)
			CPU_SET(cpu, &cpus);
	} while (take_char(&cursor, ','));
	return cpus;
}

enum mode parse_mode(const char *option, const char *text)
{
	for (enum mode mode = 0; mode < MODE_COUNT; mode++)
		if (strcmp(text, mode_names[mode]) == 0)
			return mode;
	fail_usage("--%s takes poll, wait or memory, not '%s'", option, text);
}
