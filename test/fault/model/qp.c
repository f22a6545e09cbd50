/* Making, moving and destroying the card's QPs. */
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "test/fault/model/parts.h"

enum {
	CLOSE_TIMEOUT_MS = 60000, /* Chelsio's */
	SOFT_ROCE_MOST_RETRIES = 6
};

static struct slots new_slots(uint32_t size)
{
	return (struct slots){ .size = size, .ids = malloc((size + 1) * sizeof(uint64_t)) };
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *init)
{
	struct ibv_qp_init_attr real = *init;
	struct ibv_qp_cap cap = init->cap;
	struct qp_record *record;
	struct ibv_qp *qp;

	if ((card_has(IWARP) && init->qp_type != IBV_QPT_RC) ||
	    !card()->size_qp(card(), init->qp_type, &cap))
		return refuse(EINVAL);
	real.cap = cap;
	real.cap.max_inline_data = MIN(cap.max_inline_data, init->cap.max_inline_data);
	qp = REAL(ibv_create_qp)(pd, &real);
	if (!qp)
		return NULL;
	init->cap = cap;
	record = malloc(sizeof(*record));
	*record = (struct qp_record){ .qp = qp,
				      .cap = cap,
				      .requests = new_slots(cap.max_send_wr),
				      .receives = new_slots(cap.max_recv_wr) };
	take_lock();
	record->next = qp_records;
	qp_records = record;
	drop_lock();
	model.qps++;
	return qp;
}

int stop_qp(struct qp_record *record)
{
	if (record->closing && card_has(STAYS_CLOSING))
		return EINVAL;
	model.tcp_resets += record->connected || record->closing;
	record->connected = record->closing = false;
	record->in_error = true;
	return REAL(ibv_modify_qp)(record->qp, &(struct ibv_qp_attr){ .qp_state = IBV_QPS_ERR },
				   IBV_QP_STATE);
}

void stop_newest_qp(void)
{
	take_lock();
	stop_qp(qp_records);
	drop_lock();
}

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask)
{
	struct ibv_qp_attr real = *attr;
	int error;

	if (((mask & IBV_QP_MAX_QP_RD_ATOMIC) && attr->max_rd_atomic > card()->reads) ||
	    ((mask & IBV_QP_MAX_DEST_RD_ATOMIC) && attr->max_dest_rd_atomic > card()->reads))
		return EINVAL;
	if (attr->qp_state == IBV_QPS_ERR) {
		take_lock();
		error = stop_qp(record_of(qp));
		drop_lock();
		return error;
	}
	if (mask & IBV_QP_RETRY_CNT)
		model.retry_count = attr->retry_cnt;
	/* A card's 7 comes to an end. */
	real.retry_cnt = MIN(attr->retry_cnt, SOFT_ROCE_MOST_RETRIES);
	if (card_has(IWARP) && attr->qp_state == IBV_QPS_INIT)
		mask |= IBV_QP_PKEY_INDEX;
	return REAL(ibv_modify_qp)(qp, &real, mask);
}

int ibv_query_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask,
		 struct ibv_qp_init_attr *init)
{
	int error = REAL(ibv_query_qp)(qp, attr, mask, init);

	if (model.hides_qp_state)
		attr->qp_state = IBV_QPS_RESET;
	return error;
}

static void await_close(void)
{
	model.threads_awaiting_close++;
	for (int waited = 0; model.peer_is_silent && waited < CLOSE_TIMEOUT_MS; waited += 10)
		usleep(10000);
	model.threads_awaiting_close--;
}

int ibv_destroy_qp(struct ibv_qp *qp)
{
	struct qp_record **link = &qp_records, *gone;
	int error;

	take_lock();
	while ((*link)->qp != qp)
		link = &(*link)->next;
	gone = *link;
	*link = gone->next;
	drop_lock();
	model.tcp_resets += gone->connected;
	if (gone->closing)
		await_close();
	free(gone->requests.ids);
	free(gone->receives.ids);
	free(gone);
	error = REAL(ibv_destroy_qp)(qp);
	model.qps--;
	return error;
}
