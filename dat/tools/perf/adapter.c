/* Choosing and opening the adapter, and the objects that are made on it. */
#include "dat/tools/perf/adapter.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "dat/common/netif.h"
#include "dat/common/provider_name.h"
#include "dat/common/text.h"
#include "dat/tools/perf/clock.h"
#include "dat/tools/perf/fail.h"

#define FALLBACK_ADAPTER "tcp-lo"
#define MAX_LISTED	 1024
#define ASYNC_EVENTS	 8
#define BACKLOG		 64

static DAT_RETURN try_open(struct adapter *adapter, const char *name)
{
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	DAT_PROVIDER_ATTR provider = { 0 };
	DAT_RETURN status;

	snprintf(adapter->name, sizeof(adapter->name), "%s", name);
	status = dat_ia_open(adapter->name, ASYNC_EVENTS, &async_evd, &adapter->ia);
	if (status != DAT_SUCCESS)
		return status;
	must(dat_ia_query(adapter->ia, &async_evd, DAT_IA_FIELD_ALL, &adapter->limits,
			  DAT_PROVIDER_FIELD_ALL, &provider),
	     "query the adapter");
	snprintf(adapter->provider, sizeof(adapter->provider), "%s", serving_provider(&provider));
	return DAT_SUCCESS;
}

static bool open_if_rdma(struct adapter *adapter, const char *name)
{
	if (strncmp(name, "tcp-", strlen("tcp-")) == 0 || try_open(adapter, name) != DAT_SUCCESS)
		return false;
	/* dat.conf may give the tcp provider any name. */
	if (strcmp(adapter->provider, "redapl tcp") != 0)
		return true;
	adapter_close(adapter);
	return false;
}

static bool open_listed_rdma(struct adapter *adapter)
{
	static DAT_PROVIDER_INFO entries[MAX_LISTED];
	DAT_PROVIDER_INFO *list[MAX_LISTED];
	DAT_COUNT count = 0;

	for (int i = 0; i < MAX_LISTED; i++)
		list[i] = &entries[i];
	if (dat_registry_list_providers(MAX_LISTED, &count, list) != DAT_SUCCESS)
		return false;
	for (int i = 0; i < count; i++)
		if (entries[i].dapl_version_major == DAT_VERSION_MAJOR &&
		    open_if_rdma(adapter, entries[i].ia_name))
			return true;
	return false;
}

static void try_interface(const char *interface, void *argument)
{
	struct adapter *adapter = argument;
	char name[DAT_NAME_MAX_LENGTH];

	snprintf(name, sizeof(name), "ofa-v2-%s", interface);
	if (!adapter->ia && !open_if_rdma(adapter, name))
		adapter->ia = DAT_HANDLE_NULL;
}

/* Where a site has written its own dat.conf, the built-in names open but are not listed. */
static bool open_built_in_rdma(struct adapter *adapter)
{
	adapter->ia = DAT_HANDLE_NULL;
	netif_each_rdma(try_interface, adapter);
	return adapter->ia;
}

static void describe_address(struct adapter *adapter)
{
	const struct sockaddr *address = adapter->limits.ia_address_ptr;
	socklen_t size = address->sa_family == AF_INET6 ? sizeof(struct sockaddr_in6)
							: sizeof(struct sockaddr_in);
	union address copy;

	if (address_copy(&copy, address) && address_is_of_process(&copy))
		snprintf(adapter->address, sizeof(adapter->address), "%s",
			 address_format(&copy).text);
	else if (getnameinfo(address, size, adapter->address, sizeof(adapter->address), NULL, 0,
			     NI_NUMERICHOST) != 0)
		fail("adapter %s has no IP address", adapter->name);
}

void adapter_open(struct adapter *adapter, const char *name, uint64_t timeout)
{
	*adapter = (struct adapter){ .timeout = timeout };
	if (name || !(open_listed_rdma(adapter) || open_built_in_rdma(adapter))) {
		DAT_RETURN status = try_open(adapter, name ? name : FALLBACK_ADAPTER);

		if (status != DAT_SUCCESS)
			fail_dat(status, "cannot open adapter %s (dat-info tells why)",
				 adapter->name);
	}
	describe_address(adapter);
	must(dat_pz_create(adapter->ia, &adapter->pz), "create a protection zone");
}

void adapter_print(const struct adapter *adapter)
{
	fputs("Adapter ", stdout);
	text_print(stdout, adapter->name);
	fputs(" (", stdout);
	text_print(stdout, adapter->provider);
	putchar(')');
}

void adapter_close(struct adapter *adapter)
{
	must(dat_ia_close(adapter->ia, DAT_CLOSE_ABRUPT_FLAG), "close the adapter");
}

DAT_CONN_QUAL adapter_listen(struct adapter *adapter, DAT_CONN_QUAL port)
{
	DAT_PSP_HANDLE psp;
	DAT_RETURN status;

	adapter->cr_evd = adapter_create_evd(adapter, BACKLOG, DAT_EVD_CR_FLAG);
	if (port)
		status = dat_psp_create(adapter->ia, port, adapter->cr_evd, DAT_PSP_CONSUMER_FLAG,
					&psp);
	else
		status = dat_psp_create_any(adapter->ia, &port, adapter->cr_evd,
					    DAT_PSP_CONSUMER_FLAG, &psp);
	if (status != DAT_SUCCESS)
		fail_dat(status, "cannot listen on port %" PRIu64, (uint64_t)port);
	return port;
}

DAT_EVD_HANDLE adapter_create_evd(const struct adapter *adapter, uint32_t length,
				  DAT_EVD_FLAGS flags)
{
	DAT_EVD_HANDLE evd;
	DAT_RETURN status =
		dat_evd_create(adapter->ia, (DAT_COUNT)length, DAT_HANDLE_NULL, flags, &evd);

	if (status != DAT_SUCCESS)
		fail_dat(status, "cannot create an EVD for %u events", length);
	return evd;
}

struct region adapter_register(const struct adapter *adapter, void *memory, size_t size)
{
	DAT_REGION_DESCRIPTION description = { .for_va = memory };
	struct region region;
	DAT_VLEN registered_size;
	DAT_VADDR registered_address;
	DAT_RETURN status =
		dat_lmr_create(adapter->ia, DAT_MEM_TYPE_VIRTUAL, description, size, adapter->pz,
			       DAT_MEM_PRIV_ALL_FLAG, DAT_VA_TYPE_VA, &region.lmr, &region.lkey,
			       &region.rkey, &registered_size, &registered_address);

	if (status != DAT_SUCCESS)
		fail_dat(status, "cannot register %zu bytes", size);
	return region;
}

void adapter_wait(const struct adapter *adapter, DAT_EVD_HANDLE evd, bool forever, DAT_EVENT *event)
{
	DAT_TIMEOUT timeout =
		forever ? DAT_TIMEOUT_INFINITE : (DAT_TIMEOUT)(adapter->timeout / MICROSECOND);
	DAT_RETURN status;
	DAT_COUNT more;

	do
		status = dat_evd_wait(evd, timeout, 1, event, &more);
	while (DAT_GET_TYPE(status) == DAT_INTERRUPTED_CALL);
	if (DAT_GET_TYPE(status) == DAT_TIMEOUT_EXPIRED)
		adapter_time_out(adapter);
	must(status, "wait for an event");
}

void adapter_time_out(const struct adapter *adapter)
{
	fail("no answer from the peer in %g s", in_seconds(adapter->timeout));
}
