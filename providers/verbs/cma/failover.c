/* Noticing that an adapter's address has moved to another port. */
#include "providers/verbs/cma/failover.h"

#include "dat/common/log.h"

static atomic_uint failovers;

unsigned failover_count(void)
{
	return failovers;
}

/* Once is enough: after that, no new adapter shares this device. */
void note_failover(const struct transport *transport)
{
	unsigned at_open = cma_of(transport)->failovers;

	atomic_compare_exchange_strong(&failovers, &at_open, at_open + 1);
}

bool is_on_another_port(const struct cm_id *cm)
{
	const struct transport *transport = cm->transport;
	const struct rdma_cm_id *id = cm->id;

	if (!id->verbs || (id->verbs->device == transport->verbs->device &&
			   id->port_num == transport->port_number))
		return false;
	log_once(LOG_CLASS_ERROR,
		 "the address %s has moved from port %u of %s to port %u of %s: open the adapter "
		 "again",
		 address_format(&cma_of(transport)->address).text, transport->port_number,
		 ibv_get_device_name(transport->verbs->device), id->port_num,
		 ibv_get_device_name(id->verbs->device));
	note_failover(transport);
	return true;
}
