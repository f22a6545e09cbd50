/* Ending the program with a message that names the cause. */
#include "dat/tools/perf/fail.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "dat/common/text.h"

const char *program_name = "dat-perf";

static _Noreturn __attribute__((format(printf, 2, 0))) void
exit_with_message(int code, const char *format, va_list arguments, const char *ending)
{
	char text[512], shown[4 * sizeof(text)];

	vsnprintf(text, sizeof(text), format, arguments);
	text_escape(shown, sizeof(shown), text);
	fflush(stdout);
	fprintf(stderr, "%s: %s%s\n", program_name, shown, ending);
	/* Not exit(): a provider's destructor may wait for the very peer that failed. */
	_exit(code);
}

void fail(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	exit_with_message(EXIT_FAILURE, format, arguments, "");
}

void fail_usage(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	exit_with_message(EXIT_USAGE, format, arguments, "\nTry 'dat-perf --help'.");
}

void fail_dat(DAT_RETURN status, const char *format, ...)
{
	const char *type = "unknown error", *subtype = "";
	char ending[160];
	va_list arguments;

	dat_strerror(status, &type, &subtype);
	if (DAT_GET_SUBTYPE(status) == DAT_NO_SUBTYPE)
		snprintf(ending, sizeof(ending), ": %s", type);
	else
		snprintf(ending, sizeof(ending), ": %s (%s)", type, subtype);
	va_start(arguments, format);
	exit_with_message(EXIT_FAILURE, format, arguments, ending);
}
