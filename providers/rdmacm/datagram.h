/* Unreliable datagrams, on InfiniBand and RoCE. */
#ifndef REDAPL_RDMACM_DATAGRAM_H
#define REDAPL_RDMACM_DATAGRAM_H

#include "dapl/transport.h"

extern const struct datagram_calls datagram_calls;

#endif
