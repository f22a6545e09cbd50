/* What the kernel says of the QPs of the two ends of a test's one connection. */
#ifndef REDAPL_FAULT_QP_H
#define REDAPL_FAULT_QP_H

#include "test/fault/interposer/rdma.h"
#include "test/fixture/check.h"

static inline struct ibv_qp_attr query_qp(int end)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	CHECK_EQ(count_held(HELD_QP), 2);
	CHECK_EQ(ibv_query_qp(held(HELD_QP, end), &attr,
			      IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
				      IBV_QP_RNR_RETRY | IBV_QP_MIN_RNR_TIMER,
			      &init),
		 0);
	return attr;
}

#define CHECK_BOTH_QPS(member, wanted)                                                             \
	do {                                                                                       \
		CHECK_EQ(query_qp(0).member, wanted);                                              \
		CHECK_EQ(query_qp(1).member, wanted);                                              \
	} while (0)

#endif
