/* Showing text that came from outside. */
#include "dat/common/text.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* The length of the UTF-8 character at @text, or 0 if there is none. */
static size_t decode(const char *text, uint32_t *character)
{
	static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;
	size_t length = 2 + (size_t)(bytes[0] >= 0xe0) + (size_t)(bytes[0] >= 0xf0);

	*character = bytes[0];
	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
		return 0;
	*character &= 0x7fU >> length;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*character = *character << 6 | (bytes[i] & 0x3fU);
	}
	if (*character < least[length] || *character > 0x10ffff ||
	    (*character >= 0xd800 && *character <= 0xdfff))
		return 0;
	return length;
}

static bool is_control(uint32_t character)
{
	return character < ' ' || (character >= 0x7f && character <= 0x9f);
}

const char *text_escape(char *out, size_t size, const char *text)
{
	for (const char *end = out + size; *text && end - out >= (ptrdiff_t)sizeof("\\xff");) {
		uint32_t character;
		size_t length = decode(text, &character);

		if (length && !is_control(character)) {
			out = mempcpy(out, text, length);
			text += length;
		} else {
			out += sprintf(out, "\\x%02x", (unsigned char)*text++);
		}
	}
	*out = '\0';
	return text;
}

size_t text_print(FILE *stream, const char *text)
{
	size_t total = 0;

	while (*text) {
		char piece[256];

		text = text_escape(piece, sizeof(piece), text);
		fputs(piece, stream);
		total += strlen(piece);
	}
	return total;
}

void text_print_json(FILE *stream, const char *text)
{
	fputc('"', stream);
	while (*text) {
		uint32_t character;
		size_t length = decode(text, &character);

		if (!length)
			fputs("\\ufffd", stream);
		else if (is_control(character) || character == '"' || character == '\\')
			fprintf(stream, "\\u%04x", character);
		else
			fwrite(text, 1, length, stream);
		text += length ? length : 1;
	}
	fputc('"', stream);
}
