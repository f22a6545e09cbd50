/* Showing the processes that are wanted. */
#ifndef REDAPL_INFO_PROCESS_OUTPUT_H
#define REDAPL_INFO_PROCESS_OUTPUT_H

#include "dat/tools/info/process.h"

void print_processes(const struct processes *processes, bool with_rates);
/* A line for each process and each connection, in place of their objects. */
void print_host(const struct processes *processes, bool with_rates);
void output_processes_as_json(const struct processes *processes);

#endif
