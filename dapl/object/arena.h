/*
 * Memory for the objects that dat-info shows. Each has its record at a fixed distance, in a memfd,
 * so the data path reaches a counter there with no more instructions than one of its own.
 */
#ifndef REDAPL_OBJECT_ARENA_H
#define REDAPL_OBJECT_ARENA_H

#include <stddef.h>
#include <sys/types.h>

#include "dat/common/record.h"

/* The links take the end, where an object would have no room for its record. */
struct chunk {
	char objects[RECORD_CHUNK - RECORD_FIRST];
	struct chunk *older;
	off_t offset; /* in the file */
};

struct arena {
	struct chunk *newest;
	size_t used; /* of that one */
	int fd;	     /* or -1: the records then work as well, but nobody else sees them */
};

static inline void *record_of(const void *object)
{
	return (char *)(uintptr_t)object + RECORD_CHUNK + RECORD_FIRST;
}

/* All need the control lock. No object is alive at these two, and neither can fail. */
void arena_show(struct arena *arena);
void arena_hide(struct arena *arena);

/* @size bytes for an object, and as many for its record. They are never given back. */
void *arena_alloc(struct arena *arena, size_t size);

#endif
