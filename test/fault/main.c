/* The fault tests' command line. */
#include <stdio.h>
#include <string.h>

#include "test/fault/interposer/interposer.h"
#include "test/fault/sweep.h"

int main(int argc, char **argv)
{
	struct run_options options = { .finish = close_pair };
	int status;

	options.verbose = argc > 1 && !strcmp(argv[1], "--verbose");
	if (argc < 2 + options.verbose) {
		fputs("usage: fault-test [--verbose] ADAPTER [GLOB...]\n", stderr);
		return 2;
	}
	adapter = argv[1 + options.verbose];
	options.globs = argv + 2 + options.verbose;
	/* A sweep is hundreds of runs, in an emulator. */
	deadline_seconds = 40;
	start_interposing();
	start_tally();
	status = run_tests(&options);
	print_tally();
	return status;
}
