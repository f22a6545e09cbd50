/*
 * libdat.so.1 on tcp-lo: the calls that it only forwards. Each is given arguments that would not do
 * in another order, and then a null handle.
 */
#include <dat/udat.h>
#include <string.h>

#include "test/fixture/check.h"

#define TIMEOUT_US 20000000

#define FAILS(call, type) CHECK_EQ(DAT_GET_TYPE(call), type)
/* Makes the call with no handle, and then with this one. */
#define TRY(function, handle, ...)                                                                 \
	do {                                                                                       \
		FAILS(function(DAT_HANDLE_NULL, ##__VA_ARGS__), DAT_INVALID_HANDLE);               \
		CHECK_OK(function(handle, ##__VA_ARGS__));                                         \
	} while (0)

static DAT_HANDLE ia, pz, requests, connections, transfers;
static DAT_IA_ATTR ia_attr;

static DAT_EVD_HANDLE new_evd(DAT_EVD_FLAGS flags)
{
	DAT_EVD_HANDLE evd;

	TRY(dat_evd_create, ia, 8, DAT_HANDLE_NULL, flags, &evd);
	return evd;
}

static void open_adapter(void)
{
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;

	CHECK_OK(dat_ia_open("tcp-lo", 8, &async_evd, &ia));
	CHECK_OK(dat_ia_query(ia, NULL, DAT_IA_ALL, &ia_attr, 0, NULL));
	TRY(dat_pz_create, ia, &pz);
	requests = new_evd(DAT_EVD_CR_FLAG);
	connections = new_evd(DAT_EVD_CONNECTION_FLAG);
	transfers = new_evd(DAT_EVD_DTO_FLAG);
}

static void close_adapter(void)
{
	TRY(dat_ia_close, ia, DAT_CLOSE_ABRUPT_FLAG);
}

static DAT_EP_HANDLE new_ep(void)
{
	DAT_EP_HANDLE ep;

	CHECK_OK(dat_ep_create(ia, pz, transfers, transfers, connections, NULL, &ep));
	return ep;
}

static DAT_EVENT_DATA await(DAT_EVD_HANDLE evd, DAT_EVENT_NUMBER number)
{
	DAT_COUNT more;
	DAT_EVENT event;

	CHECK_OK(dat_evd_wait(evd, TIMEOUT_US, 1, &event, &more));
	CHECK_EQ(event.event_number, number);
	return event.event_data;
}

TEST(forwarded, providers_are_listed)
{
	DAT_PROVIDER_INFO info[64], *list[64];
	DAT_COUNT count;

	for (int i = 0; i < 64; i++)
		list[i] = &info[i];
	CHECK_OK(dat_registry_list_providers(64, &count, list));
	CHECK_EQ(count, 1);
	CHECK_TEXT(info[0].ia_name, "tcp-lo");
	FAILS(dat_registry_list_providers(64, NULL, list), DAT_INVALID_PARAMETER);
}

TEST(forwarded, handles_have_a_type_and_a_context)
{
	DAT_HANDLE_TYPE type;
	DAT_CONTEXT context;

	open_adapter();
	TRY(dat_get_handle_type, pz, &type);
	CHECK_EQ(type, DAT_HANDLE_TYPE_PZ);
	TRY(dat_set_consumer_context, pz, (DAT_CONTEXT){ .as_ptr = &type });
	TRY(dat_get_consumer_context, pz, &context);
	CHECK_EQ(context.as_ptr, &type);
	close_adapter();
}

TEST(forwarded, zones_and_regions)
{
	DAT_LMR_CONTEXT key;
	DAT_HANDLE lmr, rmr;
	DAT_PZ_PARAM param;

	open_adapter();
	TRY(dat_pz_query, pz, DAT_PZ_FIELD_ALL, &param);
	CHECK_EQ(param.ia_handle, ia);
	CHECK_OK(dat_lmr_create(ia, DAT_MEM_TYPE_VIRTUAL,
				(DAT_REGION_DESCRIPTION){ .for_va = &param }, sizeof(param), pz,
				DAT_MEM_PRIV_ALL_FLAG, &lmr, &key, NULL, NULL, NULL));
	TRY(dat_rmr_create, pz, &rmr);
	TRY(dat_lmr_free, lmr);
	FAILS(dat_pz_free(pz), DAT_INVALID_STATE);
	TRY(dat_rmr_free, rmr);
	TRY(dat_pz_free, pz);
	close_adapter();
}

TEST(forwarded, evds)
{
	DAT_EVD_PARAM param;
	DAT_EVENT event;
	DAT_COUNT more;

	open_adapter();
	TRY(dat_evd_resize, transfers, 100);
	TRY(dat_evd_query, transfers, DAT_EVD_FIELD_ALL, &param);
	CHECK(param.evd_qlen == 100 && param.evd_flags == DAT_EVD_DTO_FLAG);
	TRY(dat_evd_set_unwaitable, transfers);
	FAILS(dat_evd_wait(transfers, 0, 1, &event, &more), DAT_INVALID_STATE);
	TRY(dat_evd_clear_unwaitable, transfers);
	FAILS(dat_evd_wait(transfers, 0, 1, &event, &more), DAT_TIMEOUT_EXPIRED);
	TRY(dat_evd_free, transfers);
	FAILS(dat_evd_resize(transfers, 8), DAT_INVALID_HANDLE);
	close_adapter();
}

static void ignore_event(void *instance, DAT_EVD_HANDLE evd)
{
}

TEST(forwarded, cnos)
{
	DAT_EVENT event = { .event_number = DAT_SOFTWARE_EVENT };
	DAT_HANDLE cno, evd, ready;
	DAT_CNO_PARAM param;

	open_adapter();
	evd = new_evd(DAT_EVD_SOFTWARE_FLAG);
	TRY(dat_cno_create, ia, DAT_OS_WAIT_PROXY_AGENT_NULL, &cno);
	TRY(dat_evd_modify_cno, evd, cno);
	TRY(dat_evd_disable, evd);
	CHECK_OK(dat_evd_post_se(evd, &event));
	FAILS(dat_cno_wait(cno, 1000, &ready), DAT_QUEUE_EMPTY);
	TRY(dat_evd_enable, evd);
	CHECK_OK(dat_evd_post_se(evd, &event));
	TRY(dat_cno_wait, cno, TIMEOUT_US, &ready);
	CHECK_EQ(ready, evd);
	CHECK_OK(dat_evd_free(evd));
	TRY(dat_cno_modify_agent, cno, ((DAT_OS_WAIT_PROXY_AGENT){ &event, ignore_event }));
	CHECK_OK(dat_cno_query(cno, DAT_CNO_FIELD_ALL, &param));
	CHECK(param.agent.instance_data == &event && param.agent.proxy_agent_func == ignore_event);
	TRY(dat_cno_free, cno);
	close_adapter();
}

TEST(forwarded, shared_receive_queues)
{
	DAT_SRQ_ATTR attr = { .max_recv_dtos = 4, .max_recv_iov = 1 };
	DAT_SRQ_PARAM param;
	DAT_SRQ_HANDLE srq;

	open_adapter();
	TRY(dat_srq_create, ia, pz, &attr, &srq);
	TRY(dat_srq_resize, srq, 20);
	CHECK_OK(dat_srq_post_recv(srq, 0, NULL, (DAT_DTO_COOKIE){ 0 }));
	TRY(dat_srq_set_lw, srq, 1);
	CHECK_OK(dat_srq_query(srq, DAT_SRQ_FIELD_ALL, &param));
	CHECK(param.pz_handle == pz && param.max_recv_dtos == 20 && param.low_watermark == 1);
	TRY(dat_srq_free, srq);
	close_adapter();
}

TEST(forwarded, receive_counts_and_watermarks)
{
	DAT_COUNT held, span;
	DAT_EP_PARAM param;
	DAT_EP_HANDLE ep;

	open_adapter();
	ep = new_ep();
	CHECK_OK(dat_ep_post_recv(ep, 0, NULL, (DAT_DTO_COOKIE){ 0 }, 0));
	TRY(dat_ep_recv_query, ep, &held, &span);
	CHECK(held == 1 && span == 1);
	TRY(dat_ep_set_watermark, ep, 5, DAT_WATERMARK_INFINITE);
	CHECK_OK(dat_ep_query(ep, DAT_EP_FIELD_ALL, &param));
	CHECK_EQ(param.ep_attr.srq_soft_hw, 5);
	TRY(dat_ep_free, ep);
	close_adapter();
}

static DAT_CONN_QUAL free_qualifier(void)
{
	DAT_CONN_QUAL qualifier;
	DAT_PSP_HANDLE psp;

	TRY(dat_psp_create_any, ia, &qualifier, requests, DAT_PSP_CONSUMER_FLAG, &psp);
	TRY(dat_psp_free, psp);
	return qualifier;
}

static DAT_CR_HANDLE await_request(DAT_CONN_QUAL qualifier, const char *text)
{
	DAT_CR_ARRIVAL_EVENT_DATA arrival =
		await(requests, DAT_CONNECTION_REQUEST_EVENT).cr_arrival_event_data;
	DAT_CR_PARAM param;

	CHECK_EQ(arrival.conn_qual, qualifier);
	TRY(dat_cr_query, arrival.cr_handle, DAT_CR_FIELD_ALL, &param);
	CHECK_EQ(param.private_data_size, strlen(text));
	CHECK(!memcmp(param.private_data, text, strlen(text)));
	return arrival.cr_handle;
}

static void await_both_ends(DAT_EVENT_NUMBER number)
{
	await(connections, number);
	await(connections, number);
}

TEST(forwarded, service_points_and_connections)
{
	DAT_HANDLE psp, rsp, first, second, reserved;
	DAT_CONN_QUAL open_port, reserved_port;
	DAT_PSP_PARAM psp_param;
	DAT_RSP_PARAM rsp_param;

	open_adapter();
	first = new_ep();
	second = new_ep();
	reserved = new_ep();
	open_port = free_qualifier();
	TRY(dat_psp_create, ia, open_port, requests, DAT_PSP_CONSUMER_FLAG, &psp);
	TRY(dat_psp_query, psp, DAT_PSP_FIELD_ALL, &psp_param);
	CHECK(psp_param.conn_qual == open_port && psp_param.evd_handle == requests);
	reserved_port = free_qualifier();
	TRY(dat_rsp_create, ia, reserved_port, reserved, requests, &rsp);
	TRY(dat_rsp_query, rsp, DAT_RSP_FIELD_ALL, &rsp_param);
	CHECK(rsp_param.conn_qual == reserved_port && rsp_param.ep_handle == reserved);

	TRY(dat_ep_connect, first, ia_attr.ia_address_ptr, open_port, TIMEOUT_US, 3, "one", 0, 0);
	TRY(dat_cr_accept, await_request(open_port, "one"), new_ep(), 0, NULL);
	await_both_ends(DAT_CONNECTION_EVENT_ESTABLISHED);
	TRY(dat_ep_dup_connect, second, first, TIMEOUT_US, 7, "another", 0);
	TRY(dat_cr_handoff, await_request(open_port, "another"), reserved_port);
	CHECK_OK(dat_cr_accept(await_request(reserved_port, "another"), reserved, 0, NULL));
	await_both_ends(DAT_CONNECTION_EVENT_ESTABLISHED);
	TRY(dat_rsp_free, rsp);

	FAILS(dat_ep_reset(second), DAT_INVALID_STATE);
	TRY(dat_ep_disconnect, second, DAT_CLOSE_GRACEFUL_FLAG);
	await_both_ends(DAT_CONNECTION_EVENT_DISCONNECTED);
	TRY(dat_ep_reset, second);
	close_adapter();
}

int main(int argc, char **argv)
{
	return run_tests(&(struct run_options){ .globs = argv + (argc > 0) });
}
