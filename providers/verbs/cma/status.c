/* The one table from the connection manager's events and reject reasons to the core's. */
#include <errno.h>

#include "providers/common/hello.h"
#include "providers/verbs/cma/id.h"

enum {
	REJECT_BY_CONSUMER = 28,
	SIDR_NO_SERVICE = 1,
	SIDR_REJECTED = 2
};

/* The reasons of an InfiniBand REJ, by number. */
static const char *const reject_reasons[] = {
	[1] = "the peer has no queue pair to spare",
	[2] = "the peer has no end-to-end context to spare",
	[3] = "the peer is out of resources",
	[4] = "the peer gave up waiting",
	[5] = "the peer does not support the request",
	[6] = "the peer no longer knows this connection",
	[7] = "the peer does not know this instance of the connection",
	[8] = "nobody listens on that qualifier",
	[9] = "the peer does not offer this transport service",
	[10] = "the peer holds a stale connection to this queue pair",
	[11] = "the reliable datagram channel does not exist",
	[12] = "the peer refuses the path's GID",
	[13] = "the peer refuses the path's LID",
	[14] = "the peer refuses the path's service level",
	[15] = "the peer refuses the path's traffic class",
	[16] = "the peer refuses the path's hop limit",
	[17] = "the peer refuses the path's packet rate",
	[18] = "the peer refuses the alternate path's GID",
	[19] = "the peer refuses the alternate path's LID",
	[20] = "the peer refuses the alternate path's service level",
	[21] = "the peer refuses the alternate path's traffic class",
	[22] = "the peer refuses the alternate path's hop limit",
	[23] = "the peer refuses the alternate path's packet rate",
	[24] = "the peer redirects to another port and connection manager",
	[25] = "the peer redirects to another port",
	[26] = "the peer refuses the path's MTU",
	[27] = "the peer cannot serve that many RDMA reads",
	[28] = "the peer has no room for the request, or listens on another qualifier",
	[29] = "the peer refuses the receiver-not-ready retry count",
	[30] = "the peer sees a duplicate connection identifier",
	[31] = "the peer does not speak this version of the protocol",
	[32] = "the peer refuses the path's flow label",
	[33] = "the peer refuses the alternate path's flow label",
};

enum {
	ANY_STATUS = INT32_MIN
};

/* The first row that fits counts. A negative status is an errno. */
static const struct {
	enum rdma_cm_event_type type;
	int status;
	enum cm_status end;
	const char *why;
} meanings[] = {
	{ RDMA_CM_EVENT_ADDR_ERROR, -ETIMEDOUT, CM_UNREACHABLE, "no host answers to the address" },
	{ RDMA_CM_EVENT_ADDR_ERROR, -EXDEV, CM_UNREACHABLE,
	  "this adapter's address has moved to another port" },
	{ RDMA_CM_EVENT_ADDR_ERROR, -EADDRINUSE, CM_FAILURE, "no local port is free" },
	{ RDMA_CM_EVENT_ADDR_ERROR, ANY_STATUS, CM_UNREACHABLE,
	  "the address cannot be reached from this adapter" },
	{ RDMA_CM_EVENT_ROUTE_ERROR, -EBUSY, CM_UNREACHABLE,
	  "the subnet administrator stays busy, or has no route there" },
	{ RDMA_CM_EVENT_ROUTE_ERROR, ANY_STATUS, CM_UNREACHABLE, "the fabric has no route there" },
	{ RDMA_CM_EVENT_REJECTED, -ECONNREFUSED, CM_REJECT, "nobody listens on that qualifier" },
	{ RDMA_CM_EVENT_REJECTED, ANY_STATUS, CM_REJECT, "the peer refused the request" },
	{ RDMA_CM_EVENT_UNREACHABLE, SIDR_NO_SERVICE, CM_REJECT,
	  "nobody listens on that qualifier" },
	{ RDMA_CM_EVENT_UNREACHABLE, SIDR_REJECTED, CM_REJECT, "the peer refused the request" },
	{ RDMA_CM_EVENT_UNREACHABLE, -ETIMEDOUT, CM_TIMED_OUT, "the peer did not answer" },
	{ RDMA_CM_EVENT_UNREACHABLE, ANY_STATUS, CM_UNREACHABLE, "the peer cannot be reached" },
	{ RDMA_CM_EVENT_CONNECT_ERROR, -ECONNREFUSED, CM_REJECT,
	  "nobody listens on that qualifier" },
	{ RDMA_CM_EVENT_CONNECT_ERROR, -EHOSTUNREACH, CM_UNREACHABLE,
	  "the peer cannot be reached" },
	{ RDMA_CM_EVENT_CONNECT_ERROR, ANY_STATUS, CM_FAILURE, "the handshake went wrong" },
	{ RDMA_CM_EVENT_DISCONNECTED, ANY_STATUS, CM_DISCONNECTED, "closed by the peer" },
	{ RDMA_CM_EVENT_DEVICE_REMOVAL, ANY_STATUS, CM_FAILURE, "the device is gone" },
};

static bool is_reject(const struct cm_id *cm, const struct id_event *event)
{
	if (cm->id->qp_type == IBV_QPT_UD)
		return event->type == RDMA_CM_EVENT_UNREACHABLE && event->status == SIDR_REJECTED;
	return event->type == RDMA_CM_EVENT_REJECTED &&
	       (event->status == REJECT_BY_CONSUMER || event->status < 0);
}

struct cm_result cm_result_of(const struct cm_id *cm, const struct id_event *event)
{
	struct cm_result result = { .end = CM_FAILURE,
				    .why = "the connection manager is out of step" };

	/* The kernel gives every refusal the consumer's reason. Only the data tells them apart. */
	if (is_reject(cm, event) && hello_decode_reject(event->data, event->size, &result.data)) {
		result.end = CM_CONSUMER_REJECT;
		result.why = "the peer's consumer rejected it";
		return result;
	}
	for (size_t i = 0; i < ARRAY_SIZE(meanings); i++) {
		if (meanings[i].type == event->type &&
		    (meanings[i].status == event->status || meanings[i].status == ANY_STATUS)) {
			result.end = meanings[i].end;
			result.why = meanings[i].why;
			break;
		}
	}
	if (event->type == RDMA_CM_EVENT_REJECTED && event->status > 0 &&
	    (size_t)event->status < ARRAY_SIZE(reject_reasons))
		result.why = reject_reasons[event->status];
	return result;
}
