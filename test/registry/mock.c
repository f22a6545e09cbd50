/* A provider with no device, which records what the registry hands it. */
#include "test/registry/mock.h"

#include <dat2/dat_ib_extensions.h>
#include <dat2/dat_registry.h>
#include <stdlib.h>

#include "test/registry/members.h"

struct mock mock;

static DAT_PROVIDER table;

/* Adapters whose name begins with "ha" are related to those whose name has the same last letter. */
struct adapter {
	DAT_PROVIDER *table;
	char name[DAT_NAME_MAX_LENGTH];
};

void *mock_handle(void)
{
	static struct adapter object = { .table = &table };

	return &object;
}

static DAT_RETURN done(const char *call)
{
	mock.call = call;
	return mock.reply;
}

static const char *name_of(DAT_UINT64 mask, const struct named_bit *bits)
{
	for (; bits->name; bits++)
		if (bits->bit == mask)
			return bits->name;
	return "other";
}

/* Counts upward in 32-bit words, from a value that is no count of segments to be clamped. */
static void fill(void *structure, size_t size)
{
	for (uint32_t word = 1; word <= size / sizeof(word); word++)
		memcpy((uint32_t *)structure + word - 1, &word, sizeof(word));
}

static DAT_RETURN ia_open(DAT_NAME_PTR name, DAT_COUNT qlen, DAT_EVD_HANDLE *async_evd,
			  DAT_IA_HANDLE *ia)
{
	struct adapter *adapter;

	if (qlen <= 0)
		return DAT_CLASS_ERROR | DAT_INVALID_PARAMETER | DAT_INVALID_ARG2;
	adapter = malloc(sizeof(*adapter));
	adapter->table = &table;
	snprintf(adapter->name, sizeof(adapter->name), "%s", name);
	if (strcmp(name, "busy")) /* which many threads open at once */
		snprintf(mock.opened, sizeof(mock.opened), "%s", name);
	*async_evd = mock_handle();
	*ia = adapter;
	return DAT_SUCCESS;
}

static DAT_RETURN ia_close(DAT_IA_HANDLE ia, DAT_CLOSE_FLAGS flags)
{
	if (flags == DAT_CLOSE_GRACEFUL_FLAG)
		return DAT_CLASS_ERROR | DAT_INVALID_STATE | DAT_INVALID_STATE_IA_IN_USE;
	__atomic_fetch_add(&mock.closes, 1, __ATOMIC_RELAXED);
	free(ia);
	return DAT_SUCCESS;
}

static DAT_RETURN ia_query(DAT_IA_HANDLE ia, DAT_EVD_HANDLE *async_evd, DAT_IA_ATTR_MASK ia_mask,
			   DAT_IA_ATTR *ia_attr, DAT_PROVIDER_ATTR_MASK provider_mask,
			   DAT_PROVIDER_ATTR *provider_attr)
{
	const char *name = ((struct adapter *)ia)->name;

	mock.mask = name_of(ia_mask, ia_bits);
	mock.second_mask = name_of(provider_mask, provider_bits);
	if (ia_attr) {
		fill(ia_attr, sizeof(*ia_attr));
		if (mock.value)
			ia_attr->max_iov_segments_per_dto = (DAT_COUNT)mock.value;
		mock.members = spell_ia_attr(ia_attr);
	}
	if (provider_attr) {
		fill(provider_attr, sizeof(*provider_attr));
		provider_attr->completion_flags_supported = DAT_COMPLETION_SUPPRESS_FLAG;
		provider_attr->is_thread_safe = !strstr(name, "unsafe");
		provider_attr->ha_supported = !strncmp(name, "ha", 2);
		mock.members = spell_provider_attr(provider_attr);
	}
	return done(__func__);
}

static DAT_RETURN ia_ha_related(DAT_IA_HANDLE ia, DAT_NAME_PTR other, DAT_BOOLEAN *related)
{
	const char *name = ((struct adapter *)ia)->name;

	*related = name[strlen(name) - 1] == other[strlen(other) - 1];
	return strstr(name, "mute") ? DAT_CLASS_ERROR | DAT_INTERNAL_ERROR : DAT_SUCCESS;
}

#define QUERY(object, mask_type, param_type, adjust)                                               \
	static DAT_RETURN object##_query(DAT_HANDLE handle, mask_type mask,                        \
					 __typeof__(param_type) *param)                            \
	{                                                                                          \
		mock.mask = name_of(mask, object##_bits);                                          \
		mock.flags = mask;                                                                 \
		if (param) {                                                                       \
			fill(param, sizeof(*param));                                               \
			adjust;                                                                    \
			mock.members = spell_##object##_param(param);                              \
		}                                                                                  \
		return done(__func__);                                                             \
	}

QUERY(ep, DAT_EP_PARAM_MASK, DAT_EP_PARAM, param->ep_state = DAT_EP_STATE_DISCONNECTED)
QUERY(lmr, DAT_LMR_PARAM_MASK, DAT_LMR_PARAM, (void)0)
QUERY(rmr, DAT_RMR_PARAM_MASK, DAT_RMR_PARAM, (void)0)

static DAT_RETURN ep_modify(DAT_EP_HANDLE ep, DAT_EP_PARAM_MASK mask, const DAT_EP_PARAM *param)
{
	mock.mask = name_of(mask, ep_bits);
	mock.members = param ? spell_ep_param(param) : NULL;
	return done(__func__);
}

static DAT_RETURN ep_create_with_srq(DAT_IA_HANDLE ia, DAT_PZ_HANDLE pz, DAT_EVD_HANDLE recv_evd,
				     DAT_EVD_HANDLE request_evd, DAT_EVD_HANDLE connect_evd,
				     DAT_SRQ_HANDLE srq, const DAT_EP_ATTR *attr, DAT_EP_HANDLE *ep)
{
	mock.members = attr ? spell_ep_attr(attr) : NULL;
	mock.value = attr ? attr->max_rdma_size : 0;
	return done(__func__);
}

static DAT_RETURN ep_create(DAT_IA_HANDLE ia, DAT_PZ_HANDLE pz, DAT_EVD_HANDLE recv_evd,
			    DAT_EVD_HANDLE request_evd, DAT_EVD_HANDLE connect_evd,
			    const DAT_EP_ATTR *attr, DAT_EP_HANDLE *ep)
{
	ep_create_with_srq(ia, pz, recv_evd, request_evd, connect_evd, NULL, attr, ep);
	return done(__func__);
}

static DAT_RETURN ep_get_status(DAT_EP_HANDLE ep, DAT_EP_STATE *state, DAT_BOOLEAN *recv_idle,
				DAT_BOOLEAN *request_idle)
{
	*state = DAT_EP_STATE_CONNECTED_MULTI_PATH;
	return done(__func__);
}

static DAT_RETURN srq_query(DAT_SRQ_HANDLE srq, DAT_SRQ_PARAM_MASK mask, DAT_SRQ_PARAM *param)
{
	param->srq_state = mock.value ? DAT_SRQ_STATE_ERROR : DAT_SRQ_STATE_OPERATIONAL;
	return done(__func__);
}

static DAT_RETURN cno_query(DAT_CNO_HANDLE cno, DAT_CNO_PARAM_MASK mask, DAT_CNO_PARAM *param)
{
	mock.mask = mask == DAT_CNO_FIELD_ALL ? "DAT_CNO_FIELD_ALL" : "other";
	param->ia_handle = cno;
	param->proxy_type = mock.value ? DAT_PROXY_TYPE_FD : DAT_PROXY_TYPE_AGENT;
	param->proxy.agent.instance_data = &mock;
	return done(__func__);
}

static DAT_RETURN cr_reject(DAT_CR_HANDLE cr, DAT_COUNT size, DAT_PVOID data)
{
	mock.count = size;
	mock.value = (uintptr_t)data;
	return done(__func__);
}

static DAT_RETURN lmr_create(DAT_IA_HANDLE ia, DAT_MEM_TYPE type, DAT_REGION_DESCRIPTION region,
			     DAT_VLEN length, DAT_PZ_HANDLE pz, DAT_MEM_PRIV_FLAGS privileges,
			     DAT_VA_TYPE va_type, DAT_LMR_HANDLE *lmr, DAT_LMR_CONTEXT *lmr_context,
			     DAT_RMR_CONTEXT *rmr_context, DAT_VLEN *registered_size,
			     DAT_VADDR *registered_address)
{
	mock.flags = privileges;
	mock.value = va_type;
	*lmr = pz;
	*lmr_context = 1;
	*rmr_context = 2;
	*registered_size = length;
	*registered_address = (uintptr_t)region.for_va;
	return done(__func__);
}

static DAT_RETURN posted(const char *call, DAT_COUNT count, const DAT_LMR_TRIPLET *segments,
			 DAT_UINT64 cookie, const DAT_RMR_TRIPLET *remote,
			 DAT_COMPLETION_FLAGS flags)
{
	mock.count = segments || !count ? count : -1;
	for (DAT_COUNT i = 0; i < mock.count; i++)
		mock.segments[i] =
			(struct mock_range){ segments[i].virtual_address,
					     segments[i].segment_length, segments[i].lmr_context };
	if (remote)
		mock.remote = (struct mock_range){ remote->virtual_address, remote->segment_length,
						   remote->rmr_context };
	mock.cookie = cookie;
	mock.flags = flags;
	return done(call);
}

#define POST_MESSAGE(call)                                                                         \
	static DAT_RETURN call(DAT_EP_HANDLE ep, DAT_COUNT count, DAT_LMR_TRIPLET *segments,       \
			       DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags)                  \
	{                                                                                          \
		return posted(__func__, count, segments, cookie.as_64, NULL, flags);               \
	}
#define POST_RDMA(call)                                                                            \
	static DAT_RETURN call(DAT_EP_HANDLE ep, DAT_COUNT count, DAT_LMR_TRIPLET *segments,       \
			       DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,               \
			       DAT_COMPLETION_FLAGS flags)                                         \
	{                                                                                          \
		return posted(__func__, count, segments, cookie.as_64, remote, flags);             \
	}
#define SYNC(call)                                                                                 \
	static DAT_RETURN call(DAT_IA_HANDLE ia, const DAT_LMR_TRIPLET *segments, DAT_VLEN count)  \
	{                                                                                          \
		mock.value += segments->segment_length;                                            \
		return posted(__func__, (DAT_COUNT)count, segments, 0, NULL, 0);                   \
	}

POST_MESSAGE(ep_post_send)
POST_MESSAGE(ep_post_recv)
POST_RDMA(ep_post_rdma_write)
POST_RDMA(ep_post_rdma_read)
SYNC(lmr_sync_rdma_read)
SYNC(lmr_sync_rdma_write)

static DAT_RETURN srq_post_recv(DAT_SRQ_HANDLE srq, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
				DAT_DTO_COOKIE cookie)
{
	return posted(__func__, count, segments, cookie.as_64, NULL, 0);
}

static DAT_RETURN rmr_bind(DAT_RMR_HANDLE rmr, DAT_LMR_HANDLE lmr, const DAT_LMR_TRIPLET *range,
			   DAT_MEM_PRIV_FLAGS privileges, DAT_VA_TYPE va_type, DAT_EP_HANDLE ep,
			   DAT_RMR_COOKIE cookie, DAT_COMPLETION_FLAGS flags,
			   DAT_RMR_CONTEXT *rmr_context)
{
	mock.value = privileges;
	*rmr_context = (DAT_RMR_CONTEXT)(uintptr_t)ep;
	return posted(__func__, 1, range, cookie.as_64, NULL, flags);
}

/* Each kind's members are 1, 2, 3... in their order; a failed status is 3. */
static DAT_RETURN evd_dequeue(DAT_EVD_HANDLE evd, DAT_EVENT *event)
{
	DAT_EVENT_DATA *data = &event->event_data;

	if (!mock.event)
		return DAT_QUEUE_EMPTY;
	memset(event, 0xee, sizeof(*event));
	event->evd_handle = evd;
	if (!strcmp(mock.event, "request")) {
		event->event_number = DAT_CONNECTION_REQUEST_EVENT;
		data->cr_arrival_event_data = (DAT_CR_ARRIVAL_EVENT_DATA){
			{ (void *)1 }, (void *)2, 3, (void *)4, DAT_TRUE
		};
	} else if (!strcmp(mock.event, "established")) {
		event->event_number = DAT_CONNECTION_EVENT_ESTABLISHED;
		data->connect_event_data = (DAT_CONNECTION_EVENT_DATA){ (void *)1, 2, (void *)3 };
	} else {
		event->event_number = strcmp(mock.event, "immediate") ? DAT_DTO_COMPLETION_EVENT
								      : DAT_IB_EXTENSION_RANGE_BASE;
		data->dto_completion_event_data =
			(DAT_DTO_COMPLETION_EVENT_DATA){ (void *)1, { .as_64 = 2 }, 3, 4, 5, 6 };
	}
	return done(__func__);
}

static DAT_RETURN evd_wait(DAT_EVD_HANDLE evd, DAT_TIMEOUT timeout, DAT_COUNT threshold,
			   DAT_EVENT *event, DAT_COUNT *remaining)
{
	*remaining = threshold;
	return mock.event ? evd_dequeue(evd, event) : DAT_TIMEOUT_EXPIRED;
}

static DAT_RETURN evd_post_se(DAT_EVD_HANDLE evd, const DAT_EVENT *event)
{
	mock.flags = event->event_number;
	mock.value = (uintptr_t)event->event_data.software_event_data.pointer;
	return done(__func__);
}

static DAT_RETURN pz_free(DAT_PZ_HANDLE pz)
{
	return done(__func__);
}

static DAT_RETURN handle_extendedop(DAT_HANDLE handle, DAT_EXTENDED_OP operation, va_list arguments)
{
	mock.flags = (uint64_t)operation;
	mock.value = va_arg(arguments, DAT_UINT64);
	return done(__func__);
}

/* clang-format off */
#define SLOT(call) .call##_func = (call)
static DAT_PROVIDER table = {
	SLOT(ia_open), SLOT(ia_close), SLOT(ia_query), SLOT(ia_ha_related), SLOT(pz_free),
	SLOT(lmr_create), SLOT(lmr_query), SLOT(lmr_sync_rdma_read), SLOT(lmr_sync_rdma_write),
	SLOT(rmr_query), SLOT(rmr_bind), SLOT(cno_query), SLOT(cr_reject),
	SLOT(evd_dequeue), SLOT(evd_wait), SLOT(evd_post_se),
	SLOT(ep_create), SLOT(ep_create_with_srq), SLOT(ep_query), SLOT(ep_modify),
	SLOT(ep_get_status), SLOT(ep_post_send), SLOT(ep_post_recv), SLOT(ep_post_rdma_write),
	SLOT(ep_post_rdma_read), SLOT(srq_query), SLOT(srq_post_recv), SLOT(handle_extendedop),
};
/* clang-format on */

/* Like OFA's providers, this library is not linked with the registry. */
void dat_provider_init(const DAT_PROVIDER_INFO *info, const char *parameter)
{
	mock.inits++;
	snprintf(mock.parameter, sizeof(mock.parameter), "%s", parameter);
	if (strcmp(parameter, "refuse"))
		dat_registry_add_provider(&table, info);
}
