/* The fixture, and what the conformance tests add to it. */
#ifndef REDAPL_CONFORMANCE_H
#define REDAPL_CONFORMANCE_H

#include "test/fixture/fixture.h"

/* The client must be open. */
#define PRIVATE_DATA_MAX private_data_max(&client)

/* Whether tests may make and remove network interfaces. */
extern bool scratch_network;

#endif
