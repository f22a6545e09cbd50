/* Polling CQs, and turning work completions into the core's. */
#include "providers/verbs/qp.h"

enum {
	BATCH = 16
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

static void note_arrival(const struct transport_qp *qp, const struct ibv_wc *wc,
			 struct completion *completion)
{
	/* A failed completion has no valid opcode, and some devices flag the sender's too. */
	if (wc->status != IBV_WC_SUCCESS || !(wc->opcode & IBV_WC_RECV))
		return;
	if ((wc->wc_flags & INVALIDATION_FLAGS) && !qp->datagram) {
		completion->arrival = ARRIVAL_SEND_INVALIDATE;
		completion->data = wc->invalidated_rkey;
	} else if (wc->wc_flags & IBV_WC_WITH_IMM) {
		completion->arrival = wc->opcode == IBV_WC_RECV_RDMA_WITH_IMM
					      ? ARRIVAL_WRITE_IMMEDIATE
					      : ARRIVAL_SEND_IMMEDIATE;
		completion->data = wc->imm_data;
	}
}

static OUT_OF_LINE void report_slow(struct transport_cq *cq, const struct ibv_wc *wc,
				    bool unsolicited)
{
	const struct transport_qp *qp = qp_find(cq, wc->qp_num);
	struct completion completion = {
		.wqe = (struct wqe *)(uintptr_t)(wc->wr_id & ~(uint64_t)SRQ_WQE_TAG),
		.status = dat_status(wc->status),
		.length = wc->byte_len,
		.unsolicited = unsolicited,
	};

	/* A late flush of a closed QP. The core has finished that work itself. */
	if (!qp || !qp->ep)
		return;
	if (wc->wr_id & SRQ_WQE_TAG)
		completion.srq_user = qp->ep;
	if (wc->status == IBV_WC_REM_ACCESS_ERR)
		targets_log_refusal(&cq->targets, wc->wr_id);
	note_arrival(qp, wc, &completion);
	core_completed(&completion);
}

static inline struct wqe *simple_success(const struct ibv_wc *wc)
{
	if (unlikely(wc->status != IBV_WC_SUCCESS || (wc->wr_id & SRQ_WQE_TAG) ||
		     (wc->wc_flags & (IBV_WC_WITH_IMM | INVALIDATION_FLAGS))))
		return NULL;
	return (struct wqe *)(uintptr_t)wc->wr_id;
}

static void choose_poll(struct transport_cq *cq)
{
	cq->slow_poll = cq->unreadable || cq->first.next || cq->abandoned_qps;
}

void cq_count_abandoned(struct transport_cq *cq, int change)
{
	cq->abandoned_qps += (unsigned)change;
	choose_poll(cq);
}

RARE void cq_set_unreadable(struct transport_cq *cq, bool unreadable)
{
	if (cq->unreadable == unreadable)
		return;
	cq->unreadable = unreadable;
	choose_poll(cq);
	if (cq->evd)
		core_cq_unreadable(cq->evd, unreadable);
}

/* Out of line, so that a poll that finds one completion or none saves few registers. Not for 0. */
static OUT_OF_LINE HOT_PATH void report(struct transport_cq *cq, const struct ibv_wc *batch,
					int count)
{
	if (unlikely(count <= 0))
		cq_set_unreadable(cq, true);
	for (int i = 0; i < count; i++) {
		struct wqe *wqe = simple_success(&batch[i]);

		if (wqe)
			core_succeeded(wqe, batch[i].byte_len);
		else
			report_slow(cq, &batch[i], false);
	}
}

struct wqe *transport_poll(struct transport_cq *cq, uint32_t *length)
{
	struct ibv_wc batch[BATCH];
	int count;

	if (unlikely(cq->slow_poll)) {
		cq_drain(cq);
		return NULL;
	}
	count = ibv_poll_cq(cq->first.verbs, BATCH, batch);
	if (!count)
		return NULL;
	if (count == 1 && simple_success(batch)) {
		*length = batch->byte_len;
		return simple_success(batch);
	}
	report(cq, batch, count);
	return NULL;
}

/* It ends even under traffic: nothing can be posted to it while its group is locked. */
OUT_OF_LINE bool cq_drain(struct transport_cq *cq)
{
	struct ibv_wc batch[BATCH];
	bool any = false, failed = false;
	/* An abandoned QP's late success names a WQE that is in other use. */
	bool trusted = !cq->abandoned_qps;

	for (struct cq_part *part = &cq->first; part; part = part->next) {
		bool plain = trusted && !part->quiet;
		int count;

		do {
			count = ibv_poll_cq(part->verbs, BATCH, batch);
			if (count > 0 && plain)
				report(cq, batch, count);
			for (int i = 0; !plain && i < count; i++)
				report_slow(cq, &batch[i], part->quiet);
			any |= count > 0;
		} while (count == BATCH);
		failed |= count < 0;
		part->quiet = part->arming == ARMED_FOR_SOLICITED;
	}
	if (unlikely(failed != cq->unreadable))
		cq_set_unreadable(cq, failed);
	return any;
}

void cq_drain_all(struct transport *transport)
{
	list_each(node, &transport->cqs) {
		struct transport_cq *cq = container_of(node, struct transport_cq, siblings);

		cq_enter(cq);
		cq_drain(cq);
		groups_leave(transport->control);
	}
}

void transport_drain(struct transport_cq *cq)
{
	cq_drain(cq);
}
