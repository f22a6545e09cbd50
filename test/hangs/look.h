/* Runs the dat-info that DAT_INFO names. What it prints lasts until the next run. */
#ifndef REDAPL_HANGS_LOOK_H
#define REDAPL_HANGS_LOOK_H

#include "test/fixture/fixture.h"

/* Its stdout and stderr. The arguments go through a shell. */
__attribute__((format(printf, 2, 3))) const char *dat_info(int wanted_status, const char *format,
							   ...);
/* Looks at @pid until the output has @words: a hang must last a while to be one. */
const char *await_finding(pid_t pid, const char *words);

/* Some line matches this extended regular expression. */
__attribute__((format(printf, 2, 3))) void check_line(const char *output, const char *format, ...);
void check_lacks(const char *output, const char *words);

/* On an RDMA device, the core looks at a connection four times in the peer's timeout. */
void look_often(void);

#endif
