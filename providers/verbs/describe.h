/* A device's limits and features. */
#ifndef REDAPL_VERBS_DESCRIBE_H
#define REDAPL_VERBS_DESCRIBE_H

#include "providers/verbs/context.h"

/* Follows try_device(). */
void describe_device(const struct transport *transport, struct transport_info *info);
uint32_t mtu_bytes(enum ibv_mtu mtu);
enum ibv_mtu capped_mtu(enum ibv_mtu mtu);

#endif
