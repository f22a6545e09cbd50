/* Writes one tree of values to stdout, as indented text or as JSON. */
#ifndef REDAPL_INFO_OUTPUT_H
#define REDAPL_INFO_OUTPUT_H

#include <stdbool.h>
#include <stdint.h>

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
