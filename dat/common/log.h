/* Diagnostics, to stderr or syslog. Never to stdout, which belongs to the application. */
#ifndef REDAPL_LOG_H
#define REDAPL_LOG_H

#include <stdbool.h>

/* Bits of DAT_DBG_TYPE and DAPL_DBG_TYPE. Errors and warnings are on by default. */
enum log_class {
	LOG_CLASS_ERROR = 0x1,
	LOG_CLASS_WARNING = 0x2,
	LOG_CLASS_PROBE = 0x4, /* why an adapter is absent: programs try every name in turn */
	LOG_CLASS_TRACE = 0x8, /* each step of a connection */
};

bool log_enabled(enum log_class class);

/* Writes "redapl: TEXT\n" in one piece. Keeps errno, honours %m, is no cancellation point. */
void log_line(enum log_class class, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The same, if @class is enabled and this very text has not been written through here before. */
void log_once(enum log_class class, const char *format, ...) __attribute__((format(printf, 2, 3)));

/*
 * Each library has its own copy of this module, which follows DAPL_DBG_*. The registry calls this
 * as it is loaded, so that its copy follows DAT_DBG_*.
 */
void log_follow_registry_settings(void);

#define log_if_enabled(class, ...) (log_enabled(class) ? log_line(class, __VA_ARGS__) : (void)0)
#define log_error(...)		   log_if_enabled(LOG_CLASS_ERROR, __VA_ARGS__)
#define log_warning(...)	   log_if_enabled(LOG_CLASS_WARNING, __VA_ARGS__)
#define log_probe(...)		   log_if_enabled(LOG_CLASS_PROBE, __VA_ARGS__)
#define log_trace(...)		   log_if_enabled(LOG_CLASS_TRACE, __VA_ARGS__)

#endif
