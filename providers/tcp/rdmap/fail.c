/* Recording a QP's end. qp_service() acts on it. */
#include <errno.h>
#include <inttypes.h>

#include "dat/common/log.h"
#include "providers/common/socket.h"
#include "providers/tcp/rdmap/qp.h"
#include "providers/tcp/wire/terminate.h"

RARE void qp_end(struct transport_qp *qp, enum cm_status end, const char *why,
		 const struct private_data *data)
{
	qp->phase = PHASE_ENDED;
	list_remove(&qp->starved_node);
	if (!qp->closing)
		core_qp_ended(qp->ep, end, why, data);
}

struct access {
	const char *name;
	uint64_t address;
	uint32_t length, key;
};

static struct access access_of(const struct frame *frame)
{
	if (frame->opcode == RDMAP_READ_REQUEST)
		return (struct access){ "read", frame->read.source_offset, frame->read.length,
					frame->read.source_key };
	if (frame->opcode == RDMAP_ATOMIC_REQUEST)
		return (struct access){ "atomic", frame->atomic.address, sizeof(uint64_t),
					frame->atomic.key };
	return (struct access){ "write", frame->offset, frame->length, frame->key };
}

#define ACCESS_TEXT "refused the peer's %s of %u bytes at %#" PRIx64 " with key %#x: "

static void log_protection_fault(const struct transport_qp *qp, enum fault fault,
				 const struct frame *frame)
{
	static const char *const why[] = {
		[FAULT_KEY] = "is a window on an LMR that has been freed",
		[FAULT_RANGE] = "does not hold them",
		[FAULT_RIGHTS] = "lacks the right",
		[FAULT_DOMAIN] = "is in another protection zone",
	};
	struct access access = access_of(frame);
	const struct mkey *range = key_for_peer(qp->pd, qp, access.key);

	if (range)
		log_warning(ACCESS_TEXT "its region, %" PRIu64 " bytes at %#" PRIx64 ", %s",
			    access.name, access.length, access.address, access.key, range->length,
			    range->address, why[fault]);
	else
		log_warning(ACCESS_TEXT "no region has that key%s", access.name, access.length,
			    access.address, access.key,
			    fault == FAULT_DOMAIN ? " on this endpoint" : "");
}

RARE void qp_fault(struct transport_qp *qp, enum fault fault, const struct frame *bad_frame)
{
	if (!qp_is_live(qp))
		return;
	if (bad_frame && (fault == FAULT_KEY || fault == FAULT_RANGE || fault == FAULT_RIGHTS ||
			  fault == FAULT_DOMAIN))
		log_protection_fault(qp, fault, bad_frame);
	qp->fault = fault;
	qp->has_bad_frame = bad_frame;
	if (bad_frame)
		qp->bad_frame = *bad_frame;
	qp_end(qp, CM_FAILURE, fault_text(fault), NULL);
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

RARE void qp_lost(struct transport_qp *qp, int error)
{
	qp->tx.broken = true;
	if (error && !socket_error_is_close(error))
		qp_end(qp, CM_FAILURE, error_text(error), NULL);
	else if (qp->phase == PHASE_OPEN)
		qp_end(qp, CM_DISCONNECTED, "the peer closed the connection", NULL);
	else
		qp_end(qp, CM_REJECT, "the requester has given up", NULL);
}
