/* Memory that another process can map, and that has no name in any file system. */
#ifndef REDAPL_MEMFD_H
#define REDAPL_MEMFD_H

#include <stdbool.h>
#include <stddef.h>

/* -1 with errno set. */
int memfd_empty(const char *name);
/* False, with errno set, where RLIMIT_FSIZE would answer with SIGXFSZ. */
bool memfd_may_grow_to(size_t size);
/* Zeroed, and of a size that nobody can change. -1 with errno set. */
int memfd_sealed(const char *name, size_t size);
bool memfd_cannot_shrink(int fd);

#endif
