/* The report, which is TAP, and what the terminal shows of it. */
#include "test/check/report.h"

#include <err.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "test/check/across/ends.h"
#include "test/fixture/tap.h"

/* The terminal gets no more failures than these. */
#define SHOWN_MAX 10

static FILE *report;
static const char *report_path;
static unsigned totals[OUTCOMES];
static int64_t began;

/* After each entry, so that a run that is cut short leaves what it had. */
static void flush_report(void)
{
	if (fflush(report) || ferror(report))
		err(EXIT_TROUBLE, "cannot write %s", report_path);
}

void begin_report(const char *path, const char *host)
{
	static char default_path[64];
	const time_t now = time(NULL);
	char date[32];

	strftime(date, sizeof(date), "%Y%m%d-%H%M%S", gmtime(&now));
	snprintf(default_path, sizeof(default_path), "dat-check-%s-%d.txt", date, getpid());
	report_path = path ?: default_path;
	report = fopen(report_path, "wxe");
	if (!report)
		err(EXIT_TROUBLE, "cannot make the report %s", report_path);
	began = now_us();
	strftime(date, sizeof(date), "%F %T UTC", gmtime(&now));
	fprintf(report, "# dat-check of %s, %s%s, at %s, with a deadline of %u s\n", adapter,
		host ? "with " : "on one host", host ?: "", date, deadline_seconds);
}

void report_text(const char *title, const char *text)
{
	if (!report)
		return;
	fprintf(report, "# %s:\n", title);
	print_lines(report, "#   ", text);
	flush_report();
}

static void clear_progress(void)
{
	if (isatty(STDOUT_FILENO))
		fputs("\r\033[K", stdout);
	fflush(stdout);
}

void show_progress(int number, int total, const char *name)
{
	if (isatty(STDOUT_FILENO))
		printf("%d/%d %.68s", number, total, name);
	fflush(stdout);
}

static void report_half(const char *host, const struct result *half, bool shown)
{
	fprintf(report, "# On %s:\n", host);
	print_lines(report, "#   ", half->reason);
	print_lines(report, "#     ", half->output);
	if (shown) {
		printf("  on %s:\n", host);
		print_lines(stdout, "    ", half->reason);
	}
}

void report_check(const char *name, const struct result *here, const struct result *there)
{
	const enum outcome outcome = there && there->outcome == FAILED ? FAILED : here->outcome;
	const bool shown = outcome == FAILED && totals[FAILED] < SHOWN_MAX;

	clear_progress();
	totals[outcome]++;
	if (shown)
		printf("FAILED %s\n", name);
	if (there && outcome == FAILED) {
		fprintf(report, "not ok - %s\n", name);
		if (failed_by_itself(here) || !failed_by_itself(there))
			report_half("this host", here, shown);
		if (failed_by_itself(there))
			report_half("the other host", there, shown);
	} else {
		print_result(report, name, here, false);
		if (shown)
			print_lines(stdout, "  ", here->reason);
	}
	flush_report();
}

static void summarise(FILE *stream)
{
	fprintf(stream, "%u passed, %u failed, %u left out, in %.0f s\n", totals[PASSED],
		totals[FAILED], totals[EXCLUDED] + totals[SKIPPED],
		(double)(now_us() - began) / 1e6);
}

int end_report(void)
{
	fprintf(report, "1..%u\n# ",
		totals[PASSED] + totals[FAILED] + totals[EXCLUDED] + totals[SKIPPED]);
	summarise(report);
	flush_report();
	if (totals[FAILED] > SHOWN_MAX)
		printf("FAILED %u more\n", totals[FAILED] - SHOWN_MAX);
	summarise(stdout);
	printf("The report is %s\n", report_path);
	return totals[FAILED] ? EXIT_FAILURE : EXIT_SUCCESS;
}

void give_up(const char *format, ...)
{
	char reason[1200];
	va_list args;

	va_start(args, format);
	vsnprintf(reason, sizeof(reason), format, args);
	va_end(args);
	clear_progress();
	warnx("%s", reason);
	if (report) {
		print_lines(report, "Bail out! ", reason);
		flush_report();
		printf("The report is %s\n", report_path);
	}
	exit(EXIT_TROUBLE);
}
