/* Which provider library serves a dat.conf line, and loading it. */
#ifndef REDAPL_LIBRARY_H
#define REDAPL_LIBRARY_H

#include <dat2/dat_registry.h>

#include "dat/registry/conf.h"

#define LIBRARY_RDMACM "libdaplofa.so.2"
#define LIBRARY_TCP    "libdapltcp.so.2"

enum library_kind {
	LIBRARY_KIND_RDMACM,
	LIBRARY_KIND_TCP,
	LIBRARY_KIND_AS_NAMED, /* perhaps another vendor's */
	LIBRARY_KIND_TOO_OLD,  /* another vendor's, for DAT 1, whose table has other types */
};

enum library_kind library_kind(const struct conf_line *line);

struct library {
	DAT_PROVIDER_INIT_FUNC init; /* NULL on failure */
	char error[512];
};

/* A library stays loaded for good. */
struct library library_load(const struct conf_line *line);

#endif
