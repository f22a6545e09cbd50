/* Which provider library serves a dat.conf line, and loading it. */
#ifndef REDAPL_LIBRARY_H
#define REDAPL_LIBRARY_H

#include <dat2/dat_registry.h>

#include "dat/registry/conf.h"

#define LIBRARY_RDMACM "libdaplofa.so.2"
#define LIBRARY_SCM    "libdaploscm.so.2"
#define LIBRARY_UCM    "libdaploucm.so.2"
#define LIBRARY_MCM    "libdaplomcm.so.2"
#define LIBRARY_TCP    "libdapltcp.so.2"

enum library_kind {
	LIBRARY_KIND_RDMA,
	LIBRARY_KIND_TCP,
	LIBRARY_KIND_AS_NAMED, /* perhaps another vendor's */
	LIBRARY_KIND_TOO_OLD,  /* another vendor's, for DAT 1, whose table has other types */
};

enum library_kind library_kind(const struct conf_line *line);

struct library {
	DAT_PROVIDER_INIT_FUNC init; /* NULL on failure */
	const char *stands_in_for;   /* the OFA provider that the line names instead, or NULL */
	bool needs_no_address;	     /* scm or ucm serves it */
	bool is_fallback;	     /* rdmacm serves it because they cannot, as things stand */
	int port_error; /* the errno, if it failed because they could not examine the port */
	char error[512];
};

/* A library stays loaded for good. */
struct library library_load(const struct conf_line *line);

#endif
