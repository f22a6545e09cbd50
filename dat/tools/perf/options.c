/* The command line. */
#include "dat/tools/perf/options.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "dat/tools/perf/clock.h"
#include "dat/tools/perf/fail.h"

#define DEFAULT_PORT	"18520"
#define DEFAULT_SIZES	"8,1K,64K,1M"
#define DEFAULT_TIME	"0.2"
#define DEFAULT_TIMEOUT "10"
#define MAX_ITERATIONS	UINT64_C(1000000000000)
#define MAX_SECONDS	3600

enum {
	OPTION_CPU = 256,
	OPTION_SERVER_CPU,
	OPTION_TIMEOUT,
	OPTION_IDLE,
	OPTION_VERSION,
};

static const char short_options[] = ":Sc:a:p:s:t:n:m:d:vjh";
static const struct option long_options[] = {
	{ "server", no_argument, NULL, 'S' },
	{ "client", required_argument, NULL, 'c' },
	{ "adapter", required_argument, NULL, 'a' },
	{ "port", required_argument, NULL, 'p' },
	{ "cpu", required_argument, NULL, OPTION_CPU },
	{ "server-cpu", required_argument, NULL, OPTION_SERVER_CPU },
	{ "timeout", required_argument, NULL, OPTION_TIMEOUT },
	{ "size", required_argument, NULL, 's' },
	{ "time", required_argument, NULL, 't' },
	{ "iterations", required_argument, NULL, 'n' },
	{ "mode", required_argument, NULL, 'm' },
	{ "depth", required_argument, NULL, 'd' },
	{ "idle", required_argument, NULL, OPTION_IDLE },
	{ "verify", no_argument, NULL, 'v' },
	{ "json", no_argument, NULL, 'j' },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, OPTION_VERSION },
	{ 0 },
};

static const char usage[] =
	"Usage: dat-perf [OPTION...] [TEST...]                both ends, as two processes\n"
	"       dat-perf --server [OPTION...]                 serve one client, then exit\n"
	"       dat-perf --client HOST [OPTION...] [TEST...]  measure against that server\n"
	"Measures a DAT adapter.\n"
	"\n"
	"Tests (default: all):\n";

static const char option_help[] =
	"\n"
	"For either end:\n"
	"  -a, --adapter NAME     default: the first RDMA adapter that opens, else tcp-lo\n"
	"  -p, --port N           default " DEFAULT_PORT "; a server takes 0 for any free port\n"
	"      --cpu LIST         run on these CPUs, such as 1 or 0,2-3\n"
	"      --server-cpu LIST  the same for the server, when one command runs both ends\n"
	"      --timeout SECONDS  give up on a silent peer; default " DEFAULT_TIMEOUT "\n"
	"\n"
	"For the client, which tells the server:\n"
	"  -s, --size LIST        default " DEFAULT_SIZES "; 8:1M doubles from 8 bytes to 1 MiB\n"
	"  -t, --time SECONDS     for each test and size; default " DEFAULT_TIME "\n"
	"  -n, --iterations N     a count instead of a time; with both, the first reached\n"
	"  -m, --mode MODE        poll: spin on dat_evd_dequeue (default)\n"
	"                         wait: sleep in dat_evd_wait\n"
	"                         memory: the target of RDMA spins on memory, with no DAT call\n"
	"  -d, --depth N          transfers in flight in the -bw tests; default: by size\n"
	"      --idle N           keep N more connections open on the same EVD\n"
	"  -v, --verify           check every byte; the figures then include the checking\n"
	"  -j, --json             print JSON instead of a table\n"
	"\n"
	"  -h, --help             print this\n"
	"      --version          print the version\n";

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

/* Each parse_ function ends the program at a bad value, with a message that names @option. */
static uint64_t parse_count(const char *option, const char *text, uint64_t min, uint64_t max)
{
	const char *cursor = text;
	uint64_t count;

	if (!take_number(&cursor, max, &count) || *cursor || count < min)
		fail_usage("--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
			   option, min, max, text);
	return count;
}

static uint64_t parse_time(const char *option, const char *text, double min, double max)
{
	char *end;
	double seconds = strtod(text, &end);

	if (*end || !(seconds >= min && seconds <= max))
		fail_usage("--%s takes seconds from %g to %g, not '%s'", option, min, max, text);
	return (uint64_t)(seconds * (double)SECOND);
}

static unsigned int parse_sizes(const char *option, const char *text, uint32_t sizes[MAX_SIZES])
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

static cpu_set_t parse_cpus(const char *option, const char *text)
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

static enum mode parse_mode(const char *option, const char *text)
{
	for (enum mode mode = 0; mode < MODE_COUNT; mode++)
		if (strcmp(text, mode_names[mode]) == 0)
			return mode;
	fail_usage("--%s takes poll, wait or memory, not '%s'", option, text);
}

static _Noreturn void print_help(void)
{
	fputs(usage, stdout);
	for (int i = 0; i < TEST_COUNT; i++)
		printf("  %-10s %s\n", tests[i].name, tests[i].summary);
	fputs(option_help, stdout);
	exit(EXIT_SUCCESS);
}

static const char *name_of(int code)
{
	const struct option *option = long_options;

	while (option->name && option->val != code)
		option++;
	return option->name;
}

static void set_role(struct options *options, enum role role)
{
	if (options->role != ROLE_BOTH && options->role != role)
		fail_usage("--server and --client exclude each other; give neither to run both");
	options->role = role;
}

/* Returns whether @code is an option that either end takes. */
static bool set_common(struct options *options, int code, const char *value)
{
	const char *name = name_of(code);

	switch (code) {
	case 'S':
		set_role(options, ROLE_SERVER);
		return true;
	case 'c':
		set_role(options, ROLE_CLIENT);
		options->host = value;
		return true;
	case 'a':
		if (!*value || strlen(value) >= DAT_NAME_MAX_LENGTH)
			fail_usage("--%s takes a name of 1 to %d characters", name,
				   DAT_NAME_MAX_LENGTH - 1);
		options->adapter = value;
		return true;
	case 'p':
		options->port = parse_count(name, value, 0, UINT16_MAX);
		return true;
	case OPTION_CPU:
		options->cpus = parse_cpus(name, value);
		return true;
	case OPTION_SERVER_CPU:
		options->server_cpus = parse_cpus(name, value);
		return true;
	case OPTION_TIMEOUT:
		options->timeout = parse_time(name, value, 1, MAX_SECONDS);
		return true;
	default:
		return false;
	}
}

static void set_for_client(struct options *options, int code, const char *value)
{
	const char *name = name_of(code);

	switch (code) {
	case 's':
		options->size_count = parse_sizes(name, value, options->sizes);
		break;
	case 't':
		options->time = parse_time(name, value, 0.001, MAX_SECONDS);
		break;
	case 'n':
		options->iterations = parse_count(name, value, 1, MAX_ITERATIONS);
		break;
	case 'm':
		options->mode = parse_mode(name, value);
		break;
	case 'd':
		options->depth = (uint32_t)parse_count(name, value, 1, MAX_DEPTH);
		break;
	case OPTION_IDLE:
		options->idle = (uint32_t)parse_count(name, value, 0, MAX_IDLE);
		break;
	case 'v':
		options->verify = true;
		break;
	default:
		options->json = true;
	}
}

/* Returns the next option, or -1. Deals itself with those that end the program. */
static int next_option(int argc, char **argv)
{
	int code = getopt_long(argc, argv, short_options, long_options, NULL);

	switch (code) {
	case 'h':
		print_help();
	case OPTION_VERSION:
		puts("dat-perf (redapl) " VERSION);
		exit(EXIT_SUCCESS);
	case ':':
		fail_usage("--%s needs a value", name_of(optopt));
	case '?':
		if (name_of(optopt))
			fail_usage("--%s takes no value", name_of(optopt));
		if (optopt)
			fail_usage("unknown option '-%c'", optopt);
		fail_usage("unknown or ambiguous option '%s'", argv[optind - 1]);
	default:
		return code;
	}
}

/* A send is announced by its completion, so there is no memory to watch. */
static bool suits_mode(const struct test *test, enum mode mode)
{
	return mode != MODE_MEMORY || test->operation != OPERATION_SEND;
}

static void add_test(struct options *options, const char *name)
{
	const struct test *test = tests;

	while (strcmp(test->name, name) != 0)
		if (++test == tests + TEST_COUNT)
			fail_usage("there is no test '%s'", name);
	if (!suits_mode(test, options->mode))
		fail_usage("%s needs --mode poll or wait: memory is for RDMA targets", name);
	for (unsigned int i = 0; i < options->test_count; i++)
		if (options->tests[i] == test)
			fail_usage("%s is named twice", name);
	options->tests[options->test_count++] = test;
}

static void choose_tests(struct options *options, char **names)
{
	for (char **name = names; *name; name++)
		add_test(options, *name);
	for (int i = 0; !*names && i < TEST_COUNT; i++)
		if (suits_mode(&tests[i], options->mode))
			add_test(options, tests[i].name);
}

void options_parse(struct options *options, int argc, char **argv)
{
	const char *for_client = NULL;
	bool port_given = false;

	*options = (struct options){ .time = UINT64_MAX, .iterations = UINT64_MAX };
	set_common(options, OPTION_TIMEOUT, DEFAULT_TIMEOUT);
	set_for_client(options, 's', DEFAULT_SIZES);
	for (int code; (code = next_option(argc, argv)) != -1;) {
		port_given |= code == 'p';
		if (!set_common(options, code, optarg)) {
			set_for_client(options, code, optarg);
			for_client = name_of(code);
		}
	}
	choose_tests(options, argv + optind);
	if (!port_given && options->role != ROLE_BOTH)
		set_common(options, 'p', DEFAULT_PORT);
	if (options->time == UINT64_MAX && options->iterations == UINT64_MAX)
		set_for_client(options, 't', DEFAULT_TIME);

	if (options->role == ROLE_SERVER && for_client)
		fail_usage("give --%s to the client, which tells the server", for_client);
	if (options->role == ROLE_SERVER && argv[optind])
		fail_usage("name the tests to the client, which tells the server");
	if (options->role == ROLE_CLIENT && options->port == 0)
		fail_usage("--client needs the server's --port, not 0");
	if (options->role != ROLE_BOTH && CPU_COUNT(&options->server_cpus))
		fail_usage("--server-cpu is for running both ends; give the server its own --cpu");
}
