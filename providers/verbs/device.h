/* What a connection manager calls to open and close its port. */
#ifndef REDAPL_VERBS_DEVICE_H
#define REDAPL_VERBS_DEVICE_H

#include "providers/verbs/context.h"

/* @transport is zeroed. verbs_close() follows, whatever verbs_open() gives. */
void verbs_init(struct transport *transport, struct device *device, struct loop *loop);
/* The caller has set the port's number, partition and Q_Key. */
DAT_RETURN verbs_open(struct transport *transport, struct ibv_device *device,
		      struct transport_info *info);
void verbs_close(struct transport *transport);

#endif
