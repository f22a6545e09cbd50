/* The syntax of dat.conf. The parser touches nothing but its arguments. */
#ifndef REDAPL_CONF_H
#define REDAPL_CONF_H

#include <dat2/udat.h>
#include <stdbool.h>

#define CONF_MAX_KIB  256
#define CONF_MAX_SIZE ((size_t)CONF_MAX_KIB * 1024)

enum conf_fault {
	CONF_OK,
	CONF_NOT_TEXT,
	CONF_UNCLOSED_QUOTE,
	CONF_CURLY_QUOTE,
	CONF_TOO_FEW_FIELDS,
	CONF_TOO_MANY_FIELDS,
	CONF_EMPTY_NAME,
	CONF_NAME_TOO_LONG,
	CONF_BAD_API_VERSION,
	CONF_BAD_THREAD_SAFETY,
	CONF_BAD_DEFAULT,
	CONF_EMPTY_LIBRARY,
};

/* A line that is neither blank nor a comment. With a fault, only its number means anything. */
struct conf_line {
	unsigned int number;
	enum conf_fault fault;
	const char *name;
	bool kernel;
	unsigned int major, minor;
	bool thread_safe;
	bool is_default;
	const char *library;
	const char *ia_params;
	const char *platform_params;
};

struct conf {
	struct conf_line *lines;
	size_t count;
	char *strings;
};

/* Takes any bytes at all. False only when memory runs out, and @conf is then empty. */
bool conf_parse(const char *text, size_t size, struct conf *conf);
void conf_free(struct conf *conf);

/* "keyword: explanation" */
const char *conf_fault_text(enum conf_fault fault);

#endif
