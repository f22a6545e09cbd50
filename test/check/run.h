/* A whole run: the descriptions, and then each check. Both functions return the exit status. */
#ifndef REDAPL_CHECK_RUN_H
#define REDAPL_CHECK_RUN_H

#define DEADLINE_MAX 600

struct plan {
	const char *host; /* NULL for this host alone */
	unsigned port;
	const char *report; /* NULL for the default name */
	char **globs;
};

int run_checks(const struct plan *plan);
/* Plays the far end of another host's run. */
int serve_checks(unsigned port);

#endif
