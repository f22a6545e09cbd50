/* How the threads of one process get on with each other on one adapter: the command line. */
#include "test/bench/threads.h"

#include <err.h>
#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char usage_text[] =
	"usage: threads TEST ADAPTER [OPTION...]\n"
	"  poll   each thread polls the empty EVDs of its connections\n"
	"  send   each thread drives both ends of its connections, polling\n"
	"  wait   the same, in dat_evd_wait\n"
	"  echo   ping-pong between pairs of threads, in dat_evd_wait; ignores -c, -b and -e\n"
	"  stall  a poller's longest wait during another thread's long calls; ignores all options\n"
	"  -t N   threads, pinned to the CPUs in turn; default 1\n"
	"  -c N   connections of each thread; default 1\n"
	"  -b N   messages in a burst, up to 16; default 1, a ping-pong\n"
	"  -e endpoint|thread|process   what has an EVD of its own; default thread\n"
	"  -s SECONDS   default 1\n";

static cpu_set_t allowed_cpus;

double seconds_on(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void pin_thread(int cpu)
{
	int to_skip = cpu % CPU_COUNT(&allowed_cpus), id = 0;
	cpu_set_t one;

	while (!CPU_ISSET(id, &allowed_cpus) || to_skip--)
		id++;
	CPU_ZERO(&one);
	CPU_SET(id, &one);
	if (sched_setaffinity(0, sizeof(one), &one))
		err(1, "sched_setaffinity");
}

pthread_t start_thread(void *(*body)(void *), void *argument)
{
	pthread_t thread;

	errno = pthread_create(&thread, NULL, body, argument);
	if (errno)
		err(1, "pthread_create");
	return thread;
}

void poll_empty(DAT_EVD_HANDLE evd)
{
	DAT_EVENT event;
	DAT_RETURN status = dat_evd_dequeue(evd, &event);

	if (DAT_GET_TYPE(status) != DAT_QUEUE_EMPTY)
		errx(1, "dat_evd_dequeue on an empty EVD returned %#x", status);
}

static __attribute__((noreturn)) void usage(void)
{
	fputs(usage_text, stderr);
	exit(2);
}

static double parse_number(const char *text, double least, double most)
{
	char *end;
	double value = strtod(text, &end);

	if (*end || !(value >= least && value <= most))
		errx(2, "'%s' is not a number from %g to %g", text, least, most);
	return value;
}

static enum evd_owner parse_evd_owner(const char *text)
{
	if (strcmp(text, "endpoint") == 0)
		return EVD_PER_ENDPOINT;
	if (strcmp(text, "thread") == 0)
		return EVD_PER_THREAD;
	if (strcmp(text, "process") == 0)
		return EVD_PER_PROCESS;
	usage();
}

static struct options parse_options(int argc, char **argv)
{
	struct options options = { .threads = 1,
				   .connections = 1,
				   .burst = 1,
				   .evd_owner = EVD_PER_THREAD,
				   .seconds = 1 };

	for (int letter; (letter = getopt(argc, argv, "t:c:b:e:s:")) != -1;) {
		if (letter == 't')
			options.threads = (int)parse_number(optarg, 1, 1000);
		else if (letter == 'c')
			options.connections = (int)parse_number(optarg, 1, 1000);
		else if (letter == 'b')
			options.burst = (int)parse_number(optarg, 1, MAX_BURST);
		else if (letter == 'e')
			options.evd_owner = parse_evd_owner(optarg);
		else if (letter == 's')
			options.seconds = parse_number(optarg, 0.01, 600);
		else
			usage();
	}
	if (argc - optind != 2)
		usage();
	options.adapter = argv[optind + 1];
	return options;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*measure)(const struct options *);
	} tests[] = { { "poll", measure_polls },
		      { "send", measure_sends },
		      { "wait", measure_waits },
		      { "echo", measure_echoes },
		      { "stall", measure_stalls } };
	struct options options = parse_options(argc, argv);

	if (sched_getaffinity(0, sizeof(allowed_cpus), &allowed_cpus))
		err(1, "sched_getaffinity");
	for (size_t i = 0; i < sizeof(tests) / sizeof(tests[0]); i++) {
		if (strcmp(argv[optind], tests[i].name) == 0) {
			tests[i].measure(&options);
			return 0;
		}
	}
	usage();
}
