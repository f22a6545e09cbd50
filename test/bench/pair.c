/* Connected endpoints within one process, on DAT 2.0 or, with USE_DAT1, on DAT 1.2. */
#include "test/bench/pair.h"

#include <err.h>
#include <stdint.h>

#define TIMEOUT 60000000 /* microseconds; callgrind in an emulated guest is slow */

void must(DAT_RETURN status, const char *call)
{
	if (status != DAT_SUCCESS)
		errx(1, "%s returned %#x", call, status);
}

void check_event(const DAT_EVENT *event, DAT_EVENT_NUMBER number)
{
	DAT_DTO_COMPLETION_STATUS status = event->event_data.dto_completion_event_data.status;

	if (event->event_number != number)
		errx(1, "event %#x came instead of %#x", event->event_number, number);
	if (number == DAT_DTO_COMPLETION_EVENT && status != DAT_DTO_SUCCESS)
		errx(1, "a transfer failed with status %d", status);
}

DAT_EVENT expect(DAT_EVD_HANDLE evd, DAT_EVENT_NUMBER number)
{
	DAT_EVENT event;
	DAT_COUNT more;

	MUST(dat_evd_wait(evd, TIMEOUT, 1, &event, &more));
	check_event(&event, number);
	return event;
}

DAT_EVD_HANDLE rig_create_evd(const struct rig *rig, DAT_EVD_FLAGS flags)
{
	DAT_EVD_HANDLE evd;

	MUST(dat_evd_create(rig->ia, EVD_LENGTH, DAT_HANDLE_NULL, flags, &evd));
	return evd;
}

DAT_LMR_HANDLE rig_register(const struct rig *rig, void *bytes, size_t size, DAT_LMR_CONTEXT *key)
{
	DAT_REGION_DESCRIPTION region = { .for_va = bytes };
	DAT_LMR_HANDLE lmr;
	DAT_RMR_CONTEXT remote_key;
	DAT_VLEN length;
	DAT_VADDR address;

#ifdef USE_DAT1
	MUST(dat_lmr_create(rig->ia, DAT_MEM_TYPE_VIRTUAL, region, size, rig->pz,
			    DAT_MEM_PRIV_ALL_FLAG, &lmr, key, &remote_key, &length, &address));
#else
	MUST(dat_lmr_create(rig->ia, DAT_MEM_TYPE_VIRTUAL, region, size, rig->pz,
			    DAT_MEM_PRIV_ALL_FLAG, DAT_VA_TYPE_VA, &lmr, key, &remote_key, &length,
			    &address));
#endif
	return lmr;
}

static void register_memory(struct rig *rig)
{
	rig_register(rig, rig->memory, sizeof(rig->memory), &rig->source.lmr_context);
	rig->source.segment_length = MESSAGE_SIZE;
	rig->target = rig->source;
	rig->source.virtual_address = (uintptr_t)rig->memory[0];
	rig->target.virtual_address = (uintptr_t)rig->memory[1];
}

void rig_open(struct rig *rig, char *adapter)
{
	DAT_EVD_HANDLE errors = DAT_HANDLE_NULL;
	DAT_PSP_HANDLE psp;

	*rig = (struct rig){ 0 };
	MUST(dat_ia_open(adapter, 8, &errors, &rig->ia));
	MUST(dat_ia_query(rig->ia, &errors, DAT_IA_FIELD_ALL, &rig->attributes, 0, NULL));
	MUST(dat_pz_create(rig->ia, &rig->pz));
	rig->requests = rig_create_evd(rig, DAT_EVD_CR_FLAG);
	rig->connections = rig_create_evd(rig, DAT_EVD_CONNECTION_FLAG);
	rig->sends = rig_create_evd(rig, DAT_EVD_DTO_FLAG);
	rig->receives = rig_create_evd(rig, DAT_EVD_DTO_FLAG);
	MUST(dat_psp_create_any(rig->ia, &rig->port, rig->requests, DAT_PSP_CONSUMER_FLAG, &psp));
	register_memory(rig);
}

DAT_EP_HANDLE rig_create_ep(const struct rig *rig)
{
	DAT_EP_HANDLE ep;

	MUST(dat_ep_create(rig->ia, rig->pz, rig->receives, rig->sends, rig->connections, NULL,
			   &ep));
	return ep;
}

struct pair pair_create(const struct rig *rig)
{
	return (struct pair){ rig_create_ep(rig), rig_create_ep(rig) };
}

void pair_connect(const struct rig *rig, struct pair pair)
{
	DAT_EVENT request;

	MUST(dat_ep_connect(pair.sender, rig->attributes.ia_address_ptr, rig->port, TIMEOUT, 0,
			    NULL, DAT_QOS_BEST_EFFORT, DAT_CONNECT_DEFAULT_FLAG));
	request = expect(rig->requests, DAT_CONNECTION_REQUEST_EVENT);
	MUST(dat_cr_accept(request.event_data.cr_arrival_event_data.cr_handle, pair.receiver, 0,
			   NULL));
	expect(rig->connections, DAT_CONNECTION_EVENT_ESTABLISHED);
	expect(rig->connections, DAT_CONNECTION_EVENT_ESTABLISHED);
}

void pair_exchange(struct rig *rig, struct pair pair)
{
	DAT_DTO_COOKIE cookie = { 0 };

	MUST(dat_ep_post_recv(pair.receiver, 1, &rig->target, cookie, DAT_COMPLETION_DEFAULT_FLAG));
	MUST(dat_ep_post_send(pair.sender, 1, &rig->source, cookie, DAT_COMPLETION_DEFAULT_FLAG));
	expect(rig->sends, DAT_DTO_COMPLETION_EVENT);
	expect(rig->receives, DAT_DTO_COMPLETION_EVENT);
}
