/* Protection domains, memory regions and memory windows. */
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "dat/common/log.h"
#include "providers/tcp/device.h"

DAT_RETURN transport_pd_alloc(struct transport *transport, struct transport_pd **result)
{
	struct transport_pd *pd = malloc(sizeof(*pd));

	if (!pd)
		return out_of(MEMORY);
	pd->keys = &transport->keys;
	*result = pd;
	return DAT_SUCCESS;
}

void transport_pd_free(struct transport_pd *pd)
{
	free(pd);
}

/* Only the first page is tried for its protection: trying them all would make them resident. */
static bool is_accessible(void *address, size_t length, bool writable)
{
	size_t lead = (uintptr_t)address % (size_t)getpagesize();
	char *start = (char *)address - lead;

	if (length > UINTPTR_MAX - (uintptr_t)address ||
	    (msync(start, lead + length, MS_ASYNC) && errno == ENOMEM))
		return false;
#ifdef MADV_POPULATE_WRITE
	int advice = writable ? MADV_POPULATE_WRITE : MADV_POPULATE_READ;

	/* A kernel that does not know the advice refuses it for an empty range too. */
	return !madvise(start, 1, advice) || errno != EINVAL || madvise(start, 0, advice);
#else
	(void)writable;
	return true;
#endif
}

DAT_RETURN transport_mr_register(struct transport_pd *pd, void *address, size_t length,
				 unsigned rights, struct memory_keys *keys,
				 struct transport_mr **result)
{
	bool writable = rights & (DAT_MEM_PRIV_WRITE_FLAG | DAT_IB_MEM_PRIV_REMOTE_ATOMIC);
	struct transport_mr *mr;
	DAT_RETURN ret;

	if (!is_accessible(address, length, writable)) {
		log_error("cannot register %zu bytes at %p: they are not all mapped%s", length,
			  address, writable ? " and writable" : "");
		return bad_argument(3);
	}
	mr = malloc(sizeof(*mr));
	if (!mr)
		return out_of(MEMORY);
	mr->grant = (struct grant){
		.rights = rights | DAT_MEM_PRIV_LOCAL_READ_FLAG,
		.pd = pd,
		.address = (uintptr_t)address,
		.length = length,
	};
	ret = key_reserve(&mr->grant);
	if (ret) {
		free(mr);
		return ret;
	}
	key_enable(&mr->grant);
	keys->local = keys->remote = mr->grant.key;
	*result = mr;
	return DAT_SUCCESS;
}

DAT_RETURN transport_mr_deregister(struct transport_mr *mr)
{
	key_release(&mr->grant);
	free(mr);
	return DAT_SUCCESS;
}

DAT_RETURN transport_mw_alloc(struct transport_pd *pd, DAT_RMR_SCOPE scope,
			      struct transport_mw **result)
{
	struct transport_mw *mw = malloc(sizeof(*mw));
	DAT_RETURN ret;

	if (!mw)
		return out_of(MEMORY);
	*mw = (struct transport_mw){ .grant.pd = pd, .scope = scope };
	ret = key_reserve(&mw->grant);
	if (ret)
		free(mw);
	else
		*result = mw;
	return ret;
}

void transport_mw_free(struct transport_mw *mw)
{
	key_release(&mw->grant);
	free(mw);
}
