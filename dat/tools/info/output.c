/* Writes one tree of values to stdout, as indented text or as JSON. */
#include "dat/tools/info/output.h"

#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_DEPTH 8
#define KEY_WIDTH 36

static bool as_json;
static char closers[MAX_DEPTH];
static int depth;
static bool is_first;

/* JSON must be Unicode, and a dat.conf can hold any bytes. */
static void quote(const char *text)
{
	putchar('"');
	while (*text) {
		wchar_t character;
		int length = mbtowc(&character, text, strlen(text));

		if (length < 0 || character > 0x10ffff)
			fputs("\\ufffd", stdout);
		else if (character < ' ' || character == '"' || character == '\\')
			printf("\\u%04x", (unsigned int)character);
		else
			printf("%.*s", length, text);
		text += length < 0 ? 1 : length;
	}
	putchar('"');
}

static void begin_json_value(const char *key)
{
	printf("%s\n%*s", is_first ? "" : ",", 2 * depth, "");
	if (key) {
		quote(key);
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
		printf("%*s%s\n", 2 * (depth - 1), "", key);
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
	setlocale(LC_CTYPE, "C.UTF-8");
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
		printf("%*s%-*s %s\n", indent, "", key ? KEY_WIDTH - indent : 0, key ? key : "-",
		       text);
		return;
	}
	begin_json_value(key);
	if (quoted)
		quote(text);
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
