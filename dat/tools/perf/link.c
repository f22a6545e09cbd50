/* Creating and freeing a link's memory, EVDs and endpoints. */
#include "dat/tools/perf/link.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "dat/tools/perf/fail.h"
#include "dat/tools/perf/tests.h"
#include "dat/tools/perf/transfer.h"

#define PAGE		  ((size_t)4096)
#define MAX_BUFFERS	  (UINT64_C(1) << 31) /* bytes each way */
#define BATCHES_IN_FLIGHT 4
#define SPARE_EVENTS	  8
#define SPARE_DESCRIPTORS 64

static size_t memory_size(const struct link *link)
{
	return link->in + (link->in - link->out);
}

static void create_memory(struct link *link)
{
	const struct plan *plan = &link->plan;
	uint32_t slots = 1;

	while (plan->verify && plan->test->pipelined && slots < plan->depth)
		slots *= 2;
	link->slot_mask = slots - 1;
	link->stride = roundup(plan->size, CACHE_LINE);
	if ((uint64_t)link->stride * slots > MAX_BUFFERS)
		fail("%u verified messages of %u bytes need too much memory: lower --depth",
		     plan->depth, plan->size);
	link->out = PAGE;
	link->in = link->out + roundup(link->stride * slots, PAGE);

	link->memory = mmap(NULL, memory_size(link), PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	if (link->memory == MAP_FAILED)
		fail("cannot allocate %zu bytes of buffers", memory_size(link));
	link->region = adapter_register(link->adapter, link->memory, memory_size(link));
}

/* If the hard limit is too low, the provider will say so, should it need a descriptor for each. */
static void allow_descriptors(rlim_t wanted)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= wanted)
		return;
	limit.rlim_cur = MIN(wanted, limit.rlim_max);
	setrlimit(RLIMIT_NOFILE, &limit);
}

DAT_EP_HANDLE link_create_ep(const struct link *link, uint32_t depth)
{
	const struct adapter *adapter = link->adapter;
	DAT_EP_ATTR attributes = {
		.service_type = DAT_SERVICE_TYPE_RC,
		.max_message_size = link->plan.size,
		.max_rdma_size = link->plan.size,
		.max_recv_dtos = (DAT_COUNT)depth,
		.max_request_dtos = (DAT_COUNT)depth,
		.max_recv_iov = 1,
		.max_request_iov = 1,
		.max_rdma_read_in = MIN((DAT_COUNT)depth, adapter->limits.max_rdma_read_per_ep_in),
		.max_rdma_read_out =
			MIN((DAT_COUNT)depth, adapter->limits.max_rdma_read_per_ep_out),
		.max_rdma_read_iov = 1,
		.max_rdma_write_iov = 1,
	};
	DAT_EP_HANDLE ep;
	DAT_RETURN status = dat_ep_create(adapter->ia, adapter->pz, link->completions,
					  link->completions, link->connections, &attributes, &ep);

	if (status != DAT_SUCCESS)
		fail_dat(status, "cannot create an endpoint for %u messages of %u bytes", depth,
			 link->plan.size);
	return ep;
}

void link_create(struct link *link, const struct adapter *adapter, const struct plan *plan)
{
	*link = (struct link){
		.adapter = adapter,
		.plan = *plan,
		.batch = MAX(plan->depth / BATCHES_IN_FLIGHT, 1),
		.idle = calloc(plan->idle + 1, sizeof(*link->idle)),
	};
	if (!link->idle)
		fail("out of memory");
	allow_descriptors(2 * plan->idle + SPARE_DESCRIPTORS);
	create_memory(link);
	link->completions =
		adapter_create_evd(adapter, 2 * plan->depth + SPARE_EVENTS, DAT_EVD_DTO_FLAG);
	link->connections =
		adapter_create_evd(adapter, plan->idle + SPARE_EVENTS, DAT_EVD_CONNECTION_FLAG);
	link->ep = link_create_ep(link, plan->depth);
	for (uint32_t i = 0; i < plan->depth; i++)
		post_receive(link);
}

void link_destroy(struct link *link)
{
	for (uint32_t i = 0; i < link->plan.idle; i++)
		must(dat_ep_free(link->idle[i]), "free an endpoint");
	must(dat_ep_free(link->ep), "free an endpoint");
	must(dat_evd_free(link->connections), "free an EVD");
	must(dat_evd_free(link->completions), "free an EVD");
	must(dat_lmr_free(link->region.lmr), "free a memory region");
	munmap(link->memory, memory_size(link));
	free(link->idle);
}
