/* A process that exits, or closes its adapter, on seeing a message still owes its sender the
 * confirmation. */
#ifndef REDAPL_TCP_PROGRESS_EXIT_H
#define REDAPL_TCP_PROGRESS_EXIT_H

#include "dapl/os/exit.h"
#include "dapl/transport.h"

/*
 * Returns once the peers' hosts have all that is owed, or have stopped taking it. Later, anything
 * that they send would make the kernel reset the connection, and discard the rest.
 */
void exit_deliver_acks(struct transport *transport);

void exit_flush(struct exit_hook *hook);

#endif
