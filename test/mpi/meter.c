/* Preloaded into an MPI rank: counts the bytes that it posts through DAT, and says so at exit. */
#ifdef METER_DAT1
#include <dat/udat.h>
#define SYMBOL_VERSION "DAT_1.2"
#else
#include <dat2/udat.h>
#define SYMBOL_VERSION "DAT_2.0"
#endif
#include <dlfcn.h>
#include <stdio.h>

#define REAL(function) ((__typeof__(function) *)dlvsym(RTLD_NEXT, #function, SYMBOL_VERSION))

static _Atomic unsigned long long bytes_posted;

static DAT_RETURN counted(DAT_RETURN result, DAT_COUNT count, const DAT_LMR_TRIPLET *segments)
{
	for (DAT_COUNT i = 0; result == DAT_SUCCESS && i < count; i++)
		bytes_posted += segments[i].segment_length;
	return result;
}

DAT_RETURN dat_ep_post_send(DAT_EP_HANDLE ep, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
			    DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags)
{
	return counted(REAL(dat_ep_post_send)(ep, count, segments, cookie, flags), count, segments);
}

DAT_RETURN dat_ep_post_rdma_write(DAT_EP_HANDLE ep, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
				  DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,
				  DAT_COMPLETION_FLAGS flags)
{
	return counted(REAL(dat_ep_post_rdma_write)(ep, count, segments, cookie, remote, flags),
		       count, segments);
}

DAT_RETURN dat_ep_post_rdma_read(DAT_EP_HANDLE ep, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
				 DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,
				 DAT_COMPLETION_FLAGS flags)
{
	return counted(REAL(dat_ep_post_rdma_read)(ep, count, segments, cookie, remote, flags),
		       count, segments);
}

__attribute__((destructor)) static void report(void)
{
	printf("posted: %llu bytes\n", bytes_posted);
}
