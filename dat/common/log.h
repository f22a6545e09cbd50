/* Diagnostics, to stderr or syslog. Never to stdout, which belongs to the application. */
#ifndef REDAPL_LOG_H
#define REDAPL_LOG_H

#include <stdbool.h>

#include "dat/common/settings.h"

/* Bits of DAT_DBG_TYPE and DAPL_DBG_TYPE. Errors and warnings are on by default. */
enum log_class {
	LOG_CLASS_ERROR = 0x1,
	LOG_CLASS_WARNING = 0x2,
	LOG_CLASS_PROBE = 0x4, /* why an adapter is absent: programs try every name in turn */
	LOG_CLASS_TRACE = 0x8, /* each step of a connection */
};

enum log_repeats {
	LOG_LIMITED,
	LOG_EVERY,
	LOG_ONCE,
};

/*
 * Writes "redapl: TIME HOST[PID]: TEXT\n" in one piece, with control characters escaped. Keeps
 * errno, honours %m, is no cancellation point.
 */
void log_write(unsigned int destinations, enum log_class class, enum log_repeats repeats,
	       const char *format, ...) __attribute__((format(printf, 4, 5)));

#define log_line(class, repeats, ...)                                                              \
	(setting_logs(class) ? log_write(setting_log_destinations(), class, repeats, __VA_ARGS__)  \
			     : (void)0)
/* Whoever asks for a trace wants every line. */
#define log_if_enabled(class, ...)                                                                 \
	log_line(class, setting_logs(LOG_CLASS_TRACE) ? LOG_EVERY : LOG_LIMITED, __VA_ARGS__)
#define log_once(class, ...) log_line(class, LOG_ONCE, __VA_ARGS__)
#define log_error(...)	     log_if_enabled(LOG_CLASS_ERROR, __VA_ARGS__)
#define log_warning(...)     log_if_enabled(LOG_CLASS_WARNING, __VA_ARGS__)
#define log_probe(...)	     log_line(LOG_CLASS_PROBE, LOG_EVERY, __VA_ARGS__)
#define log_trace(...)	     log_line(LOG_CLASS_TRACE, LOG_EVERY, __VA_ARGS__)

#endif
