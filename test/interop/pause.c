/* Preloaded, it gives Soft-RoCE's kernel thread time for what a card would have done already. */
#include <dat2/udat.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* dtestx begins its teardown here, without waiting for its datagrams to leave. */
DAT_RETURN dat_psp_free(DAT_PSP_HANDLE psp)
{
	DAT_RETURN (*real)(DAT_PSP_HANDLE) = dlsym(RTLD_NEXT, "dat_psp_free");

	if (getenv("DATAGRAM_CASE"))
		sleep(1);
	return real(psp);
}

/* All but dtestcm disconnect on seeing a message, which Soft-RoCE has yet to acknowledge. */
DAT_RETURN dat_ep_disconnect(DAT_EP_HANDLE ep, DAT_CLOSE_FLAGS flags)
{
	DAT_RETURN (*real)(DAT_EP_HANDLE, DAT_CLOSE_FLAGS) = dlsym(RTLD_NEXT, "dat_ep_disconnect");

	if (strcmp(program_invocation_short_name, "dtestcm") != 0)
		usleep(150000);
	return real(ep, flags);
}
