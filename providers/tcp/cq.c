/* A completion queue holds nothing: completions go straight to the core. */
#include <stdlib.h>

#include "providers/tcp/device.h"
#include "providers/tcp/pace.h"

struct transport_cq {
	struct transport *transport;
	bool attended;
};

DAT_RETURN transport_cq_create(struct transport *transport, struct evd *evd, int length,
			       struct transport_cq **result)
{
	struct transport_cq *cq = malloc(sizeof(*cq));

	(void)evd;
	(void)length;
	if (!cq)
		return out_of(MEMORY);
	*cq = (struct transport_cq){ .transport = transport };
	*result = cq;
	return DAT_SUCCESS;
}

void transport_cq_destroy(struct transport_cq *cq)
{
	transport_cq_attend(cq, false);
	free(cq);
}

void transport_cq_attend(struct transport_cq *cq, bool on)
{
	cq->transport->lease.attended += (unsigned)(on - cq->attended);
	cq->attended = on;
}

struct work *transport_poll(struct transport_cq *cq, uint32_t *length)
{
	(void)length;
	lease_poll(cq->transport, cq->attended);
	return NULL;
}

void transport_drain(struct transport_cq *cq)
{
	pace_flush_due(cq->transport);
	engine_run(cq->transport);
}
