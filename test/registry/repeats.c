/* The limit on repeated log lines, against a clock of the test's own. */
#include <stdio.h>

#include "dat/common/log_repeats.h"
#include "test/fixture/check.h"

static int count_shown(const char *text, int lines, uint32_t second)
{
	int shown = 0;

	for (int i = 0; i < lines; i++)
		shown += repeat_count(text, second).shown;
	return shown;
}

TEST(repeats, next_period_counts_what_was_left_out)
{
	struct repeat repeat;

	CHECK_EQ(count_shown("cannot go", 4, 1000), 4);
	CHECK(repeat_count("cannot go", 1001).is_last);
	CHECK_EQ(count_shown("cannot go", 195, 1059), 0);
	repeat = repeat_count("cannot go", 1060);
	CHECK(repeat.shown);
	CHECK_EQ(repeat.left_out, 195);
	CHECK_EQ(count_shown("cannot go", 4, 1119), 4);
	CHECK_EQ(repeat_count("cannot go", 5000).left_out, 0);
}

TEST(repeats, only_words_without_digits_make_a_kind)
{
	CHECK_EQ(count_shown("peer 10.0.0.1, key 0xab: gone", 9, 0), 5);
	CHECK_EQ(count_shown("peer fe80::b, key 0xcdef: gone", 1, 0), 0);
	CHECK_EQ(count_shown("peer 10.0.0.1, key 0xab: silent", 9, 0), 5);
}

TEST(repeats, texts_beyond_its_memory_are_limited_too)
{
	int shown = 0;

	for (int i = 0; i < 2000; i++) {
		char text[32];

		snprintf(text, sizeof(text), "name%d is absent", i / 2);
		shown += repeat_once(text, 0).shown;
	}
	CHECK_EQ(shown, 256 + 5);
}

int main(int argc, char **argv)
{
	(void)argc;
	return run_tests(&(struct run_options){ .globs = argv + 1 });
}
