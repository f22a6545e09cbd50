/* The adapters that this host knows by name: those of dat.conf, and the built-in ones. */
#ifndef REDAPL_CATALOG_H
#define REDAPL_CATALOG_H

#include <limits.h>
#include <stdio.h>

#include "dat/registry/builtin.h"

struct catalog {
	char path[PATH_MAX]; /* empty if there is no dat.conf */
	int error;	     /* why the file could not be read, as an errno */
	struct conf conf;
};

/*
 * Finds, reads and parses the file, and logs nothing. Free it with conf_free(). What DAT_OVERRIDE
 * names may be readable only once, so it is also written to @copy, unless that is NULL.
 */
void catalog_read(struct catalog *catalog, FILE *copy);

/* The same for the file that EL keeps for DAT 1.2. False if those programs share the usual one. */
bool catalog_read_for_v1(struct catalog *catalog);

/* Describes each thing wrong with the file, as "FILE: cause" or "FILE:LINE: cause". */
void catalog_each_problem(const struct catalog *catalog,
			  void (*visit)(const char *problem, void *context), void *context);

/* Whether @line is valid, for user level, and written or changed by the site. */
bool catalog_is_site_line(const struct catalog *catalog, const struct conf_line *line);

/* Whether the host's RDMA interfaces are listed: with no file, or one made from the stock file. */
bool catalog_lists_interfaces(const struct catalog *catalog);

/* The site's next line for @name, default or not. Start with an @after of NULL. */
const struct conf_line *catalog_find(const struct catalog *catalog, const char *name,
				     const struct conf_line *after);

/* @name without the prefix by which Solaris programs say that they cope with relaxed ordering. */
const char *catalog_strip_ro_aware(const char *name);

/*
 * For a name that catalog_find() lacks. What it would mean with no file comes first, so that the
 * stock file takes nothing away, and then its stock line.
 */
enum builtin_match catalog_default(const struct catalog *catalog, const char *name,
				   struct builtin *builtin);

#endif
