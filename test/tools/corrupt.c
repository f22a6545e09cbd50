/*
 * Preloaded into dat-perf, this spoils the 20th transfer of CORRUPT_SIZE bytes that each process
 * posts. A send or write has the byte at CORRUPT_OFFSET changed; a read is cut short there.
 */
#include <dat2/udat.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#include "test/fault/interposer/real.h"

#define VICTIM 20

static DAT_SEG_LENGTH number_in(const char *variable)
{
	const char *text = getenv(variable);

	return text ? (DAT_SEG_LENGTH)strtoul(text, NULL, 10) : 0;
}

static bool is_victim(DAT_COUNT count, const DAT_LMR_TRIPLET *segments)
{
	static int seen;

	return count && segments->segment_length == number_in("CORRUPT_SIZE") && ++seen == VICTIM;
}

static void flip_if_victim(DAT_COUNT count, const DAT_LMR_TRIPLET *segments)
{
	if (is_victim(count, segments))
		((uint8_t *)(uintptr_t)segments->virtual_address)[number_in("CORRUPT_OFFSET")] ^=
			0x40;
}

DAT_RETURN dat_ep_post_send(DAT_EP_HANDLE ep, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
			    DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags)
{
	flip_if_victim(count, segments);
	return REAL(dat_ep_post_send)(ep, count, segments, cookie, flags);
}

DAT_RETURN dat_ep_post_rdma_write(DAT_EP_HANDLE ep, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
				  DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,
				  DAT_COMPLETION_FLAGS flags)
{
	flip_if_victim(count, segments);
	return REAL(dat_ep_post_rdma_write)(ep, count, segments, cookie, remote, flags);
}

DAT_RETURN dat_ep_post_rdma_read(DAT_EP_HANDLE ep, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
				 DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,
				 DAT_COMPLETION_FLAGS flags)
{
	DAT_RMR_TRIPLET source = *remote;

	if (is_victim(count, segments))
		source.segment_length = segments->segment_length = number_in("CORRUPT_OFFSET");
	return REAL(dat_ep_post_rdma_read)(ep, count, segments, cookie, &source, flags);
}
