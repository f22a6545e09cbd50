/* A thread's buffers are mapped at its first transfer, and take memory only as they are used. */
#include "providers/tcp/rdmap/scratch.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>

#include "providers/tcp/rdmap/qp.h"

static THREAD_LOCAL struct scratch *own;
static pthread_key_t unmap_at_thread_exit;
static bool has_key;

static void unmap(void *scratch)
{
	munmap(scratch, sizeof(struct scratch));
	own = NULL;
}

__attribute__((constructor)) static void create_key(void)
{
	has_key = !pthread_key_create(&unmap_at_thread_exit, unmap);
}

static RARE struct scratch *map(struct transport_qp *qp)
{
	void *scratch = mmap(NULL, sizeof(*own), PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (scratch == MAP_FAILED) {
		qp_lost(qp, ENOMEM);
		return NULL;
	}
	if (has_key)
		pthread_setspecific(unmap_at_thread_exit, scratch);
	return own = scratch;
}

struct scratch *scratch_for(struct transport_qp *qp)
{
	return likely(own) ? own : map(qp);
}
