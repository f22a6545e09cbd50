/* Protection domains, memory regions and memory windows. */
#include <errno.h>
#include <stdlib.h>

#include "dat/common/log.h"
#include "providers/verbs/cq.h"
#include "providers/verbs/memory.h"

DAT_RETURN transport_pd_alloc(struct transport *transport, struct transport_pd **result)
{
	struct transport_pd *pd = malloc(sizeof(*pd));
	int error;

	if (!pd)
		return out_of(MEMORY);
	pd->verbs = ibv_alloc_pd(transport->verbs);
	if (!pd->verbs) {
		error = errno;
		free(pd);
		return system_failure(error, DAT_RESOURCE_PROTECTION_DOMAIN,
				      "allocate a protection domain");
	}
	pd->references = 1;
	pd->transport = transport_get(transport);
	*result = pd;
	return DAT_SUCCESS;
}

void transport_pd_free(struct transport_pd *pd)
{
	if (--pd->references)
		return;
	ibv_dealloc_pd(pd->verbs);
	transport_put(pd->transport);
	free(pd);
}

unsigned remote_access(const struct transport *transport, unsigned rights)
{
	unsigned access = 0;

	if (rights & DAT_MEM_PRIV_REMOTE_READ_FLAG)
		access |= IBV_ACCESS_REMOTE_READ;
	if (rights & DAT_MEM_PRIV_REMOTE_WRITE_FLAG)
		access |= IBV_ACCESS_REMOTE_WRITE;
	if ((rights & DAT_IB_MEM_PRIV_REMOTE_ATOMIC) && transport->atomics)
		access |= IBV_ACCESS_REMOTE_ATOMIC;
	return access;
}

/* The parentheses avoid a macro, which would make the binary need rdma-core 28. */
static struct ibv_mr *register_region(const struct transport_pd *pd, void *address, size_t length,
				      unsigned rights)
{
	unsigned access = remote_access(pd->transport, rights);
	struct ibv_mr *mr;

	/* Verbs grant no remote change without the local one. */
	if ((rights & DAT_MEM_PRIV_LOCAL_WRITE_FLAG) ||
	    (access & ~(unsigned)IBV_ACCESS_REMOTE_READ))
		access |= IBV_ACCESS_LOCAL_WRITE;
	if (pd->transport->windows) {
		mr = (ibv_reg_mr)(pd->verbs, address, length, (int)access | IBV_ACCESS_MW_BIND);
		/* The kernel wants writable pages for that flag, so read-only ones go without. */
		if (mr || errno != EFAULT || (access & IBV_ACCESS_LOCAL_WRITE))
			return mr;
	}
	return (ibv_reg_mr)(pd->verbs, address, length, (int)access);
}

DAT_RETURN transport_mr_register(struct transport_pd *pd, void *address, size_t length,
				 unsigned rights, struct memory_keys *keys,
				 struct transport_mr **result)
{
	struct transport_mr *mr = malloc(sizeof(*mr));
	int error;

	if (!mr)
		return out_of(MEMORY);
	*mr = (struct transport_mr){ pd->transport, register_region(pd, address, length, rights) };
	if (mr->verbs) {
		*keys = (struct memory_keys){ mr->verbs->lkey, mr->verbs->rkey };
		*result = mr;
		return DAT_SUCCESS;
	}
	error = errno;
	free(mr);
	if (error != EFAULT)
		return system_failure(error, DAT_RESOURCE_MEMORY_REGION, "register memory");
	log_error("cannot register %zu bytes at %p: they are not mapped with those rights", length,
		  address);
	return bad_argument(3);
}

DAT_RETURN transport_mr_deregister(struct transport_mr *mr)
{
	int error = ibv_dereg_mr(mr->verbs);

	/* A window is still on it: the unbind has been posted, but has not yet run. */
	if (error == EBUSY || error == EINVAL)
		return bad_state(LMR_IN_USE);
	/* A device that was removed has taken its regions with it. */
	if (error && error != EIO)
		return system_failure(error, DAT_RESOURCE_MEMORY_REGION, "deregister memory");
	return DAT_SUCCESS;
}

void transport_mr_free(struct transport_mr *mr)
{
	/* mlx5 leaves a short message in its completion, and copies it out only when polled. */
	cq_drain_all(mr->transport);
	free(mr);
}

DAT_RETURN transport_mw_alloc(struct transport_pd *pd, DAT_RMR_SCOPE scope,
			      struct transport_mw **result)
{
	struct ibv_mw *mw =
		ibv_alloc_mw(pd->verbs, scope == DAT_RMR_SCOPE_EP ? IBV_MW_TYPE_2 : IBV_MW_TYPE_1);

	if (!mw && errno == EOPNOTSUPP)
		return not_supported();
	if (!mw)
		return system_failure(errno, DAT_RESOURCE_MEMORY_REGION,
				      "allocate a memory window");
	*result = (struct transport_mw *)mw;
	return DAT_SUCCESS;
}

void transport_mw_free(struct transport_mw *mw)
{
	ibv_dealloc_mw(verbs_mw(mw));
}
