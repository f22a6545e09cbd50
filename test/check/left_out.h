/* The conformance cases that a site's host does not run. */
#ifndef REDAPL_CHECK_LEFT_OUT_H
#define REDAPL_CHECK_LEFT_OUT_H

/* NULL if the check is to be run. */
const char *why_left_out(const char *name);

#endif
