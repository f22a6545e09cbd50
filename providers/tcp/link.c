/* Creating, ending and closing a link. */
#include "providers/tcp/link.h"

#include <errno.h>

#include "providers/tcp/connect.h"
#include "providers/tcp/device.h"
#include "providers/tcp/receives.h"
#include "providers/tcp/requests.h"
#include "providers/tcp/socket.h"
#include "providers/tcp/terminate.h"

static void link_free(struct transport_link *link)
{
	ring_free(&link->requests);
	ring_free(&link->awaited);
	ring_free(&link->receives);
	ring_free(&link->responses);
	hold_free(link);
	input_free(link);
	transmit_free(link);
	free(link);
}

static bool make_queues(struct transport_link *link, const struct link_shape *shape)
{
	return requests_init(link, shape) && receives_init(link, shape) &&
	       ring_init(&link->responses, (size_t)shape->reads_in + CONFIRMATION_SLOTS,
			 sizeof(struct frame));
}

DAT_RETURN transport_link_create(struct ep *ep, const struct link_shape *shape,
				 struct transport_link **result)
{
	struct transport_link *link = calloc(1, sizeof(*link));
	DAT_RETURN ret = DAT_SUCCESS;

	if (!link)
		return out_of(MEMORY);
	link->transport = container_of(shape->pd->keys, struct transport, keys);
	link->ep = ep;
	link->pd = shape->pd;
	link->srq = shape->srq;
	link->fd = -1;
	link->consumer_reads = (uint16_t)shape->reads_out;
	list_init(&link->hold.frames);
	list_init(&link->pace.node);
	list_init(&link->vigil.node);
	list_init(&link->starved_node);
	if (!make_queues(link, shape))
		ret = out_of(MEMORY);
	else if (shape->active)
		ret = connect_prepare(link);
	if (ret)
		link_free(link);
	else
		*result = link;
	return ret;
}

static void shut(struct transport_link *link, enum fault fault, const struct frame *culprit)
{
	link->phase = PHASE_ENDED;
	list_remove(&link->pace.node);
	list_remove(&link->vigil.node);
	list_remove(&link->starved_node);
	connect_finish(link);
	if (link->epoll_events) {
		engine_remove(link);
		transmit_farewell(link, fault, culprit);
	} else if (link->fd >= 0) {
		socket_close(link->fd);
	}
	link->fd = -1;
}

static void report_end(const struct transport_link *link, enum link_end end, const char *why,
		       const struct private_data *data)
{
	if (!link->closing)
		core_link_ended(link->ep, end, why, data);
}

RARE void link_end(struct transport_link *link, enum link_end end, const char *why,
		   const struct private_data *data)
{
	shut(link, FAULT_NONE, NULL);
	report_end(link, end, why, data);
}

RARE void link_fault(struct transport_link *link, enum fault fault, const struct frame *culprit)
{
	shut(link, fault, culprit);
	report_end(link, LINK_FAILURE, fault_text(fault), NULL);
}

static const char *error_text(int error)
{
	switch (error) {
	case EFAULT:
		return "registered memory has been unmapped";
	case ENOMEM:
	case ENOBUFS:
		return "the kernel is out of memory";
	case ETIMEDOUT:
	case EHOSTUNREACH:
	case ENETUNREACH:
		return "the peer's host has not answered within DAPL_PEER_TIMEOUT_MS";
	default:
		return "the socket has failed";
	}
}

RARE void link_lost(struct transport_link *link, int error)
{
	link->tx.broken = true;
	if (error && !socket_error_is_close(error))
		link_end(link, LINK_FAILURE, error_text(error), NULL);
	else if (link->phase == PHASE_OPEN)
		link_end(link, LINK_DISCONNECTED, "the peer closed the connection", NULL);
	else
		link_end(link, LINK_REJECT, "the requester has given up", NULL);
}

void transport_link_close(struct transport_link *link)
{
	link->closing = true;
	/* Confirmations may be waiting in the socket, both to be read and to be answered. */
	if (link->phase == PHASE_OPEN)
		input_read(link);
	if (link->phase == PHASE_OPEN)
		transmit(link);
	shut(link, FAULT_NONE, NULL);
	receives_return_shared(link);
	link_free(link);
}
