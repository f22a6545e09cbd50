/* Preloaded into dat-check, this gives the adapter the fault that FAULT names. */
#include <dat2/udat.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "test/fault/interposer/real.h"

static bool has_fault(const char *name)
{
	const char *fault = getenv("FAULT");

	return fault && !strcmp(fault, name);
}

/* As on Intel's cards, a short send delivers only its first segment. */
DAT_RETURN dat_ep_post_send(DAT_EP_HANDLE ep, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
			    DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags)
{
	if (has_fault("truncate") && count == 2 && segments->segment_length == 16)
		count = 1;
	return REAL(dat_ep_post_send)(ep, count, segments, cookie, flags);
}

DAT_RETURN dat_ep_post_rdma_write(DAT_EP_HANDLE ep, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
				  DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,
				  DAT_COMPLETION_FLAGS flags)
{
	if (has_fault("corrupt") && count == 1 && segments->segment_length == 4097)
		((uint8_t *)(uintptr_t)segments->virtual_address)[4096] ^= 1;
	return REAL(dat_ep_post_rdma_write)(ep, count, segments, cookie, remote, flags);
}

DAT_RETURN dat_ep_post_recv(DAT_EP_HANDLE ep, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
			    DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags)
{
	if (has_fault("deaf"))
		return DAT_SUCCESS;
	return REAL(dat_ep_post_recv)(ep, count, segments, cookie, flags);
}

DAT_RETURN dat_srq_create(DAT_IA_HANDLE ia, DAT_PZ_HANDLE pz, DAT_SRQ_ATTR *attr,
			  DAT_SRQ_HANDLE *srq)
{
	if (has_fault("crash"))
		abort();
	while (has_fault("hang"))
		pause();
	/* The whole of dat-check goes, as with its host. */
	if (has_fault("vanish"))
		kill(getppid(), SIGKILL);
	return REAL(dat_srq_create)(ia, pz, attr, srq);
}
