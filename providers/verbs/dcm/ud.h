/* Datagram lookups, by the handshake that connections use. */
#ifndef REDAPL_VERBS_DCM_UD_H
#define REDAPL_VERBS_DCM_UD_H

#include "dapl/transport.h"

extern const struct datagram_calls dcm_datagram_calls;

#endif
