/* Diagnostics, to stderr or syslog. */
#include "dat/common/log.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <syslog.h>
#include <unistd.h>

#include "dat/common/settings.h"

#define PREFIX "redapl: "

enum {
	DESTINATION_STDERR = 0x1,
	DESTINATION_SYSLOG = 0x2,
	LINE_SIZE = 1024,
	REMEMBERED_LINES = 256,
};

static bool is_registry;

void log_follow_registry_settings(void)
{
	is_registry = true;
}

bool log_enabled(enum log_class class)
{
	if (is_registry)
		return setting(SETTING_DAT_DBG_TYPE) & class;
	return (setting(SETTING_DBG_TYPE) | setting(SETTING_DBG_LEVEL)) & class;
}

/* Remembers @text by its FNV-1a hash. Once the table is full, every unknown line is new. */
static bool is_new(const char *text)
{
	static _Atomic uint32_t seen[REMEMBERED_LINES];
	uint32_t hash = 2166136261U;

	for (; *text; text++)
		hash = (hash ^ (unsigned char)*text) * 16777619U;
	hash |= 1;
	for (size_t i = 0; i < REMEMBERED_LINES; i++) {
		uint32_t found = 0;

		if (atomic_compare_exchange_strong(&seen[i], &found, hash))
			return true;
		if (found == hash)
			return false;
	}
	return true;
}

static int syslog_priority(enum log_class class)
{
	if (class == LOG_CLASS_ERROR)
		return LOG_ERR;
	return class == LOG_CLASS_WARNING ? LOG_WARNING : LOG_INFO;
}

/* @line has room for a newline. */
static void deliver(enum log_class class, char *line)
{
	int64_t destinations = setting(is_registry ? SETTING_DAT_DBG_DEST : SETTING_DBG_DEST);
	size_t length = strlen(line);

	if (destinations & DESTINATION_SYSLOG)
		syslog(syslog_priority(class), "%s", line);
	if (destinations & DESTINATION_STDERR) {
		line[length++] = '\n';
		while (write(STDERR_FILENO, line, length) < 0 && errno == EINTR)
			;
	}
}

__attribute__((format(printf, 3, 0))) static void emit(enum log_class class, bool once,
						       const char *format, va_list arguments)
{
	char line[LINE_SIZE] = PREFIX;
	int saved_errno = errno;
	int cancel_state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	vsnprintf(line + strlen(PREFIX), sizeof(line) - strlen(PREFIX), format, arguments);
	if (!once || is_new(line))
		deliver(class, line);
	pthread_setcancelstate(cancel_state, NULL);
	errno = saved_errno;
}

void log_line(enum log_class class, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	emit(class, false, format, arguments);
	va_end(arguments);
}

void log_once(enum log_class class, const char *format, ...)
{
	va_list arguments;

	if (!log_enabled(class))
		return;
	va_start(arguments, format);
	emit(class, true, format, arguments);
	va_end(arguments);
}
