/* Writes one tree of values to stdout, as indented text or as JSON. */
#ifndef REDAPL_INFO_OUTPUT_H
#define REDAPL_INFO_OUTPUT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* For text from outside, whose control characters must not reach a terminal. */
void print_column(const char *text, int width);
void print_line(FILE *stream, const char *text);

/* The tree's root is an object. */
void output_start(bool json);
void output_finish(void);

/* The members of an object have a @key; the elements of a list have NULL. */
void output_object(const char *key);
void output_list(const char *key);
void output_end(void);

void output_string(const char *key, const char *value); /* NULL is JSON's null */
void output_number(const char *key, int64_t value);
void output_flag(const char *key, bool value);

#endif
