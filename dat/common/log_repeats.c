/* Remembering lines, and kinds of line, by their FNV-1a hashes. */
#include "dat/common/log_repeats.h"

#include <stdatomic.h>
#include <string.h>

#define EMPTY_HASH 2166136261U

enum {
	REMEMBERED = 256
};

static uint32_t hash_more(uint32_t hash, const char *text, size_t length)
{
	for (size_t i = 0; i < length; i++)
		hash = (hash ^ (unsigned char)text[i]) * 16777619U;
	return hash;
}

static uint32_t hash_of_kind(const char *text)
{
	uint32_t hash = EMPTY_HASH;

	for (size_t length; *text; text += length + strspn(text + length, " ")) {
		length = strcspn(text, " ");
		if (strcspn(text, " 0123456789") == length)
			hash = hash_more(hash, text, length);
	}
	return hash;
}

/* The place of @hash, which is added if it is new; or REMEMBERED if there is no room for it. */
static size_t find_place(_Atomic uint32_t hashes[REMEMBERED], uint32_t hash, bool *is_new)
{
	size_t place = 0;

	for (hash |= 1; place < REMEMBERED; place++) {
		uint32_t found = 0;

		*is_new = atomic_compare_exchange_strong(&hashes[place], &found, hash);
		if (*is_new || found == hash)
			break;
	}
	return place;
}

struct repeat repeat_count(const char *text, uint32_t second)
{
	static _Atomic uint32_t hashes[REMEMBERED];
	/* The kinds for which there is no room share the last. */
	static struct period {
		_Atomic uint32_t end, lines;
	} periods[REMEMBERED + 1];
	bool is_new;
	struct period *period = &periods[find_place(hashes, hash_of_kind(text), &is_new)];
	uint32_t end = period->end, lines;

	if (second >= end &&
	    atomic_compare_exchange_strong(&period->end, &end, second + REPEATS_SECONDS) && end) {
		lines = atomic_exchange(&period->lines, 1);
		return (struct repeat){ .shown = true,
					.left_out =
						lines > REPEATS_SHOWN ? lines - REPEATS_SHOWN : 0 };
	}
	lines = ++period->lines;
	return (struct repeat){ .shown = lines <= REPEATS_SHOWN,
				.is_last = lines == REPEATS_SHOWN };
}

struct repeat repeat_once(const char *text, uint32_t second)
{
	static _Atomic uint32_t hashes[REMEMBERED];
	bool is_new;

	if (find_place(hashes, hash_more(EMPTY_HASH, text, strlen(text)), &is_new) == REMEMBERED)
		return repeat_count(text, second);
	return (struct repeat){ .shown = is_new };
}
