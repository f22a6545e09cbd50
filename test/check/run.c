/* A whole run: the descriptions, and then each check. */
#include "test/check/run.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "test/check/across/ends.h"
#include "test/check/describe.h"
#include "test/check/left_out.h"
#include "test/check/remote.h"
#include "test/check/report.h"
#include "test/fixture/tap.h"

#define TIMEOUTS_BEFORE_HURRYING 3

/* These come first. They run as checks do, since a driver can crash or hang them too. */
static const struct test host_step = { .name = "host", .body = describe_host },
			 adapter_step = { .name = "adapter", .body = describe_adapter },
			 match_step = { .name = "match", .body = match_adapters };

static struct result here, there;

static bool has_two_ends(const struct test *test)
{
	return !strncmp(test->name, "across.", strlen("across."));
}

static bool is_planned(const struct test *test, const struct plan *plan)
{
	return is_selected(test->name, plan->globs) && (!plan->host || has_two_ends(test));
}

static void need_usable_adapter(void)
{
	run_test(describe_adapter, close_pair, &here);
	if (here.outcome == PASSED)
		return;
	fputs(here.output, stderr);
	report_text("This adapter", here.output);
	give_up("cannot use %s: %s", adapter, here.reason);
}

static void describe_this_host(void)
{
	run_test(describe_host, NULL, &here);
	report_text("This host", here.output);
	need_usable_adapter();
	report_text("This adapter", here.output);
}

static void describe_other_host(void)
{
	run_remotely(&host_step, NULL, &there);
	report_text("The other host", there.output);
	run_remotely(&adapter_step, NULL, &there);
	report_text("The other adapter", there.output);
	run_remotely(&match_step, &here, &there);
	if (here.outcome != PASSED)
		give_up("the two adapters cannot be checked together: %s",
			failed_by_itself(&there) ? there.reason : here.reason);
}

/* On a device that carries nothing, hundreds of whole deadlines would take an hour. */
static void hurry_if_timing_out(const struct result *result)
{
	static int timeouts;
	char text[64];

	if (result->outcome != FAILED || result->milliseconds < deadline_seconds * 500 ||
	    ++timeouts != TIMEOUTS_BEFORE_HURRYING)
		return;
	deadline_seconds = (deadline_seconds + 4) / 5;
	snprintf(text, sizeof(text), "the deadline is %u s from here on", deadline_seconds);
	report_text("Checks are timing out", text);
}

static void run_check(const struct test *test, const struct plan *plan)
{
	const char *reason = why_left_out(test->name);

	if (reason) {
		here = (struct result){ .outcome = EXCLUDED };
		snprintf(here.reason, sizeof(here.reason), "%s", reason);
	} else if (plan->host) {
		run_remotely(test, &here, &there);
	} else {
		run_test(test->body, close_pair, &here);
	}
	report_check(test->name, &here, plan->host && !reason ? &there : NULL);
	hurry_if_timing_out(&here);
}

int run_checks(const struct plan *plan)
{
	int planned = 0, begun = 0;

	for (const struct test *test = all_tests; test; test = test->next)
		planned += is_planned(test, plan);
	if (!planned)
		errx(EXIT_TROUBLE, "--only selects no check%s",
		     plan->host ? "; those between hosts are across.*" : "");
	begin_report(plan->report, plan->host);
	describe_this_host();
	if (plan->host) {
		reach_listener(plan->host, plan->port);
		describe_other_host();
	}
	printf("Running %d checks on %s%s%s\n", planned, adapter, plan->host ? ", with " : "",
	       plan->host ?: "");
	for (const struct test *test = all_tests; test; test = test->next) {
		if (is_planned(test, plan)) {
			show_progress(++begun, planned, test->name);
			run_check(test, plan);
		}
	}
	if (plan->host)
		dismiss_listener();
	return end_report();
}

/* The other host can ask for nothing else. */
static const struct test *find_served(const char *name)
{
	const struct test *const steps[] = { &host_step, &adapter_step, &match_step };

	for (int i = 0; i < COUNT_OF(steps); i++)
		if (!strcmp(steps[i]->name, name))
			return steps[i];
	for (const struct test *test = all_tests; test; test = test->next)
		if (has_two_ends(test) && !strcmp(test->name, name))
			return test;
	give_up("the other host asks for a check that this dat-check lacks");
}

int serve_checks(unsigned port)
{
	int served = 0, failed = 0;

	need_usable_adapter();
	await_caller(port);
	for (const char *name; (name = next_request());) {
		const struct test *test = find_served(name);

		serve_request(test, &here);
		served += has_two_ends(test);
		failed += here.outcome == FAILED;
	}
	printf("Served %d checks, of which %d failed. The other host has the report.\n", served,
	       failed);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
