/*
 * The DAT 2.0 user-level API (uDAPL). Include this file and link with -ldat2.
 *
 * A program opens an adapter (dat_ia.h), registers memory (dat_memory.h), creates queues for events
 * (dat_event.h) and an endpoint (dat_endpoint.h), connects or accepts (dat_connection.h), and then
 * posts transfers (dat_transfer.h), each of which ends in an event. dat(7) is the tour.
 *
 * These files also declare DAT 1.2, for <dat/udat.h>: the differences are marked where they occur.
 */
#ifndef REDAPL_DAT2_UDAT_H
#define REDAPL_DAT2_UDAT_H

#include <dat2/dat_connection.h>
#include <dat2/dat_endpoint.h>
#include <dat2/dat_error.h>
#include <dat2/dat_event.h>
#include <dat2/dat_ia.h>
#include <dat2/dat_memory.h>
#include <dat2/dat_transfer.h>

#endif
