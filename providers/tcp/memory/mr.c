/* Memory regions and memory windows. */
#include <errno.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "dat/common/log.h"
#include "providers/tcp/memory/keys.h"

/* Has the kernel read the word, or OR it with 0 atomically. MADV_POPULATE_* needs Linux 5.14. */
static bool word_faults(uintptr_t word, bool write)
{
	uint32_t other = 0;
	long result =
		write ? syscall(SYS_futex, &other, FUTEX_WAKE_OP_PRIVATE, 0, NULL, word,
				FUTEX_OP(FUTEX_OP_OR, 0, FUTEX_OP_CMP_EQ, 0))
		      : syscall(SYS_futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0, NULL, &other, 0);

	return result < 0 && errno == EFAULT;
}

/* Only the first page is tried for its protection: trying them all would make them resident. */
static bool is_accessible(void *address, size_t length, bool writable)
{
	uintptr_t start = (uintptr_t)address;
	size_t lead = start % (size_t)getpagesize();

	if (length > UINTPTR_MAX - start ||
	    (msync((char *)address - lead, lead + length, MS_ASYNC) && errno == ENOMEM))
		return false;
	return !word_faults(start - start % sizeof(uint32_t), writable);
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
	mr->mkey = (struct mkey){
		.rights = rights | DAT_MEM_PRIV_LOCAL_READ_FLAG,
		.pd = pd,
		.address = (uintptr_t)address,
		.length = length,
	};
	ret = key_reserve(&mr->mkey);
	if (ret) {
		free(mr);
		return ret;
	}
	key_enable(&mr->mkey);
	keys->local = keys->remote = mr->mkey.key;
	*result = mr;
	return DAT_SUCCESS;
}

void transport_mr_free(struct transport_mr *mr)
{
	free(mr);
}

DAT_RETURN transport_mw_alloc(struct transport_pd *pd, DAT_RMR_SCOPE scope,
			      struct transport_mw **result)
{
	struct transport_mw *mw = malloc(sizeof(*mw));
	DAT_RETURN ret;

	if (!mw)
		return out_of(MEMORY);
	*mw = (struct transport_mw){ .mkey.pd = pd, .scope = scope };
	ret = key_reserve(&mw->mkey);
	if (ret)
		free(mw);
	else
		*result = mw;
	return ret;
}

void transport_mw_free(struct transport_mw *mw)
{
	key_release(&mw->mkey);
	free(mw);
}
