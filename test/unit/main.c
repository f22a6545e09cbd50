/* Runs the unit tests that the arguments select, or all. */
#include "test/fixture/fixture.h"

int main(int argc, char **argv)
{
	(void)argc;
	return run_tests(&(struct run_options){ .globs = argv + 1, .finish = close_pair });
}
