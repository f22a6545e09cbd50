/* Opening and closing a verbs context. */
#include "providers/verbs/device.h"

#include <errno.h>
#include <sys/epoll.h>

#include "dat/common/settings.h"
#include "providers/verbs/async.h"
#include "providers/verbs/cq.h"
#include "providers/verbs/describe.h"
#include "providers/verbs/port.h"
#include "providers/verbs/trial.h"

static void async_ready(struct watch *watch, uint32_t epoll_events)
{
	struct transport *transport = container_of(watch, struct transport, async_watch);

	handle_async_events(transport);
	/* The descriptor of a removed device stays ready for ever. */
	if (epoll_events & (EPOLLERR | EPOLLHUP)) {
		stop_watching(transport, watch);
		report_device_lost(transport);
	}
}

static void adopt_quirks(struct transport *transport)
{
	struct quirks quirks = quirks_of(&transport->limits);
	int64_t retries = setting(SETTING_ACK_RETRY);

	if (retries == SETTING_UNSET)
		retries = quirks.retries_without_end ? 6 : 7;
	transport->ack_retries = (uint8_t)retries;
	quirks.refuses_work_in_error |= transport->iwarp;
	quirks.fails_empty_writes |= !setting(SETTING_PROBES);
	transport->quirks = quirks;
	if (quirks.first_cq_entries)
		transport->first_cq =
			ibv_create_cq(transport->verbs, quirks.first_cq_entries, NULL, NULL, 0);
}

void verbs_init(struct transport *transport, struct device *device, struct loop *loop)
{
	transport->references = 1;
	transport->device = device;
	transport->loop = loop;
	transport->control = loop_control(loop);
	transport->sweep.expired = cq_sweep;
	list_init(&transport->cqs);
	list_init(&transport->jobs);
}

DAT_RETURN verbs_open(struct transport *transport, struct ibv_device *device,
		      struct transport_info *info)
{
	DAT_RETURN ret;
	int error;

	transport->verbs = ibv_open_device(device);
	if (!transport->verbs)
		return system_failure(errno, DAT_RESOURCE_DEVICE, "open the RDMA device");
	error = ibv_query_device(transport->verbs, &transport->limits);
	if (error)
		return system_failure(error, DAT_RESOURCE_DEVICE, "query the RDMA device");
	ret = port_read(transport);
	if (ret)
		return ret;
	transport->iwarp = device->transport_type == IBV_TRANSPORT_IWARP;
	adopt_quirks(transport);
	ret = try_device(transport, info);
	if (ret)
		return ret;
	describe_device(transport, info);
	transport->windows = info->pz_windows || info->ep_windows;
	transport->atomics = info->atomics;
	return watch_nonblocking(transport, &transport->async_watch, transport->verbs->async_fd,
				 EPOLLIN, async_ready);
}

void verbs_close(struct transport *transport)
{
	stop_watching(transport, &transport->async_watch);
	loop_disarm(transport->loop, &transport->sweep);
	transport->device = NULL;
	transport_put(transport);
}
