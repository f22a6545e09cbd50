/* Diagnostics, to stderr or syslog. */
#include "dat/common/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <syslog.h>
#include <time.h>
#include <unistd.h>

#include "dat/common/call.h"
#include "dat/common/log_repeats.h"
#include "dat/common/text.h"

enum {
	DESTINATION_STDERR = 0x1,
	DESTINATION_SYSLOG = 0x2,
	TEXT_SIZE = 1024,
	ORIGIN_SIZE = 192,
	NOTE_SIZE = 64,
};

static struct repeat judge(enum log_repeats repeats, const char *text)
{
	struct timespec now;

	if (repeats == LOG_EVERY)
		return (struct repeat){ .shown = true };
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (repeats == LOG_ONCE ? repeat_once : repeat_count)(text, (uint32_t)now.tv_sec);
}

/* In UTC, so that the lines of a job's hosts sort together. */
static size_t print_origin(char line[ORIGIN_SIZE])
{
	char host[sizeof(((struct utsname *)NULL)->nodename)];
	char date[sizeof("1970-01-01T00:00:00")] = "";
	struct utsname system;
	struct timespec now;
	struct tm utc;

	uname(&system);
	text_escape(host, sizeof(host), system.nodename);
	clock_gettime(CLOCK_REALTIME, &now);
	strftime(date, sizeof(date), "%FT%T", gmtime_r(&now.tv_sec, &utc));
	return (size_t)snprintf(line, ORIGIN_SIZE, "redapl: %s.%03dZ %.*s[%d]: ", date,
				(int)(now.tv_nsec / 1000000), (int)strcspn(host, "."), host,
				(int)getpid());
}

static void print_note(char note[NOTE_SIZE], struct repeat repeat)
{
	if (repeat.is_last)
		snprintf(note, NOTE_SIZE, " (more like this are left out for up to %d s)",
			 REPEATS_SECONDS);
	else if (repeat.left_out)
		snprintf(note, NOTE_SIZE, " (%u like this were left out)", repeat.left_out);
}

static int syslog_priority(enum log_class class)
{
	if (class == LOG_CLASS_ERROR)
		return LOG_ERR;
	return class == LOG_CLASS_WARNING ? LOG_WARNING : LOG_INFO;
}

static void write_line(unsigned int destinations, enum log_class class, const char *text,
		       struct repeat repeat)
{
	char line[ORIGIN_SIZE + TEXT_SIZE + NOTE_SIZE];
	size_t length;

	text_escape(line + print_origin(line), TEXT_SIZE, text);
	print_note(line + strlen(line), repeat);
	if (destinations & DESTINATION_SYSLOG)
		syslog(syslog_priority(class), "%s", line);
	length = strlen(line);
	line[length++] = '\n';
	if (destinations & DESTINATION_STDERR)
		while (write(STDERR_FILENO, line, length) < 0 && errno == EINTR)
			;
}

void log_write(unsigned int destinations, enum log_class class, enum log_repeats repeats,
	       const char *format, ...)
{
	char text[TEXT_SIZE];
	int saved_errno = errno;
	struct repeat repeat;
	va_list arguments;

	call_begin();
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	repeat = judge(repeats, text);
	if (repeat.shown)
		write_line(destinations, class, text, repeat);
	call_end();
	errno = saved_errno;
}
