/* The report, which is TAP, and what the terminal shows of it. */
#ifndef REDAPL_CHECK_REPORT_H
#define REDAPL_CHECK_REPORT_H

#include "test/fixture/runner.h"

#define EXIT_TROUBLE 2

/* Each of @path and @host may be NULL. It overwrites no file. */
void begin_report(const char *path, const char *host);
/* Does nothing if no report was begun. */
void report_text(const char *title, const char *text);
void show_progress(int number, int total, const char *name);
/* @there is the other host's half, or NULL. */
void report_check(const char *name, const struct result *here, const struct result *there);
/* Returns the exit status. */
int end_report(void);

/* Says why the run cannot go on, in the report too, and exits. */
__attribute__((noreturn, format(printf, 1, 2))) void give_up(const char *format, ...);

#endif
