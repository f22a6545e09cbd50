/* The dat.conf files that dat-info prints. */
#ifndef REDAPL_INFO_TEMPLATES_H
#define REDAPL_INFO_TEMPLATES_H

#include <stdbool.h>

/* Both give each port one line. Its other names are comments, but for @aliases. */
void print_conf_for_host(bool aliases);

/* False, with a message, if this host has no such interface or address. */
bool print_conf_for_tcp(const char *interface, bool aliases);

#endif
