/* Reading a port's attributes, and finding its partition. */
#include "providers/verbs/port.h"

#include <endian.h>

#include "dat/common/log.h"

enum {
	/* No QP takes it, whereas the old index may now stand for another partition. */
	NO_INDEX = UINT16_MAX
};

/* As in the kernel, full membership is preferred to limited. */
static uint16_t find_pkey_index(const struct transport *transport)
{
	uint16_t found = NO_INDEX;
	__be16 entry;

	for (uint16_t index = 0; index < transport->port.pkey_tbl_len; index++) {
		if (ibv_query_pkey(transport->verbs, transport->port_number, index, &entry) ||
		    (be16toh(entry) | FULL_MEMBER) != (transport->pkey | FULL_MEMBER))
			continue;
		found = index;
		if (be16toh(entry) & FULL_MEMBER)
			break;
	}
	return found;
}

DAT_RETURN port_read(struct transport *transport)
{
	struct ibv_port_attr port;
	int error = ibv_query_port(transport->verbs, transport->port_number, &port);

	if (error)
		return system_failure(error, DAT_RESOURCE_DEVICE, "query the RDMA device");
	transport->port = port;
	if (!transport->pkey || port.link_layer == IBV_LINK_LAYER_ETHERNET)
		return DAT_SUCCESS;
	transport->pkey_index = find_pkey_index(transport);
	if (transport->pkey_index != NO_INDEX)
		return DAT_SUCCESS;
	log_error("port %u of %s is not in partition %#x: see the subnet manager's partitions",
		  transport->port_number, ibv_get_device_name(transport->verbs->device),
		  transport->pkey);
	return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNREACHABLE);
}
