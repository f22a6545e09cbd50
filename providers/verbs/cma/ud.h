/* Unreliable datagrams, on InfiniBand and RoCE. */
#ifndef REDAPL_VERBS_CMA_UD_H
#define REDAPL_VERBS_CMA_UD_H

#include "dapl/transport.h"

extern const struct datagram_calls datagram_calls;

#endif
