/* A process that exits on seeing a message still owes its sender the confirmation. */
#ifndef REDAPL_TCP_EXIT_H
#define REDAPL_TCP_EXIT_H

#include "dapl/transport.h"

void exit_remember(struct transport *transport);
void exit_forget(struct transport *transport);

#endif
