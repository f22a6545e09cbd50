/*
 * Runs a check on two hosts at once. One connection carries the requests and the results. Each
 * check gets another to itself, so that one that dies half way leaves nothing for the next.
 */
#ifndef REDAPL_CHECK_REMOTE_H
#define REDAPL_CHECK_REMOTE_H

#include "test/fixture/runner.h"

/* The near host. With no @here, only the other host runs it. */
void reach_listener(const char *host, unsigned port);
void run_remotely(const struct test *test, struct result *here, struct result *there);
void dismiss_listener(void);

/* The far host. It makes no connection of its own, on TCP or on the fabric. */
void await_caller(unsigned port);
/* The name of a check, or NULL after the last. */
const char *next_request(void);
void serve_request(const struct test *test, struct result *here);

#endif
