/* Tells the core when the adapter's interface goes down, up or away, or loses the address. */
#ifndef REDAPL_TCP_PROGRESS_INTERFACE_H
#define REDAPL_TCP_PROGRESS_INTERFACE_H

#include "dapl/transport.h"
#include "dat/common/netif.h"

struct interface {
	struct watch watch; /* its descriptor is -1 where netlink is denied */
	char name[IF_NAMESIZE];
	unsigned index;
	enum device_event state; /* the last one reported */
};

DAT_RETURN interface_open(struct transport *transport);
void interface_close(struct transport *transport);

#endif
