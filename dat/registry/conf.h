/* The syntax of dat.conf. The parser touches nothing but its arguments. */
#ifndef REDAPL_CONF_H
#define REDAPL_CONF_H

#include <dat2/udat.h>
#include <stdbool.h>

#define CONF_MAX_KIB  256
#define CONF_MAX_SIZE ((size_t)CONF_MAX_KIB * 1024)

/* In a comment, so that OFA's registry reads the file too. */
#define CONF_STOCK_MARK "# redapl: stock entries"

/* A line that is neither blank nor a comment. With a fault, only its number means anything. */
struct conf_line {
	unsigned int number;
	const char *fault; /* "keyword: explanation", or NULL */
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
	unsigned int stock_from; /* the number of the first line that says CONF_STOCK_MARK, or 0 */
	char *strings;
};

/* Takes any bytes at all. False only when memory runs out, and @conf is then empty. */
bool conf_parse(const char *text, size_t size, struct conf *conf);
void conf_free(struct conf *conf);

#endif
