/* Keeps the tests that change their machine away from all but a throw-away guest. */
#ifndef REDAPL_FAULT_GUEST_H
#define REDAPL_FAULT_GUEST_H

#include <stdlib.h>

#include "test/fixture/runner.h"

static inline void need_guest(void)
{
	if (!getenv("RDMA_VM_NODE"))
		skip("it runs only inside test/vm/rdma-vm");
}

#endif
