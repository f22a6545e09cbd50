/* Runs the tests that the arguments select, or all. */
#include "test/fixture/runner.h"

int main(int argc, char **argv)
{
	(void)argc;
	return run_tests(&(struct run_options){ .globs = argv + 1 });
}
