/* Polling CQs, and turning work completions into the core's. */
#include "providers/rdmacm/link.h"

enum {
	BATCH = 16
};

/*
 * Soft-RoCE hands over the kernel's own flags, whose bit for an invalidation is verbs' bit for a
 * checked IP checksum. No device checks one on a connected QP.
 */
enum {
	INVALIDATION_FLAGS = IBV_WC_WITH_INV | IBV_WC_IP_CSUM_OK
};

static DAT_DTO_COMPLETION_STATUS dat_status(enum ibv_wc_status status)
{
	switch (status) {
	case IBV_WC_SUCCESS:
		return DAT_DTO_SUCCESS;
	case IBV_WC_WR_FLUSH_ERR:
		return DAT_DTO_ERR_FLUSHED;
	case IBV_WC_LOC_LEN_ERR:
		return DAT_DTO_ERR_LOCAL_LENGTH;
	case IBV_WC_LOC_PROT_ERR:
	case IBV_WC_LOC_ACCESS_ERR:
		return DAT_DTO_ERR_LOCAL_PROTECTION;
	case IBV_WC_MW_BIND_ERR:
		return DAT_RMR_OPERATION_FAILED;
	case IBV_WC_BAD_RESP_ERR:
		return DAT_DTO_ERR_BAD_RESPONSE;
	case IBV_WC_REM_ACCESS_ERR:
		return DAT_DTO_ERR_REMOTE_ACCESS;
	case IBV_WC_REM_INV_REQ_ERR:
	case IBV_WC_REM_OP_ERR:
	case IBV_WC_REM_ABORT_ERR:
		return DAT_DTO_ERR_REMOTE_RESPONDER;
	case IBV_WC_RETRY_EXC_ERR:
	case IBV_WC_RESP_TIMEOUT_ERR:
		return DAT_DTO_ERR_TRANSPORT;
	case IBV_WC_RNR_RETRY_EXC_ERR:
		return DAT_DTO_ERR_RECEIVER_NOT_READY;
	default:
		return DAT_DTO_ERR_LOCAL_EP;
	}
}

static void note_arrival(const struct transport_link *link, const struct ibv_wc *wc,
			 struct completion *completion)
{
	/* A failed completion has no valid opcode, and some devices flag the sender's too. */
	if (wc->status != IBV_WC_SUCCESS || !(wc->opcode & IBV_WC_RECV))
		return;
	if ((wc->wc_flags & INVALIDATION_FLAGS) && !link->datagram) {
		completion->arrival = ARRIVAL_SEND_INVALIDATE;
		completion->data = wc->invalidated_rkey;
	} else if (wc->wc_flags & IBV_WC_WITH_IMM) {
		completion->arrival = wc->opcode == IBV_WC_RECV_RDMA_WITH_IMM
					      ? ARRIVAL_WRITE_IMMEDIATE
					      : ARRIVAL_SEND_IMMEDIATE;
		completion->data = wc->imm_data;
	}
}

static OUT_OF_LINE void report_with_care(const struct transport_cq *cq, const struct ibv_wc *wc)
{
	const struct transport_link *link = link_find(cq->transport, wc->qp_num);
	struct completion completion = {
		.work = (struct work *)(uintptr_t)(wc->wr_id & ~(uint64_t)SHARED_WORK_TAG),
		.status = dat_status(wc->status),
		.length = wc->byte_len,
	};

	/* A late flush of a closed link. The core has finished that work itself. */
	if (!link || !link->ep)
		return;
	if (wc->wr_id & SHARED_WORK_TAG)
		completion.srq_user = link->ep;
	note_arrival(link, wc, &completion);
	core_completed(&completion);
}

static inline struct work *plain_success(const struct ibv_wc *wc)
{
	if (unlikely(wc->status != IBV_WC_SUCCESS || (wc->wr_id & SHARED_WORK_TAG) ||
		     (wc->wc_flags & (IBV_WC_WITH_IMM | INVALIDATION_FLAGS))))
		return NULL;
	return (struct work *)(uintptr_t)wc->wr_id;
}

/* Out of line, so that a poll that finds one completion or none saves few registers. */
static OUT_OF_LINE HOT_PATH void report(const struct transport_cq *cq, const struct ibv_wc *batch,
					int count)
{
	for (int i = 0; i < count; i++) {
		struct work *work = plain_success(&batch[i]);

		if (work)
			core_succeeded(work, batch[i].byte_len);
		else
			report_with_care(cq, &batch[i]);
	}
}

struct work *transport_poll(struct transport_cq *cq, uint32_t *length)
{
	struct ibv_wc batch[BATCH];
	int count;

	if (unlikely(cq->first.next)) {
		cq_drain(cq);
		return NULL;
	}
	count = ibv_poll_cq(cq->first.verbs, BATCH, batch);
	if (!count)
		return NULL;
	if (count == 1 && plain_success(batch)) {
		*length = batch->byte_len;
		return plain_success(batch);
	}
	report(cq, batch, count);
	return NULL;
}

/* It ends even under traffic: nothing can be posted while the lock is held. */
OUT_OF_LINE bool cq_drain(struct transport_cq *cq)
{
	struct ibv_wc batch[BATCH];
	bool any = false;

	for (const struct cq_part *part = &cq->first; part; part = part->next) {
		int count;

		do {
			count = ibv_poll_cq(part->verbs, BATCH, batch);
			report(cq, batch, count);
			any |= count > 0;
		} while (count == BATCH);
	}
	return any;
}

void cq_drain_all(struct transport *transport)
{
	list_each(node, &transport->cqs)
		cq_drain(container_of(node, struct transport_cq, siblings));
}

void transport_drain(struct transport_cq *cq)
{
	cq_drain(cq);
}
