/*
 * An LD_PRELOAD library that shows Soft-RoCE as an InfiniBand port, and turns its paths back for
 * the device. It refuses, with EINVAL and a line on stderr, a QP or an address handle whose packets
 * a subnet would lose. doc/testing.md lists its environment variables.
 *
 * It leaves alone sysfs, the GID table and the addresses in a completion.
 */
#ifndef REDAPL_INFINIBAND_MODEL_H
#define REDAPL_INFINIBAND_MODEL_H

#include <infiniband/verbs.h>
#include <stdbool.h>

enum {
	PKEY_TABLE_LENGTH = 4,
	PARTITION_MASK = 0x7fff, /* a P_Key's top bit is its membership */
	PATH_RATE = IBV_RATE_40_GBPS,
	/* Some kernels before 4.0 leave these RoCE bits in the mask for RTR, and then refuse them.
	 */
	STRAY_MASK_BITS = 0xe00000,
};

/* A test that links the model may change these, as a subnet manager would. */
extern struct subnet {
	_Atomic uint16_t lid_base; /* a port's LID is this plus the last byte of its address */
	_Atomic uint16_t pkeys[PKEY_TABLE_LENGTH];
	uint16_t pkey; /* of the IP interface, and the only partition that carries traffic */
	uint8_t service_level;
	bool needs_grh;
	bool stray_mask_bits, refuses_ack_option; /* as older kernels do */
	_Atomic int busy_answers;		  /* how many more path queries fail */
	int busy_status; /* -EAGAIN comes from the call, as with no subnet manager; others by event
			  */

	_Atomic int path_queries, refusals;
	struct ibv_ah_attr last_path; /* that a QP or an address handle was given */
} subnet;

long model_setting(const char *name, long fallback);
uint16_t lid_of(const union ibv_gid *gid);
/* -1 if the table lacks the subnet's partition. */
int partition_index(void);

/* From the kernel's RoCE path to what a subnet administrator would have given, and back. */
void path_to_infiniband(struct ibv_ah_attr *path);
bool path_to_roce(struct ibv_context *context, struct ibv_ah_attr *path);
/* The GID by which Soft-RoCE reaches this port. Returns its index. */
uint8_t roce_gid(struct ibv_context *context, uint8_t port, union ibv_gid *gid);

/* Counts it, says it, sets errno, and returns false. */
__attribute__((format(printf, 1, 2))) bool refuse(const char *format, ...);

#endif
