/* Runs a table of CUnit tests, and reports in the project's format. */
#ifndef REDAPL_TEST_REGISTRY_SUITE_H
#define REDAPL_TEST_REGISTRY_SUITE_H

#include <CUnit/CUnit.h>

struct test {
	const char *name;
	void (*run)(void);
};

#define TEST(function)                                                                             \
	{                                                                                          \
#function, function                                                                \
	}

/* @tests ends with an empty entry. Returns the program's exit status. */
int run_tests(const struct test *tests, void (*before_each)(void));

#endif
