/* Which path the tcp provider can take between two of this user's processes here. */
#ifndef REDAPL_INFO_SAME_HOST_H
#define REDAPL_INFO_SAME_HOST_H

/* Adds an object with the path, and with what rules out a better one. */
void report_same_host(void);

#endif
