/*
 * The cards, after their drivers in Linux 6.1 and rdma-core. Where releases differ, a card has the
 * faults of each. A limit that the driver reads from firmware is a typical one.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "test/fault/model/parts.h"

struct model model;

uint32_t power_of_two(uint32_t least)
{
	uint32_t power = 1;

	while (power < least)
		power *= 2;
	return power;
}

static bool exact(const struct card *own, enum ibv_qp_type type, struct ibv_qp_cap *cap)
{
	(void)type;
	return MAX(cap->max_send_wr, cap->max_recv_wr) <= (uint32_t)own->depth &&
	       MAX(cap->max_send_sge, cap->max_recv_sge) <= (uint32_t)own->segments &&
	       cap->max_inline_data <= own->most_inline;
}

/* It takes any inline size, and says what it gives. */
static bool lowers_inline(const struct card *own, enum ibv_qp_type type, struct ibv_qp_cap *cap)
{
	cap->max_inline_data = MIN(cap->max_inline_data, own->most_inline);
	return exact(own, type, cap);
}

static bool size_cxgb4(const struct card *own, enum ibv_qp_type type, struct ibv_qp_cap *cap)
{
	if (!exact(own, type, cap))
		return false;
	cap->max_send_wr = MAX(cap->max_send_wr, 7);
	cap->max_recv_wr = MAX(cap->max_recv_wr, 7);
	cap->max_inline_data = own->most_inline;
	return true;
}

static uint32_t payload_bytes(const struct ibv_qp_cap *cap)
{
	return MAX(16 * cap->max_send_sge,
		   cap->max_inline_data ? roundup(cap->max_inline_data + 4, 16) : 0);
}

/* Requests and rings are powers of two, and 2 KiB of the ring is left for prefetching. */
static bool size_mlx4(const struct card *own, enum ibv_qp_type type, struct ibv_qp_cap *cap)
{
	uint32_t header = type == IBV_QPT_UD ? 64 : 32;
	uint32_t request = power_of_two(MAX(header + payload_bytes(cap), 64));
	uint32_t spare = 2048 / request + 1;

	if (!exact(own, type, cap) || request > 1024)
		return false;
	cap->max_send_wr = power_of_two(cap->max_send_wr + spare) - spare;
	cap->max_recv_wr = power_of_two(cap->max_recv_wr);
	cap->max_inline_data = request - header - 4 * howmany(request - header, 64);
	return true;
}

/* The advertised depth is that of the ring in blocks of 64 bytes. */
static bool size_mlx5(const struct card *own, enum ibv_qp_type type, struct ibv_qp_cap *cap)
{
	uint32_t header = type == IBV_QPT_UD ? 64 : 192;
	uint32_t request = roundup(header + payload_bytes(cap), 64);
	uint32_t ring;

	if (!exact(own, type, cap) || request > 1024)
		return false;
	ring = power_of_two(cap->max_send_wr * request);
	cap->max_send_wr = ring / request;
	cap->max_recv_wr = power_of_two(cap->max_recv_wr);
	cap->max_inline_data = request - header - 4;
	return ring / 64 <= (uint32_t)own->depth;
}

static bool size_mthca(const struct card *own, enum ibv_qp_type type, struct ibv_qp_cap *cap)
{
	if (!exact(own, type, cap))
		return false;
	cap->max_send_wr = power_of_two(cap->max_send_wr);
	cap->max_recv_wr = power_of_two(cap->max_recv_wr);
	return true;
}

#define TYPE_1	   IBV_DEVICE_MEM_WINDOW
#define BOTH_TYPES (IBV_DEVICE_MEM_WINDOW | IBV_DEVICE_MEM_WINDOW_TYPE_2B)
#define INTEL	   (INLINES_FIRST_SEGMENT | TAKES_FIRST_SEGMENT)
#define MELLANOX   (ATOMICS | RESIZES_CQS | ROUNDS_CQS)
#define MANY	   (1 << 20)

/* clang-format off */
static const struct card cards[] = {
/*	  name		vendor	  part	  depth  segments reads  CQ	  SRQ	      windows */
	{ "mlx4",	0x0002c9, 0x1003, 16351, 32, 30,  16,	 4194303, 16383,  31, 0,
	  BOTH_TYPES, MELLANOX | HAS_WINDOWS, 1024, size_mlx4 },
	{ "mlx5",	0x0002c9, 0x1017, 32768, 30, 30,  16,	 4194303, 32767,  31, MANY,
	  BOTH_TYPES, MELLANOX | HAS_WINDOWS, 1024, size_mlx5 },
	{ "mthca",	0x0002c9, 0x6282, 16384, 27, 27,  4,	 131071,  16384,  27, 0,
	  0, MELLANOX | FAILS_EMPTY_WRITES, 1024, size_mthca },
	{ "irdma",	0x8086,   0x159b, 4063,  13, 13,  127,	 1048574, 0,	  0,  MANY,
	  TYPE_1, IWARP | INTEL | HAS_WINDOWS | RESIZES_CQS, 101, exact },
	{ "irdma_roce",	0x8086,   0x159b, 4063,  13, 13,  127,	 1048574, 0,	  0,  MANY,
	  TYPE_1, INTEL | HAS_WINDOWS | RESIZES_CQS, 101, exact },
	{ "i40iw",	0x8086,   0x37d0, 511,	 3,  1,   63,	 1048575, 0,	  0,  MANY,
	  TYPE_1, IWARP | INTEL | NEGATIVE_ERRORS, 48, lowers_inline },
	{ "cxgb4",	0x1425,   0x6407, 8190,  4,  1,   32,	 65518,   8190,   4,  0,
	  TYPE_1, IWARP | REFUSES_WORK_IN_ERROR | NEGATIVE_ERRORS | STAYS_CLOSING | NO_LAST_WQE_EVENT,
	  280, size_cxgb4 },
	{ "bnxt_re",	0x14e4,   0x1750, 65405, 6,  6,   126,	 1048576, 65534,  6,  MANY,
	  BOTH_TYPES, ATOMICS | ROUNDS_CQS | FAILED_RESIZE_UNMAPS | REFUSES_WORK_IN_ERROR, 96, exact },
	{ "qedr",	0x1077,   0x8070, 32767, 4,  4,   32,	 8388480, 32767,  4,  0,
	  0, ATOMICS | NEGATIVE_ERRORS | NO_LAST_WQE_EVENT, 256, exact },
	{ "hfi1",	0x001175, 0x24f0, 16383, 96, 96,  16,	 3145727, 131071, 128, 0,
	  IBV_DEVICE_SRQ_RESIZE, ATOMICS | RESIZES_CQS | IGNORES_INLINE_FLAG, 0, lowers_inline },

	/* Two that nobody makes. The first has just what the conformance suite asks of every device. */
	{ "small",	1,	  1,	  1025,  4,  1,   4,	 6000,	  1025,   4,  0, 0, 0, 0, exact },
	{ "tiny",	1,	  1,	  130,	 3,  1,   2,	 300,	  130,	  3,  0, 0, 0, 0, exact },
};
/* clang-format on */

const struct card *card(void)
{
	static const struct card *_Atomic chosen;
	const char *name = chosen ? NULL : getenv("DEVICE_MODEL");

	for (size_t i = 0; name && i < sizeof(cards) / sizeof(cards[0]); i++)
		if (!strcmp(name, cards[i].name))
			chosen = &cards[i];
	if (!chosen)
		crash("DEVICE_MODEL names no card");
	return chosen;
}

void crash(const char *why)
{
	fprintf(stderr, "device model: %s\n", why);
	abort();
}
