/* The one table of devices that need special treatment. */
#include "providers/verbs/quirks.h"

#include "dapl/os/base.h"

/* Some drivers give the PCI vendor, and some the IEEE's number. */
enum {
	ANY_VENDOR = -1,
	BROADCOM = 0x14e4,
	INTEL = 0x8086,
	MELLANOX = 0x02c9,
	SOFT_IWARP = 0x626d74,
	SOFT_ROCE = 0xffffff,
	OLD_SOFT_ROCE = 0,
};

#define ALL_PARTS 0, UINT32_MAX
#define PART(id)  id, id

/* The first row that fits counts. */
/* clang-format off */
static const struct {
	int vendor;
	uint32_t first_part, last_part;
	struct quirks quirks;
} devices[] = {
	/* irdma and i40iw. Inline lists were mended in rdma-core 44, and in late stable releases. */
	{ INTEL, ALL_PARTS, { .inlines_one_segment = true, .needs_a_segment = true } },

	/* bnxt_re: the first from rdma-core 51, the second before 47. */
	{ BROADCOM, ALL_PARTS, { .resize_breaks_cq = true, .refuses_work_in_error = true } },

	/* mlx5, in Connect-IB, ConnectX-4 and later, and BlueField. 20 segments fill 8 blocks. */
	{ MELLANOX, 0x1011, 0x2fff, { .sure_segments = 20 } },
	{ MELLANOX, 0xa2d2, 0xa2ff, { .sure_segments = 20 } },

	/* mthca, which was sold under several names. */
	{ ANY_VENDOR, PART(0x5a44), { .fails_empty_writes = true } },
	{ ANY_VENDOR, PART(0x5e8c), { .fails_empty_writes = true } },
	{ ANY_VENDOR, PART(0x6274), { .fails_empty_writes = true } },
	{ ANY_VENDOR, PART(0x6278), { .fails_empty_writes = true } },
	{ ANY_VENDOR, PART(0x6282), { .fails_empty_writes = true } },

	{ SOFT_ROCE, ALL_PARTS, { .retries_without_end = true } },
	{ OLD_SOFT_ROCE, PART(0), { .retries_without_end = true } },

	/*
	 * Its library mistakes a queue that the kernel maps at offset 0x90000 for a failure, which
	 * strikes at about the seventieth QP. A first mapping that reaches past that offset hides it.
	 */
	{ SOFT_IWARP, ALL_PARTS, { .first_cq_entries = 32768, .needs_a_segment = true,
				   .misses_solicited_events = true, .closes_at_once = true } },
};
/* clang-format on */

struct quirks quirks_of(const struct ibv_device_attr *device)
{
	for (size_t i = 0; i < ARRAY_SIZE(devices); i++)
		if ((devices[i].vendor == ANY_VENDOR ||
		     devices[i].vendor == (int)device->vendor_id) &&
		    device->vendor_part_id >= devices[i].first_part &&
		    device->vendor_part_id <= devices[i].last_part)
			return devices[i].quirks;
	return (struct quirks){ 0 };
}
