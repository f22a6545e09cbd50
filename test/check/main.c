/* dat-check: runs the behaviour checks on a site's own adapter. This is its command line. */
#include <err.h>
#include <getopt.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "test/check/report.h"
#include "test/check/run.h"
#include "test/fixture/side.h"
#include "test/fixture/stack.h"

#define DEFAULT_PORT	 24680
#define DEFAULT_DEADLINE 10

static const char usage[] =
	"usage: dat-check [OPTION...] ADAPTER           on this host\n"
	"       dat-check [OPTION...] --listen ADAPTER  on one of two hosts, and then\n"
	"       dat-check [OPTION...] ADAPTER HOST      on the other\n"
	"Checks how an adapter behaves, and writes a report that can be attached to a bug.\n"
	"  -l, --listen            serve one run of another host's, then exit\n"
	"  -p, --port PORT         the TCP port on which the two meet (24680)\n"
	"  -r, --report FILE       a new file (dat-check-DATE-TIME-PID.txt)\n"
	"  -o, --only GLOB         run only these checks; '!GLOB' leaves them out; may be "
	"repeated\n"
	"  -d, --deadline SECONDS  how long to wait for each event (10)\n"
	"  -n, --list              print the names of the checks\n"
	"  -V, --version\n"
	"Exits 0 if no check failed, 1 if any did, and 2 if they could not all be run.\n";

__attribute__((noreturn)) static void refuse(void)
{
	fputs(usage, stderr);
	exit(EXIT_TROUBLE);
}

static unsigned number(const char *option, unsigned least, unsigned most)
{
	char *end;
	unsigned long value = strtoul(optarg, &end, 10);

	if (end == optarg || *end || value < least || value > most)
		errx(EXIT_TROUBLE, "%s takes a number from %u to %u", option, least, most);
	return (unsigned)value;
}

/* Returns 'l' for --listen, 'n' for --list, or 0. */
static int read_options(int argc, char **argv, struct plan *plan, bool *shapes_a_run)
{
	static const struct option known[] = {
		{ "deadline", required_argument, NULL, 'd' },
		{ "help", no_argument, NULL, 'h' },
		{ "list", no_argument, NULL, 'n' },
		{ "listen", no_argument, NULL, 'l' },
		{ "only", required_argument, NULL, 'o' },
		{ "port", required_argument, NULL, 'p' },
		{ "report", required_argument, NULL, 'r' },
		{ "version", no_argument, NULL, 'V' },
		{ 0 },
	};
	char **next_glob = plan->globs;
	int action = 0;

	for (int letter; (letter = getopt_long(argc, argv, "d:hlno:p:r:V", known, NULL)) != -1;) {
		*shapes_a_run |= strchr("dor", letter) != NULL;
		switch (letter) {
		case 'd':
			deadline_seconds = number("--deadline", 1, DEADLINE_MAX);
			break;
		case 'l':
		case 'n':
			action = letter;
			break;
		case 'o':
			*next_glob++ = optarg;
			break;
		case 'p':
			plan->port = number("--port", 0, UINT16_MAX);
			break;
		case 'r':
			plan->report = optarg;
			break;
		case 'h':
		case 'V':
			fputs(letter == 'h' ? usage : "dat-check (redapl) " VERSION "\n", stdout);
			exit(EXIT_SUCCESS);
		default:
			refuse();
		}
	}
	return action;
}

int main(int argc, char **argv)
{
	static struct plan plan = { .port = DEFAULT_PORT };
	bool shapes_a_run = false;
	int action, operands;

	plan.globs = calloc(argc, sizeof(*plan.globs));
	if (!plan.globs)
		err(EXIT_TROUBLE, "calloc");
	deadline_seconds = DEFAULT_DEADLINE;
	action = read_options(argc, argv, &plan, &shapes_a_run);
	operands = argc - optind;
	if (action == 'n')
		return run_tests(&(struct run_options){ .globs = plan.globs, .list = true });
	if (operands < 1 || operands > (action == 'l' ? 1 : 2))
		refuse();
	if (action == 'l' && shapes_a_run)
		errx(EXIT_TROUBLE, "give --deadline, --only and --report on the other host");
	adapter = argv[optind];
	plan.host = argv[optind + 1];

	stacks_have_lines = false;
	/* A check that crashes or hangs leaves no core file. */
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
	/* A launcher may have ignored it, and then no child could be waited for. */
	signal(SIGCHLD, SIG_DFL);
	setvbuf(stdout, NULL, _IOLBF, 0);
	return action == 'l' ? serve_checks(plan.port) : run_checks(&plan);
}
