/* Finds a scenario's failure points, and tries each in a process of its own. */
#include "test/fault/sweep.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "test/fault/interposer/interposer.h"
#include "test/fault/leaks.h"

enum {
	/* For polls and for reads of sysfs, where each call is like the last. */
	REPETITIVE_TURNS_MAX = 4,
	RUN_DEADLINE_SECONDS = 10,
	FAILURES_SHOWN = 6,
};

static struct tally {
	int points, reported, missed;
	struct call_log sites;
} * tally;

/* Shared with the runs. */
static struct findings {
	struct call_log log;
	struct residue usual;
	bool struck, reported;
} * findings;

static struct sweep plan;
static const struct call_site *target; /* NULL in the survey */
static int turn;

void enter_stage(enum stage stage)
{
	expose_calls(plan.stages & stage);
}

void note_setback(const char *what)
{
	if (!fault_has_struck())
		fail("%s, with no fault to cause it", what);
	findings->reported = true;
}

bool must_repeat(const char *what, DAT_RETURN status)
{
	static bool repeated;

	if (status == DAT_SUCCESS || repeated || !fault_has_struck()) {
		check_return(what, status, DAT_SUCCESS, ~0U);
		return false;
	}
	check_return(what, status,
		     DAT_CLASS_ERROR |
			     (strcmp(target->function, "poll_cq") ? DAT_INSUFFICIENT_RESOURCES
								  : DAT_INTERNAL_ERROR),
		     ~(DAT_RETURN)DAT_SUBTYPE_MASK);
	note_setback(what);
	repeated = true;
	return true;
}

static void run(struct process parent)
{
	(void)parent;
	deadline_seconds = RUN_DEADLINE_SECONDS;
	alarm(2 * RUN_DEADLINE_SECONDS);
	forget_holdings();
	if (target)
		plan_fault(target, turn);
	else
		log_calls(&findings->log);
	plan.scenario();
	expose_calls(false);
	findings->struck = fault_has_struck();
	if (target)
		check_residue(findings->usual);
	else
		findings->usual = measure_residue();
}

static bool run_survives(void)
{
	struct process child;
	const char *output;
	int status;

	findings->struck = findings->reported = false;
	begin_capture(STDERR_FILENO);
	child = start_process(run);
	CHECK_EQ(waitpid(child.pid, &status, 0), child.pid);
	close(child.channel);
	output = end_capture();
	if (status && target)
		fprintf(stderr, "failing call %d of %s from %s+%#lx:\n", turn, target->function,
			target->library, (unsigned long)target->offset);
	if (status)
		fprintf(stderr, "%swait status %#x\n", output, status);
	return status == 0;
}

static int turns_of(const struct call_site *site)
{
	static const char *const repetitive[] = {
		"epoll_wait",	     "ppoll", "poll_cq", "req_notify_cq", "ibv_get_cq_event",
		"rdma_get_cm_event", "open64"
	};
	int most = plan.turns ? plan.turns : site->calls;

	if (plan.spared && !strcmp(site->function, plan.spared))
		return 0;
	/* ucm's own region is freed only by a close, which cannot refuse in turn. */
	if (!strcmp(site->function, "ibv_dereg_mr") && strstr(site->library, "ucm") &&
	    plan.stages & CLOSING)
		return 0;
	for (int i = 0; i < COUNT_OF(repetitive); i++)
		if (!strcmp(site->function, repetitive[i]))
			most = REPETITIVE_TURNS_MAX;
	return site->calls < most ? site->calls : most;
}

static void count_point(void)
{
	tally->points++;
	tally->reported += findings->reported;
	note_call(&tally->sites, target);
}

static bool site_survives(void)
{
	int points_before = tally->points;

	for (turn = 1; turn <= turns_of(target); turn++) {
		if (!run_survives())
			return false;
		if (findings->struck)
			count_point();
	}
	/* A call that depends on timing may not come again. */
	if (turns_of(target) && tally->points == points_before) {
		tally->missed++;
		printf("never struck: %s from %s+%#lx\n", target->function, target->library,
		       (unsigned long)target->offset);
		fflush(stdout);
	}
	return true;
}

void sweep(struct sweep new_plan)
{
	int failures = 0, points_before = tally->points;

	plan = new_plan;
	CHECK_AT_LEAST(plan.floor, 1);
	findings = shared_memory(sizeof(*findings));
	if (!plan.first_use)
		usual_residue();
	CHECK(run_survives());
	for (int i = 0; i < findings->log.count && failures < FAILURES_SHOWN; i++) {
		target = &findings->log.sites[i];
		failures += !site_survives();
	}
	printf("%d failure points\n", tally->points - points_before);
	fflush(stdout);
	CHECK_EQ(failures, 0);
	CHECK_AT_LEAST(tally->points - points_before, plan.floor);
}

void start_tally(void)
{
	tally = shared_memory(sizeof(*tally));
}

void print_tally(void)
{
	if (tally->points)
		printf("# %s: %d failure points at %d call sites; %d gave an error or an event, "
		       "and "
		       "the work went on past %d; %d planned sites never struck (--verbose names "
		       "them)\n",
		       adapter, tally->points, tally->sites.count, tally->reported,
		       tally->points - tally->reported, tally->missed);
}
