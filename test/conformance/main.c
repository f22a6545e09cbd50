/* The conformance suite's command line. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "test/conformance/conformance.h"

bool scratch_network;

static const char usage[] =
	"usage: conformance [OPTION...] ADAPTER [GLOB...]\n"
	"       conformance --list [GLOB...]\n"
	"  Tests a DAT 2.0 adapter through the public API. A GLOB selects tests by SUITE.name;\n"
	"  one that starts with ! leaves them out.\n"
	"  --list              print the names of the tests\n"
	"  --verbose           show each test's time and output\n"
	"  --deadline SECONDS  how long to wait for an event (default 20)\n"
	"  --scratch-network   this is a guest or a network namespace that will be thrown away:\n"
	"                      the network suite may make interfaces in it\n";

static int refuse(void)
{
	fputs(usage, stderr);
	return 2;
}

int main(int argc, char **argv)
{
	static const struct option known[] = {
		{ "deadline", required_argument, NULL, 'd' },
		{ "help", no_argument, NULL, 'h' },
		{ "list", no_argument, NULL, 'l' },
		{ "scratch-network", no_argument, NULL, 's' },
		{ "verbose", no_argument, NULL, 'v' },
		{ 0 },
	};
	struct run_options options = { .finish = close_pair };
	unsigned long seconds;
	char *end;

	for (int letter; (letter = getopt_long(argc, argv, "", known, NULL)) != -1;) {
		switch (letter) {
		case 'd':
			seconds = strtoul(optarg, &end, 10);
			if (*end || seconds < 1 || seconds > 3600)
				return refuse();
			deadline_seconds = (unsigned)seconds;
			break;
		case 'h':
			fputs(usage, stdout);
			return 0;
		case 'l':
			options.list = true;
			break;
		case 's':
			scratch_network = true;
			break;
		case 'v':
			options.verbose = true;
			break;
		default:
			return refuse();
		}
	}
	if (!options.list && optind == argc)
		return refuse();
	if (!options.list)
		adapter = argv[optind++];
	options.globs = argv + optind;
	return run_tests(&options);
}
