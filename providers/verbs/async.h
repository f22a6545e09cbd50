/* The device's asynchronous events. */
#ifndef REDAPL_VERBS_ASYNC_H
#define REDAPL_VERBS_ASYNC_H

#include "providers/verbs/context.h"

void handle_async_events(struct transport *transport);
void report_device_lost(struct transport *transport);

#endif
