/* The stress tests' command line. */
#include <stdio.h>
#include <string.h>

#include "test/stress/stress.h"

static const char usage[] =
	"usage: stress [--verbose] ADAPTER GLOB...\n"
	"  Runs the tests that a GLOB selects; one that starts with ! leaves tests out. They use\n"
	"  ports that they have given up, and link.* cuts the link: run them only in a guest or a\n"
	"  network namespace of their own, as test/launch makes.\n"
	"  --verbose  show times and output; for scale.*, the ratios of time and memory\n";

int main(int argc, char **argv)
{
	struct run_options options = { .finish = close_pair };

	options.verbose = argc > 1 && !strcmp(argv[1], "--verbose");
	argv += 1 + options.verbose;
	if (argc - options.verbose < 3 || argv[0][0] == '-') {
		fputs(usage, stderr);
		return 2;
	}
	adapter = argv[0];
	options.globs = argv + 1;
	deadline_seconds = 60;
	return run_tests(&options);
}
