/* What an MPI can use: which adapters Open MPI sees, and which tcp ones reach other hosts. */
#ifndef REDAPL_INFO_ADVICE_H
#define REDAPL_INFO_ADVICE_H

#include "dat/registry/catalog.h"

struct sight {
	const char *word;   /* "seen", or one word for why not, which scripts can rely on */
	const char *advice; /* NULL if it is seen */
};

/* @ia is the adapter @name, open. */
const struct sight *open_mpi_sight(const struct catalog *catalog, const char *name,
				   DAT_IA_HANDLE ia);

/* The built-in ones, which are not opened: as a table, or as members of the list being output. */
void report_tcp_adapters(const struct catalog *catalog, bool json);

#endif
