/* Sampling twice, or again and again, and showing the difference. */
#include "dat/tools/info/look.h"

#include <err.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "dat/tools/info/pairing.h"
#include "dat/tools/info/process_output.h"

#define EXIT_USAGE   2
#define CLEAR_SCREEN "\033[H\033[2J"
/* In seconds. Enough to see whether a process polls, though it shares its CPU. */
#define GLANCE	     0.3
#define INTERVAL_MIN 0.1
#define INTERVAL_MAX 86400

struct request {
	pid_t *pids;
	size_t pid_count;
	bool all, json, watch;
	double interval;
	int count; /* of refreshes, or 0 for no end */
};

/* 0 unless it is a number above that. */
static int parse_positive(const char *text)
{
	char *end;
	long long number = strtoll(text, &end, 10);

	return !*end && number > 0 && number <= INT_MAX ? (int)number : 0;
}

static bool parse_interval(const char *text, double *seconds)
{
	char *end;

	*seconds = strtod(text ? text : "1", &end);
	return !*end && *seconds >= INTERVAL_MIN && *seconds <= INTERVAL_MAX;
}

static bool take_option(struct request *request, int option, int which)
{
	enum {
		PID,
		PROCESSES,
		WATCH
	};

	if (option == 'j')
		return request->json = true;
	if (option != OPTION_LOOK)
		return false;
	if (which == PID)
		return (request->pids[request->pid_count++] = parse_positive(optarg));
	if (which == PROCESSES)
		return request->all = true;
	if (which == WATCH)
		return (request->watch = parse_interval(optarg, &request->interval));
	return (request->count = parse_positive(optarg));
}

static bool parse(int argc, char **argv, struct request *request)
{
	static const struct option options[] = { LOOK_OPTIONS,
						 { "json", no_argument, NULL, 'j' },
						 { 0 } };
	int option, which = 0;

	optind = opterr = 0;
	while ((option = getopt_long(argc, argv, "j", options, &which)) != -1)
		if (!take_option(request, option, which))
			return false;
	return !argv[optind] && request->all == !request->pid_count &&
	       (request->watch || !request->count);
}

/* Gives how many. A process that cannot be shown is dropped from @request, with the reason. */
static size_t choose(struct request *request, struct processes *processes)
{
	size_t kept = 0;

	for (size_t i = 0; i < processes->count; i++)
		processes->at[i].wanted = request->all;
	for (size_t i = 0; i < request->pid_count; i++) {
		pid_t pid = request->pids[i];
		size_t at = 0;

		while (at < processes->count && processes->at[at].now->pid != pid)
			at++;
		if (at == processes->count) {
			warnx("pid %d: %s", pid, why_no_sample(pid));
			continue;
		}
		processes->at[at].wanted = true;
		request->pids[kept++] = pid;
	}
	request->pid_count = kept;
	return request->all ? processes->count : kept;
}

static size_t show(struct request *request, const struct samples *before, const struct samples *now)
{
	struct processes processes = processes_compare(before, now);
	size_t shown = choose(request, &processes);

	pair_endpoints(&processes);
	if (request->watch && !request->json && (shown || request->all))
		fputs(isatty(STDOUT_FILENO) ? CLEAR_SCREEN : "\n", stdout);
	if (request->json)
		output_processes_as_json(&processes);
	else if (!request->all)
		print_processes(&processes, request->watch);
	else if (shown)
		print_host(&processes, request->watch);
	else
		puts("No process that you may look at has an adapter of redapl's open.");
	processes_free(&processes);
	return shown;
}

static void pause_for(double seconds)
{
	struct timespec span = { .tv_sec = (time_t)seconds };

	span.tv_nsec = (long)((seconds - (double)span.tv_sec) * 1e9);
	nanosleep(&span, NULL);
}

static int look(struct request *request)
{
	struct samples before = samples_take();
	size_t named = request->pid_count, shown;

	do {
		struct samples now;

		pause_for(request->interval);
		now = samples_take();
		shown = show(request, &before, &now);
		samples_free(&before);
		before = now;
	} while (!fflush(stdout) && request->watch && (shown || request->all) &&
		 (!request->count || --request->count));
	samples_free(&before);
	return shown && request->pid_count == named ? EXIT_SUCCESS : EXIT_FAILURE;
}

int run_look(int argc, char **argv, const char *usage)
{
	struct request request = { .pids = new_array((size_t)argc, sizeof(pid_t)),
				   .interval = GLANCE };
	int status = EXIT_USAGE;

	if (parse(argc, argv, &request))
		status = look(&request);
	else
		fputs(usage, stderr);
	free(request.pids);
	return status;
}
