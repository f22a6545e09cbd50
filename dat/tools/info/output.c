/* Writes one tree of values to stdout, as indented text or as JSON. */
#include "dat/tools/info/output.h"

#include <inttypes.h>

#include "dat/common/text.h"

#define MAX_DEPTH 8
#define KEY_WIDTH 36

static bool as_json;
static char closers[MAX_DEPTH];
static int depth;
static bool is_first;

void print_column(const char *text, int width)
{
	int printed = (int)text_print(stdout, text);

	printf("%*s ", printed < width ? width - printed : 0, "");
}

void print_line(FILE *stream, const char *text)
{
	text_print(stream, text);
	fputc('\n', stream);
}

static void begin_json_value(const char *key)
{
	printf("%s\n%*s", is_first ? "" : ",", 2 * depth, "");
	if (key) {
		text_print_json(stdout, key);
		fputs(": ", stdout);
	}
	is_first = false;
}

static void open_container(const char *key, const char brackets[2])
{
	if (as_json) {
		begin_json_value(key);
		putchar(brackets[0]);
	} else if (key) {
		printf("%*s", 2 * (depth - 1), "");
		print_line(stdout, key);
	}
	closers[depth++] = brackets[1];
	is_first = true;
}

void output_object(const char *key)
{
	open_container(key, "{}");
}

void output_list(const char *key)
{
	open_container(key, "[]");
}

void output_end(void)
{
	depth--;
	if (as_json)
		printf("\n%*s%c", 2 * depth, "", closers[depth]);
	is_first = false;
}

void output_start(bool json)
{
	as_json = json;
	if (json)
		putchar('{');
	closers[depth++] = '}';
	is_first = true;
}

void output_finish(void)
{
	output_end();
	if (as_json)
		putchar('\n');
}

static void scalar(const char *key, const char *text, bool quoted)
{
	int indent = 2 * (depth - 1);

	if (!as_json) {
		printf("%*s", indent, "");
		print_column(key ? key : "-", key ? KEY_WIDTH - indent : 0);
		print_line(stdout, text);
		return;
	}
	begin_json_value(key);
	if (quoted)
		text_print_json(stdout, text);
	else
		fputs(text, stdout);
}

void output_string(const char *key, const char *value)
{
	if (value)
		scalar(key, value, true);
	else if (as_json)
		scalar(key, "null", false);
}

void output_number(const char *key, int64_t value)
{
	char text[sizeof("-9223372036854775808")];

	snprintf(text, sizeof(text), "%" PRId64, value);
	scalar(key, text, false);
}

void output_flag(const char *key, bool value)
{
	scalar(key, value ? "true" : "false", false);
}
