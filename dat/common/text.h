/* Showing text that came from outside, which may hold any bytes. The locale plays no part. */
#ifndef REDAPL_TEXT_H
#define REDAPL_TEXT_H

#include <stddef.h>
#include <stdio.h>

/*
 * Copies as much of @text as fits, and returns the rest. Control characters, and bytes that are not
 * UTF-8, become \xNN. @size is at least 5.
 */
const char *text_escape(char *out, size_t size, const char *text);

/* Prints all of @text in that way, and returns how many bytes it made. */
size_t text_print(FILE *stream, const char *text);

/* Prints a JSON string, with U+FFFD for each byte that is not UTF-8. */
void text_print_json(FILE *stream, const char *text);

#endif
