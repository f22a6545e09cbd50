/* What the card's driver does with posted work. */
#include "test/fault/model/parts.h"

static uint64_t *slot(const struct slots *slots, uint32_t index)
{
	return &slots->ids[(slots->first + index) % slots->size];
}

static bool free_through(struct slots *slots, uint64_t id, uint32_t furthest)
{
	for (uint32_t done = 1; done <= slots->used && done <= furthest; done++) {
		if (*slot(slots, done - 1) == id) {
			slots->first = (slots->first + done) % slots->size;
			slots->used -= done;
			return true;
		}
	}
	return false;
}

void note_polled(const struct ibv_cq *cq, struct ibv_wc *wc)
{
	struct qp_record *record = find_qp(cq->context->device, wc->qp_num);

	if (!record)
		return;
	record->in_error |= wc->status != IBV_WC_SUCCESS;
	if (wc->status == IBV_WC_LOC_PROT_ERR && wc->wr_id == record->doomed_id)
		wc->status = IBV_WC_LOC_QP_OP_ERR;
	if (!free_through(&record->receives, wc->wr_id, 1))
		free_through(&record->requests, wc->wr_id, UINT32_MAX);
}

static int judge_queue(const struct qp_record *record, const struct slots *slots)
{
	if (record->in_error && card_has(REFUSES_WORK_IN_ERROR))
		return EINVAL;
	return slots->used == slots->size ? ENOMEM : 0;
}

static int take_slot(struct slots *slots, uint64_t id, int error)
{
	if (!error)
		*slot(slots, slots->used++) = id;
	return card_has(NEGATIVE_ERRORS) ? -error : error;
}

static uint32_t length_of(const struct ibv_send_wr *wr)
{
	uint32_t length = 0;

	for (int i = 0; i < wr->num_sge; i++)
		length += wr->sg_list[i].length;
	return length;
}

static bool can_do(const struct qp_record *record, const struct ibv_send_wr *wr)
{
	if (wr->num_sge > (int)record->cap.max_send_sge ||
	    ((wr->send_flags & IBV_SEND_INLINE) && length_of(wr) > record->cap.max_inline_data))
		return false;
	switch (wr->opcode) {
	case IBV_WR_RDMA_READ:
		return wr->num_sge <= card()->read_segments;
	case IBV_WR_ATOMIC_CMP_AND_SWP:
	case IBV_WR_ATOMIC_FETCH_AND_ADD:
		return card_has(ATOMICS);
	case IBV_WR_RDMA_WRITE_WITH_IMM:
		return !card_has(IWARP);
	default:
		return true;
	}
}

static void garble_list(struct ibv_send_wr *wr)
{
	if (card_has(TAKES_FIRST_SEGMENT) && wr->opcode == IBV_WR_RDMA_READ && !wr->sg_list)
		crash("a read had no list");
	if ((card_has(TAKES_FIRST_SEGMENT) && !wr->num_sge && wr->sg_list) ||
	    (card_has(INLINES_FIRST_SEGMENT) && (wr->send_flags & IBV_SEND_INLINE)))
		wr->num_sge = 1;
}

static void note_empty_write(struct qp_record *record, struct ibv_send_wr *wr)
{
	static struct ibv_sge unregistered = { .addr = 1, .length = 1 };
	void (*listener)(void) = model.on_empty_write;

	if (listener)
		listener();
	if (card_has(FAILS_EMPTY_WRITES)) {
		record->doomed_id = wr->wr_id;
		wr->sg_list = &unregistered;
		wr->num_sge = 1;
	}
}

static int post_request(struct qp_record *record, struct ibv_send_wr wr)
{
	struct ibv_send_wr *refused;
	int error = model.request_error;

	wr.next = NULL;
	model.inline_posts += !!(wr.send_flags & IBV_SEND_INLINE);
	if (card_has(IGNORES_INLINE_FLAG))
		wr.send_flags &= ~IBV_SEND_INLINE;
	garble_list(&wr);
	if (!error)
		error = can_do(record, &wr) ? judge_queue(record, &record->requests) : EINVAL;
	if (!error && wr.opcode == IBV_WR_RDMA_WRITE && !wr.num_sge)
		note_empty_write(record, &wr);
	if (!error && !model.peer_is_silent)
		error = soft_roce.post_send(record->qp, &wr, &refused);
	return take_slot(&record->requests, wr.wr_id, error);
}

int model_post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **refused)
{
	int error = 0;

	take_lock();
	while (wr && !(error = post_request(record_of(qp), *wr)))
		wr = wr->next;
	drop_lock();
	*refused = wr;
	return error;
}

int model_bind_mw(struct ibv_qp *qp, struct ibv_mw *mw, struct ibv_mw_bind *bind)
{
	struct qp_record *record;
	int error;

	take_lock();
	record = record_of(qp);
	error = judge_queue(record, &record->requests);
	if (!error)
		error = soft_roce.bind_mw(qp, mw, bind);
	error = take_slot(&record->requests, bind->wr_id, error);
	drop_lock();
	return error;
}

static int post_receive(struct qp_record *record, struct ibv_recv_wr wr)
{
	int error = wr.num_sge > (int)record->cap.max_recv_sge
			    ? EINVAL
			    : judge_queue(record, &record->receives);
	struct ibv_recv_wr *refused;

	wr.next = NULL;
	/* Intel's libraries copy each list into one array, and post at least its first entry. */
	if (wr.num_sge) {
		record->last_receive = *wr.sg_list;
	} else if (card_has(TAKES_FIRST_SEGMENT)) {
		wr.sg_list = &record->last_receive;
		wr.num_sge = 1;
	}
	if (!error)
		error = soft_roce.post_recv(record->qp, &wr, &refused);
	return take_slot(&record->receives, wr.wr_id, error);
}

int model_post_recv(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **refused)
{
	int error = 0;

	take_lock();
	while (wr && !(error = post_receive(record_of(qp), *wr)))
		wr = wr->next;
	drop_lock();
	*refused = wr;
	return error;
}
