/* The adapters that this host knows by name: those of dat.conf, and the built-in ones. */
#ifndef REDAPL_CATALOG_H
#define REDAPL_CATALOG_H

#include <limits.h>

#include "dat/registry/conf.h"

struct catalog {
	char path[PATH_MAX]; /* empty if there is no dat.conf */
	int error;	     /* why the file could not be read, as an errno */
	struct conf conf;
};

/* Finds, reads and parses the file, and logs nothing. Free it with conf_free(). */
void catalog_read(struct catalog *catalog);

/* Describes each thing wrong with the file, as "FILE: cause" or "FILE:LINE: cause". */
void catalog_each_problem(const struct catalog *catalog,
			  void (*visit)(const char *problem, void *context), void *context);

/* The list that programs see: the file's entries, or with no file the built-in adapters. */
void catalog_each_listed(const struct catalog *catalog,
			 void (*visit)(const DAT_PROVIDER_INFO *info, void *context),
			 void *context);

/* The next user-level line for @name, default or not. Start with an @after of NULL. */
const struct conf_line *catalog_find(const struct catalog *catalog, const char *name,
				     const struct conf_line *after);

/* @name without the prefix by which Solaris programs say that they cope with relaxed ordering. */
const char *catalog_plain_name(const char *name);

enum builtin_match {
	BUILTIN_NONE,	/* no built-in name looks like this */
	BUILTIN_ABSENT, /* this host has no such interface or device */
	BUILTIN_PRESENT,
};

/* The line that a built-in name stands for. It points into this structure and at the name. */
struct builtin {
	struct conf_line line;
	char parameter[DAT_NAME_MAX_LENGTH + sizeof(" 0")];
};

enum builtin_match catalog_builtin(const char *name, struct builtin *builtin);

#endif
