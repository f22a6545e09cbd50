/* The names that open with no line in dat.conf. */
#ifndef REDAPL_BUILTIN_H
#define REDAPL_BUILTIN_H

#include "dat/registry/conf.h"

#define RDMA_PREFIX "ofa-v2-"
#define ROCE_PREFIX RDMA_PREFIX "cma-roe-"
#define TCP_PREFIX  "tcp-"

enum builtin_match {
	BUILTIN_NONE,	/* no built-in name looks like this */
	BUILTIN_ABSENT, /* this host has no such interface or device */
	BUILTIN_PRESENT,
};

/* The line that a built-in name stands for. It points into this structure and at the name. */
struct builtin {
	struct conf_line line;
	char parameter[DAT_NAME_MAX_LENGTH + sizeof(" 0")];
	int shortage; /* an errno, if the host could not be examined for want of resources */
};

enum builtin_match builtin_find(const char *name, struct builtin *builtin);

/* The fields that every built-in name has in common. */
struct conf_line builtin_line(const char *name);

#endif
