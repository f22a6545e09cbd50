/* One end of a short conversation. peer.c is built twice, for DAT 1.2 and for DAT 2.0. */
#ifndef REDAPL_TEST_PEER_H
#define REDAPL_TEST_PEER_H

#include <stdbool.h>

/* The server writes its qualifier to @pipe and the client reads it. Any fault ends the process. */
void peer_run(char *adapter, bool is_server, int pipe);

#endif
