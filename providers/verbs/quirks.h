/* Where devices and their drivers depart from verbs. */
#ifndef REDAPL_VERBS_QUIRKS_H
#define REDAPL_VERBS_QUIRKS_H

#include <infiniband/verbs.h>
#include <stdbool.h>

/* A device that is in no way special has them all 0. */
struct quirks {
	/* Of an inline list, the driver sends the first segment alone, and reports success. */
	bool inlines_one_segment;
	/* A receive or a read with no segments is refused, crashes, or takes a stale one. */
	bool needs_a_segment;
	/* A QP in error refuses work, as on iWARP, where verbs would flush it. */
	bool refuses_work_in_error;
	bool fails_empty_writes;
	/* A CQ is unmapped when resizing it fails. */
	bool resize_breaks_cq;
	/* A CQ that is armed for solicited completions never fires. */
	bool misses_solicited_events;
	/* A retry count of 7 is without end, so a dead peer would never be noticed. */
	bool retries_without_end;
	/* An iWARP QP that is closing can be stopped and destroyed, at once and with no harm. */
	bool closes_at_once;
	/*
	 * Unless 0, max_qp_wr counts blocks, of which a request takes several. We then advertise
	 * this many segments, and the depth that a QP can have with them.
	 */
	int sure_segments;
	/* Unless 0, the entries of a CQ that must be mapped before any other queue. */
	int first_cq_entries;
};

struct quirks quirks_of(const struct ibv_device_attr *device);

/* Two more are allowed for on every device, because asking would cost the data path more. */

/* irdma posts the first segment of any list that is not NULL, whatever the count. */
static inline struct ibv_sge *list_or_null(const void *segments, int count)
{
	return count ? (struct ibv_sge *)segments : NULL;
}

/*
 * Soft-RoCE hands over the kernel's own flags, whose bit for an invalidation is verbs' bit for a
 * checked IP checksum. No device checks one on a connected QP.
 */
enum {
	INVALIDATION_FLAGS = IBV_WC_WITH_INV | IBV_WC_IP_CSUM_OK
};

#endif
