/* Opening, querying and closing an adapter. */
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "test/conformance/conformance.h"

#define NAME ((char *)adapter)

TEST(ia, open_makes_an_async_evd)
{
	DAT_EVD_HANDLE evd = NULL;
	DAT_EVD_PARAM param;

	open_bare(&client);
	CHECK_OK(dat_ia_query(client.ia, &evd, 0, NULL, 0, NULL));
	CHECK_EQ(evd, client.async_evd);
	param = query_evd(evd);
	CHECK_EQ(param.ia_handle, client.ia);
	CHECK_EQ(param.evd_qlen, SIDE_EVD_LENGTH);
	CHECK_EQ(param.evd_flags, DAT_EVD_ASYNC_FLAG);
	expect_empty(evd);
}

TEST(ia, open_refuses_bad_arguments)
{
	DAT_EVD_HANDLE evd = NULL;
	DAT_IA_HANDLE ia = NULL;

	CHECK_BAD_ARG(dat_ia_open(NULL, 8, &evd, &ia), 1);
	CHECK_BAD_ARG(dat_ia_open(NAME, 0, &evd, &ia), 2);
	CHECK_BAD_ARG(dat_ia_open(NAME, -1, &evd, &ia), 2);
	CHECK_BAD_ARG(dat_ia_open(NAME, 8, NULL, &ia), 3);
	CHECK_BAD_ARG(dat_ia_open(NAME, 8, &evd, NULL), 4);
	CHECK_ERROR(dat_ia_open("no-such-adapter", 8, &evd, &ia), DAT_PROVIDER_NOT_FOUND);
	CHECK_ERROR(dat_ia_openv(NAME, 8, &evd, &ia, 3, 0, DAT_FALSE), DAT_PROVIDER_NOT_FOUND);
	CHECK_EQ(evd, NULL);
	CHECK_EQ(ia, NULL);
	open_bare(&client);
}

TEST(ia, opens_whatever_thread_safety_is_asked)
{
	CHECK_OK(dat_ia_openv(NAME, 8, &client.async_evd, &client.ia, 2, 0, DAT_TRUE));
	CHECK_OK(dat_ia_openv(NAME, 8, &server.async_evd, &server.ia, 2, 0, DAT_FALSE));
}

TEST(ia, open_can_share_the_existing_async_evd)
{
	DAT_EVD_HANDLE evd = DAT_EVD_ASYNC_EXISTS;

	CHECK_ERROR(dat_ia_open(NAME, 8, &evd, &client.ia), DAT_INVALID_HANDLE);
	open_bare(&server);
	CHECK_OK(dat_ia_open(NAME, 8, &evd, &client.ia));
	CHECK_OK(dat_ia_query(client.ia, &evd, 0, NULL, 0, NULL));
	CHECK_EQ(evd, server.async_evd);
	close_side(&client);
	expect_empty(server.async_evd);
}

TEST(ia, open_takes_a_given_async_evd)
{
	DAT_EVD_HANDLE plain;
	DAT_SRQ_HANDLE srq;

	open_bare(&server);
	plain = new_evd(&server, 8, DAT_EVD_SOFTWARE_FLAG);
	CHECK_ERROR(dat_ia_open(NAME, 8, &plain, &client.ia), DAT_INVALID_HANDLE);
	client.async_evd = new_evd(&server, 8, DAT_EVD_ASYNC_FLAG | DAT_EVD_SOFTWARE_FLAG);
	CHECK_OK(dat_ia_open(NAME, 8, &client.async_evd, &client.ia));
	CHECK_ERROR(dat_evd_free(client.async_evd), DAT_INVALID_STATE);

	client.pz = new_pz(&client);
	srq = new_srq(&client, 4);
	CHECK_OK(dat_srq_set_lw(srq, 1));
	expect_async(&client, DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR, srq,
		     DAT_SRQ_LOW_WATERMARK_EVENT);
	expect_empty(server.async_evd);
	close_side(&client);
	CHECK_OK(dat_evd_free(client.async_evd));
}

TEST(ia, outlives_the_owner_of_its_async_evd)
{
	DAT_EVD_HANDLE evd = DAT_EVD_ASYNC_EXISTS;

	open_bare(&server);
	CHECK_OK(dat_ia_open(NAME, 8, &evd, &client.ia));
	close_side(&server);
	client.pz = new_pz(&client);
	CHECK_OK(dat_srq_set_lw(new_srq(&client, 4), 1));
}

TEST(ia, address_is_ipv4_with_no_port_or_ucm_s)
{
	open_bare(&client);
	if (on_ucm(&client)) {
		CHECK_EQ(client.address.any.sa_family, AF_INET6);
		CHECK(client.address.v6.sin6_port && client.address.v6.sin6_flowinfo);
		CHECK_BYTES(&client.address.v6.sin6_scope_id, "\0\0\0\4", 4);
		return;
	}
	CHECK_EQ(client.address.any.sa_family, AF_INET);
	CHECK(client.address.v4.sin_addr.s_addr != INADDR_ANY);
	CHECK_EQ(client.address.v4.sin_port, 0);
}

TEST(ia, limits_suit_real_programs)
{
	const DAT_IA_ATTR *limits = &client.limits;
	int segments;

	open_bare(&client);
	segments = strcmp(limits->vendor_name, "0x008086") ? 4 : 3; /* all that Intel's X722 has */
	CHECK_AT_LEAST(limits->max_eps, 1024);
	CHECK_AT_LEAST(limits->max_evds, 1024);
	CHECK_AT_LEAST(limits->max_lmrs, 1024);
	CHECK_AT_LEAST(limits->max_pzs, 16);
	CHECK_AT_LEAST(limits->max_dto_per_ep, 128);
	CHECK_AT_LEAST(limits->max_evd_qlen, 6000);
	CHECK_AT_LEAST(limits->max_iov_segments_per_dto, segments);
	CHECK_AT_LEAST(limits->max_iov_segments_per_rdma_read, 1);
	CHECK_AT_LEAST(limits->max_iov_segments_per_rdma_write, segments);
	CHECK_AT_LEAST(limits->max_rdma_read_per_ep_in, 4);
	CHECK_AT_LEAST(limits->max_rdma_read_per_ep_out, 4);
	CHECK_AT_LEAST(limits->max_message_size, 8 * MIB);
	CHECK_AT_LEAST(limits->max_rdma_size, 8 * MIB);
	CHECK_AT_LEAST(limits->max_lmr_block_size, 8 * MIB);
	CHECK_EQ(limits->zb_supported, DAT_FALSE);
	CHECK_EQ(limits->extension_supported,
		 has_feature(DAT_IB_ATTR_IMMED_DATA) ? DAT_EXTENSION_IB : DAT_EXTENSION_NONE);
	CHECK_EQ(limits->extension_version, DAT_IB_EXTENSION_VERSION);
}

TEST(ia, provider_attributes_tell_what_works)
{
	DAT_PROVIDER_ATTR attr;

	open_bare(&client);
	memset((void *)&attr, 0xa5, sizeof(attr));
	/* dtest asks for this member alone and reads others. */
	CHECK_OK(dat_ia_query(client.ia, NULL, 0, NULL, DAT_PROVIDER_FIELD_PROVIDER_SPECIFIC_ATTR,
			      &attr));
	CHECK_EQ(attr.dapl_version_major, 2);
	CHECK_EQ(attr.dapl_version_minor, 0);
	CHECK_EQ(attr.max_private_data_size, PRIVATE_DATA_MAX);
	CHECK_EQ(attr.is_thread_safe, DAT_TRUE);
	CHECK_EQ(attr.iov_ownership_on_return, DAT_IOV_CONSUMER);
	CHECK_EQ(attr.dat_qos_supported, DAT_QOS_BEST_EFFORT);
	CHECK_EQ(attr.supports_multipath, DAT_FALSE);
	CHECK_EQ(attr.ep_creator, DAT_PSP_CREATES_EP_IFASKED);
	CHECK_EQ(attr.pz_support, DAT_PZ_UNIQUE);
	CHECK_EQ(attr.srq_supported, client.limits.max_srqs > 0);
	CHECK_AT_LEAST(attr.srq_watermarks_supported, 1);
	CHECK_AT_LEAST(attr.srq_info_supported, 1);
	CHECK_AT_LEAST(attr.ep_recv_info_supported, 1);
	CHECK_EQ(attr.srq_ep_pz_difference_supported, DAT_FALSE);
	CHECK_EQ(attr.ha_supported, DAT_FALSE);
	CHECK_AT_LEAST(attr.num_provider_specific_attr, 1);
	for (int i = 0; i < 6 * 6; i++)
		CHECK_EQ(attr.evd_stream_merging_supported[i / 6][i % 6], DAT_TRUE);
}

TEST(ia, named_attributes_suit_dtest)
{
	const char *mtu;
	char *end;

	open_bare(&client);
	CHECK_TEXT(provider_attribute(&client, "DAT_IB_RDMA_READ"), "TRUE");
	CHECK_TEXT(provider_attribute(&client, DAT_IB_ATTR_COUNTERS), "TRUE");
	mtu = provider_attribute(&client, "DAT_IB_TRANSPORT_MTU");
	CHECK(mtu);
	CHECK_AT_LEAST(strtol(mtu, &end, 10), 256);
	CHECK_TEXT(end, "");
	CHECK(on_fabric("InfiniBand") || on_fabric("RoCE") || on_fabric("iWARP") ||
	      on_tcp(&client));
	CHECK_EQ(provider_attribute(&client, DAT_IB_COLL_BARRIER), NULL);
}

TEST(ia, attributes_name_the_adapter_and_its_provider)
{
	DAT_PROVIDER_ATTR attr;

	open_bare(&client);
	CHECK_OK(dat_ia_query(client.ia, NULL, 0, NULL, DAT_PROVIDER_FIELD_ALL, &attr));
	if (on_tcp(&client)) {
		CHECK_TEXT(client.limits.adapter_name, adapter);
		CHECK_TEXT(attr.provider_name, "redapl tcp");
	} else {
		CHECK_TEXT(client.limits.adapter_name,
			   provider_attribute(&client, "DAT_IB_DEVICE_NAME"));
		CHECK_TEXT(attr.provider_name, adapter);
	}
	if (on_scm(&client) || on_ucm(&client))
		CHECK(!attribute_is(&client, "DAT_IB_PROVIDER_NAME", "CMA"));
	else
		CHECK(attribute_is(&client, "REDAPL_PROVIDER",
				   on_tcp(&client) ? "redapl tcp" : "redapl rdmacm"));
}

TEST(ia, software_adapters_have_the_extensions)
{
	open_bare(&client);
	if (!on_tcp(&client) && !on_soft_roce(&client))
		exclude("only tcp and Soft-RoCE are known to have them all");
	CHECK(has_feature(DAT_IB_ATTR_IMMED_DATA));
	CHECK(has_feature(DAT_IB_ATTR_FETCH_AND_ADD));
	CHECK(has_feature(DAT_IB_ATTR_CMP_AND_SWAP));
	CHECK(has_feature("REDAPL_SRQ_RESIZE"));
	CHECK_EQ(has_feature(DAT_IB_ATTR_UD), on_soft_roce(&client));
	CHECK_AT_LEAST(client.limits.max_rmrs, 1);
	CHECK_AT_LEAST(client.limits.max_srqs, 1);
}

TEST(ia, query_refuses_bad_masks)
{
	DAT_PROVIDER_ATTR provider;
	DAT_IA_ATTR attr;

	open_bare(&client);
	CHECK_OK(dat_ia_query(client.ia, NULL, 0, NULL, 0, NULL));
	CHECK_BAD_ARG(dat_ia_query(client.ia, NULL, DAT_IA_FIELD_ALL + 1, &attr, 0, NULL), 3);
	CHECK_BAD_ARG(dat_ia_query(client.ia, NULL, DAT_IA_FIELD_ALL, NULL, 0, NULL), 4);
	CHECK_BAD_ARG(dat_ia_query(client.ia, NULL, 0, NULL, DAT_PROVIDER_FIELD_ALL + 1, &provider),
		      5);
	CHECK_BAD_ARG(dat_ia_query(client.ia, NULL, 0, NULL, DAT_PROVIDER_FIELD_ALL, NULL), 6);
}

TEST(ia, graceful_close_needs_everything_freed)
{
	open_connected();
	CHECK_SUBTYPE(dat_ia_close(client.ia, DAT_CLOSE_GRACEFUL_FLAG), DAT_INVALID_STATE,
		      DAT_INVALID_STATE_IA_IN_USE);
	CHECK_BAD_ARG(dat_ia_close(client.ia, 7), 2);
	check_connected(&client, &server);
	dismantle_side(&client);
	dismantle_side(&server);
}

TEST(ia, graceful_close_refuses_unanswered_requests)
{
	open_pair();
	request_connection(&client, &server);
	dismantle_side(&server);
	expect_connection(&client, DAT_CONNECTION_EVENT_NON_PEER_REJECTED);
}

TEST(ia, abrupt_close_frees_everything)
{
	struct side asking;
	DAT_SRQ_HANDLE srq;
	DAT_CNO_HANDLE cno;

	open_connected();
	asking = sibling(&client);
	request_connection(&asking, &server);
	srq = new_srq(&server, 4);
	cno = new_cno(&server);
	CHECK_OK(dat_evd_modify_cno(server.recv_evd, cno));
	post_recv(&server, 0, 8, 1);
	close_side(&server);

	CHECK_ERROR(dat_ep_free(server.ep), DAT_INVALID_HANDLE);
	CHECK_ERROR(dat_psp_free(server.psp), DAT_INVALID_HANDLE);
	CHECK_ERROR(dat_lmr_free(server.buffer.lmr), DAT_INVALID_HANDLE);
	CHECK_ERROR(dat_srq_free(srq), DAT_INVALID_HANDLE);
	CHECK_ERROR(dat_evd_free(server.recv_evd), DAT_INVALID_HANDLE);
	CHECK_ERROR(dat_evd_free(server.async_evd), DAT_INVALID_HANDLE);
	CHECK_ERROR(dat_cno_free(cno), DAT_INVALID_HANDLE);
	CHECK_ERROR(dat_pz_free(server.pz), DAT_INVALID_HANDLE);
	AWAIT(ep_state(client.ep) == DAT_EP_STATE_DISCONNECTED);
	AWAIT(ep_state(asking.ep) == DAT_EP_STATE_DISCONNECTED);
}

TEST(ia, abrupt_close_wakes_waiters)
{
	struct waiter waiters[3];

	open_connected();
	start_waiter(&waiters[0], client.recv_evd, 1);
	start_waiter(&waiters[1], client.connect_evd, 1);
	start_waiter(&waiters[2], client.async_evd, 1);
	close_side(&client);
	for (int i = 0; i < COUNT_OF(waiters); i++)
		CHECK_ERROR(join_waiter(&waiters[i]), DAT_ABORT);
	expect_connection(&server, DAT_CONNECTION_EVENT_DISCONNECTED);
}

TEST(ia, second_close_is_refused)
{
	DAT_IA_HANDLE ia;

	open_bare(&client);
	ia = client.ia;
	close_side(&client);
	CHECK_ERROR(dat_ia_close(ia, DAT_CLOSE_ABRUPT_FLAG), DAT_INVALID_HANDLE);
}

TEST(ia, second_open_costs_no_thread)
{
	int threads;

	open_bare(&client);
	threads = count_threads();
	open_bare(&server);
	CHECK(client.ia != server.ia);
	CHECK(client.async_evd != server.async_evd);
	CHECK_AT_MOST(count_threads(), threads);
}

TEST(ia, open_and_close_leak_nothing)
{
	int descriptors, threads;

	CHECK_EQ(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 50, 50 }), 0);
	open_side(&client);
	close_side(&client);
	descriptors = count_descriptors();
	threads = count_threads();
	for (int i = 0; i < 400; i++) {
		open_bare(&client);
		close_side(&client);
	}
	CHECK_EQ(count_descriptors(), descriptors);
	AWAIT(count_threads() <= threads);
}

TEST(ia, connections_leak_no_descriptor)
{
	int descriptors;

	open_connected();
	close_pair();
	descriptors = count_descriptors();
	for (int i = 0; i < 5; i++) {
		open_connected();
		check_connected(&client, &server);
		close_pair();
	}
	AWAIT(count_descriptors() <= descriptors);
}

TEST(ia, a_good_run_prints_nothing)
{
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
		begin_capture(fd);
		open_connected();
		check_connected(&client, &server);
		disconnect_sides(&client, &server, DAT_CLOSE_GRACEFUL_FLAG);
		close_pair();
		CHECK_TEXT(end_capture(), "");
	}
}
