/* What the model's files share. */
#ifndef REDAPL_MODEL_PARTS_H
#define REDAPL_MODEL_PARTS_H

#include <errno.h>
#include <rdma/rdma_cma.h>

#include "test/fault/interposer/real.h"
#include "test/fault/model/model.h"

__attribute__((noreturn)) void crash(const char *why);
uint32_t power_of_two(uint32_t least);

static inline void *refuse(int error)
{
	errno = error;
	return NULL;
}

/* Work keeps its slot until its completion, or a later one's, has been polled. */
struct slots {
	uint32_t size, first, used;
	uint64_t *ids;
};

struct qp_record {
	struct qp_record *next;
	struct ibv_qp *qp;
	struct ibv_qp_cap cap;
	struct slots requests, receives;
	struct ibv_sge last_receive;
	uint64_t doomed_id;
	bool in_error;

	/* On iWARP. */
	struct rdma_cm_id *id;
	struct rdma_conn_param offer;
	bool connected, closing;
};

/* records.c. The lock covers every record, and holds off cancellation. */
extern struct qp_record *qp_records;
extern struct ibv_context_ops soft_roce;
void take_lock(void);
void drop_lock(void);
/* NULL if it has been destroyed. */
struct qp_record *find_qp(const struct ibv_device *device, uint32_t number);
struct qp_record *record_of(const struct ibv_qp *qp);

/* post.c */
int model_post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **refused);
int model_post_recv(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **refused);
int model_bind_mw(struct ibv_qp *qp, struct ibv_mw *mw, struct ibv_mw_bind *bind);
void note_polled(const struct ibv_cq *cq, struct ibv_wc *wc);

/* cq.c. Soft-RoCE holds one entry more, by which an overflow is seen. */
enum {
	LARGEST_CQ = 32766
};

int model_poll_cq(struct ibv_cq *cq, int most, struct ibv_wc *completions);

/* qp.c. Moves it to the error state, which resets a live TCP connection. An errno, or 0. */
int stop_qp(struct qp_record *record);

#endif
