/* A port that is named by its device and number, and needs no IP address. */
#ifndef REDAPL_VERBS_DCM_PORT_H
#define REDAPL_VERBS_DCM_PORT_H

#include "providers/verbs/context.h"
#include "providers/verbs/dcm/message.h"

struct dcm_port {
	struct transport transport;
	const struct dcm_calls *calls;
	union address ip_address; /* of family 0 if it has none */
	uint8_t gid[DCM_GID_SIZE];
	struct ip_gid ip_gid;
	uint8_t ip_gid_index;
};

static inline struct dcm_port *dcm_of(const struct transport *transport)
{
	return container_of(transport, struct dcm_port, transport);
}

/*
 * Reads the port that a dat.conf parameter names. ENOTSUP if it names anything but a port of an
 * InfiniBand or RoCE device; otherwise 0, or the errno that kept it from looking.
 */
int dcm_examine(const char *parameter, struct ibv_port_attr *attr);

/* Adapters share a device only if their @owner is the same. */
DAT_RETURN dcm_locate(const char *name, const char *parameter, const void *owner,
		      struct device_key *key);
/* Follows verbs_init(). */
DAT_RETURN dcm_open(struct dcm_port *port, const struct device_key *key,
		    struct transport_info *info);
/* Again, after the port's table has changed. */
void dcm_read_gids(struct transport *transport);

#endif
