/* The syntax of dat.conf. */
#include "dat/registry/conf.h"

#include <stdlib.h>
#include <string.h>

enum field {
	NAME,
	API_VERSION,
	THREAD_SAFETY,
	DEFAULT,
	LIBRARY,
	PROVIDER_VERSION,
	IA_PARAMS,
	PLATFORM_PARAMS,
	FIELD_COUNT
};

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE	"\xc2\xa0"
#define CURLY_OPEN	"\xe2\x80\x9c"
#define CURLY_CLOSE	"\xe2\x80\x9d"

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

/* Joining files leaves byte-order marks inside, and web pages supply no-break spaces. */
static size_t blank_size(const char *text)
{
	if (starts_with(text, BYTE_ORDER_MARK))
		return strlen(BYTE_ORDER_MARK);
	if (starts_with(text, NO_BREAK_SPACE))
		return strlen(NO_BREAK_SPACE);
	return *text && strchr(" \t\v\f\x1a", *text);
}

static bool is_stock_mark(const char *text)
{
	for (const char *mark = CONF_STOCK_MARK; *mark; mark++) {
		while (blank_size(text))
			text += blank_size(text);
		if (*mark != ' ' && *mark != *text++)
			return false;
	}
	return true;
}

/* Each of these two ends its field in place, and returns what follows it. */
static char *take_word(char *text)
{
	char *rest;

	while (*text && !blank_size(text))
		text++;
	rest = text + blank_size(text);
	*text = '\0';
	return rest;
}

static char *take_quoted(char *text)
{
	char *out = text;

	for (text++; *text != '"'; *out++ = *text++) {
		if (!*text)
			return NULL;
		if (text[0] == '\\' && (text[1] == '"' || text[1] == '\\'))
			text++;
	}
	*out = '\0';
	return text + 1;
}

/* This and interpret() return a fault, or NULL. */
static const char *split(char *text, const char *fields[FIELD_COUNT], size_t *count)
{
	for (*count = 0;; ++*count) {
		while (blank_size(text))
			text += blank_size(text);
		if (!*text || *text == '#')
			break;
		if (starts_with(text, CURLY_OPEN) || starts_with(text, CURLY_CLOSE))
			return "curly-quote: use the plain \" character";
		if (*count == FIELD_COUNT)
			return "too-many-fields: quote any field that holds a space";
		fields[*count] = text;
		text = *text == '"' ? take_quoted(text) : take_word(text);
		if (!text)
			return "unclosed-quote: a quoted field must end on its line";
	}
	return *count && *count <= IA_PARAMS ? "too-few-fields: an entry has seven or eight" : NULL;
}

/* Reads a short number that @end follows, and returns what comes after that. */
static const char *take_number(const char *text, char end, unsigned int *number)
{
	size_t digits = strspn(text, "0123456789");

	if (!digits || digits > 4 || text[digits] != end)
		return NULL;
	*number = (unsigned int)strtoul(text, NULL, 10);
	return text + digits + 1;
}

static bool parse_version(const char *text, struct conf_line *line)
{
	if (!*text || !strchr("uUkK", *text))
		return false;
	line->kernel = strchr("kK", *text);
	text = take_number(text + 1, '.', &line->major);
	return text && take_number(text, '\0', &line->minor);
}

/* Accepts @keyword and its negation. */
static bool parse_flag(const char *text, const char *keyword, bool *value)
{
	*value = strncasecmp(text, "non", 3) != 0;
	return !strcasecmp(*value ? text : text + 3, keyword);
}

static const char *interpret(const char *const fields[FIELD_COUNT], struct conf_line *line)
{
	line->name = fields[NAME];
	line->library = fields[LIBRARY];
	line->ia_params = fields[IA_PARAMS];
	line->platform_params = fields[PLATFORM_PARAMS];
	if (!line->name[0])
		return "empty-name: the first field names the adapter";
	if (strlen(line->name) >= DAT_NAME_MAX_LENGTH)
		return "name-too-long: at most 255 bytes fit";
	if (!parse_version(fields[API_VERSION], line))
		return "bad-api-version: field 2 is like u2.0 or u1.2";
	if (!parse_flag(fields[THREAD_SAFETY], "threadsafe", &line->thread_safe))
		return "bad-thread-safety: field 3 is threadsafe or nonthreadsafe";
	if (!parse_flag(fields[DEFAULT], "default", &line->is_default))
		return "bad-default: field 4 is default or nondefault";
	return line->library[0] ? NULL : "empty-library: field 5 names the provider's library";
}

/* False for a line with nothing on it. */
static bool parse_line(char *text, size_t length, struct conf_line *line)
{
	const char *fields[FIELD_COUNT] = { [PLATFORM_PARAMS] = "" };
	size_t count = 0;

	line->fault = strlen(text) == length ? split(text, fields, &count)
					     : "not-text: the line holds a zero byte";
	if (!line->fault && count)
		line->fault = interpret(fields, line);
	return line->fault || count;
}

/* Copies @text, keeping only the ASCII of UTF-16, and returns the new size. */
static size_t decode(const char *text, size_t size, char *out)
{
	bool little = size >= 2 && !memcmp(text, "\xff\xfe", 2);
	bool big = size >= 2 && !memcmp(text, "\xfe\xff", 2);
	size_t length = 0;

	if (!little && !big) {
		if (size)
			memcpy(out, text, size);
		return size;
	}
	for (size_t i = 2; i + 1 < size; i += 2) {
		out[length] = text[i + big];
		if (text[i + little] || out[length] & 0x80)
			out[length] = '?';
		length++;
	}
	return length;
}

static bool append(struct conf *conf, const struct conf_line *line)
{
	/* The array is full whenever the count is zero or a power of two. */
	if (!(conf->count & (conf->count - 1))) {
		struct conf_line *grown =
			realloc(conf->lines, (conf->count ? 2 * conf->count : 1) * sizeof(*line));

		if (!grown)
			return false;
		conf->lines = grown;
	}
	conf->lines[conf->count++] = *line;
	return true;
}

bool conf_parse(const char *text, size_t size, struct conf *conf)
{
	char *copy = calloc(size + 1, 1);
	unsigned int number = 0;

	*conf = (struct conf){ .strings = copy };
	if (!copy)
		return false;
	size = decode(text, size, copy);
	for (size_t start = 0, next; start < size; start = next) {
		struct conf_line line = { .number = ++number };
		size_t end = start;

		while (end < size && copy[end] != '\n' && copy[end] != '\r')
			end++;
		next = end + (starts_with(copy + end, "\r\n") ? 2 : 1);
		copy[end] = '\0';
		if (!conf->stock_from && is_stock_mark(copy + start))
			conf->stock_from = number;
		if (parse_line(copy + start, end - start, &line) && !append(conf, &line)) {
			conf_free(conf);
			return false;
		}
	}
	return true;
}

void conf_free(struct conf *conf)
{
	free(conf->lines);
	free(conf->strings);
	*conf = (struct conf){ 0 };
}
