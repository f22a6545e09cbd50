/* What holds for every kind of handle. */
#include "test/conformance/conformance.h"

#define KINDS (DAT_HANDLE_TYPE_CSP + 1)

#define REFUSED(call) CHECK_ERROR(call, DAT_INVALID_HANDLE)

static DAT_COMM stream = { AF_INET, SOCK_STREAM, 0 };

/* One of each kind, by DAT_HANDLE_TYPE, on the server. No RMR or SRQ if the device has none. */
static void make_objects(DAT_HANDLE objects[KINDS])
{
	union ia_address address;

	open_pair();
	objects[DAT_HANDLE_TYPE_CR] = request_connection(&client, &server);
	objects[DAT_HANDLE_TYPE_EP] = server.ep;
	objects[DAT_HANDLE_TYPE_EVD] = server.recv_evd;
	objects[DAT_HANDLE_TYPE_IA] = server.ia;
	objects[DAT_HANDLE_TYPE_LMR] = server.buffer.lmr;
	objects[DAT_HANDLE_TYPE_PSP] = server.psp;
	objects[DAT_HANDLE_TYPE_PZ] = server.pz;
	objects[DAT_HANDLE_TYPE_CNO] = new_cno(&server);
	objects[DAT_HANDLE_TYPE_SRQ] = server.limits.max_srqs ? new_srq(&server, 4) : NULL;
	objects[DAT_HANDLE_TYPE_RMR] = NULL;
	if (server.limits.max_rmrs)
		CHECK_OK(dat_rmr_create(server.pz, &objects[DAT_HANDLE_TYPE_RMR]));
	CHECK_OK(dat_rsp_create(server.ia, free_qualifier(&server), new_ep(&server, NULL),
				server.cr_evd, &objects[DAT_HANDLE_TYPE_RSP]));
	address = server.address;
	address.v4.sin_port = htons((uint16_t)free_qualifier(&server));
	stream.domain = address.any.sa_family;
	objects[DAT_HANDLE_TYPE_CSP] = NULL;
	if (!on_ucm(&server))
		CHECK_OK(dat_csp_create(server.ia, &stream, &address.any, server.cr_evd,
					&objects[DAT_HANDLE_TYPE_CSP]));
}

static void refused_as_ia(DAT_HANDLE bad)
{
	DAT_SRQ_ATTR srq_attr = { 4, 1, 0 };
	DAT_CONN_QUAL qualifier;
	DAT_HANDLE made;
	DAT_FD fd;

	REFUSED(dat_ia_query(bad, &made, 0, NULL, 0, NULL));
	REFUSED(dat_ia_close(bad, DAT_CLOSE_ABRUPT_FLAG));
	REFUSED(dat_pz_create(bad, &made));
	REFUSED(dat_cno_create(bad, DAT_OS_WAIT_PROXY_AGENT_NULL, &made));
	REFUSED(dat_cno_fd_create(bad, &fd, &made));
	REFUSED(dat_evd_create(bad, 8, NULL, DAT_EVD_DTO_FLAG, &made));
	REFUSED(dat_ep_create(bad, client.pz, NULL, NULL, NULL, NULL, &made));
	REFUSED(dat_ep_create_with_srq(bad, client.pz, NULL, NULL, NULL, NULL, NULL, &made));
	REFUSED(dat_lmr_create(bad, DAT_MEM_TYPE_VIRTUAL, (DAT_REGION_DESCRIPTION){ &fd }, 4,
			       client.pz, 0, DAT_VA_TYPE_VA, &made, NULL, NULL, NULL, NULL));
	REFUSED(dat_lmr_sync_rdma_read(bad, LOCAL(client.buffer, 0, 8), 1));
	REFUSED(dat_lmr_sync_rdma_write(bad, LOCAL(client.buffer, 0, 8), 1));
	REFUSED(dat_psp_create(bad, 1, client.cr_evd, DAT_PSP_CONSUMER_FLAG, &made));
	REFUSED(dat_psp_create_any(bad, &qualifier, client.cr_evd, DAT_PSP_CONSUMER_FLAG, &made));
	REFUSED(dat_rsp_create(bad, 1, client.ep, client.cr_evd, &made));
	REFUSED(dat_csp_create(bad, &stream, &client.address.any, client.cr_evd, &made));
	REFUSED(dat_srq_create(bad, client.pz, &srq_attr, &made));
}

static void refused_as_cr(DAT_HANDLE bad)
{
	REFUSED(dat_cr_query(bad, DAT_CR_FIELD_ALL, &(DAT_CR_PARAM){ 0 }));
	REFUSED(dat_cr_accept(bad, client.ep, 0, NULL));
	REFUSED(dat_cr_reject(bad, 0, NULL));
	REFUSED(dat_cr_handoff(bad, server.qualifier));
}

static void refused_as_ep(DAT_HANDLE bad)
{
	DAT_LMR_TRIPLET *local = LOCAL(client.buffer, 0, 8);
	DAT_RMR_TRIPLET *remote = REMOTE(client.buffer, 0, 8);
	DAT_EP_PARAM param = { 0 };
	DAT_BOOLEAN idle;
	DAT_COUNT count;

	REFUSED(dat_ep_query(bad, DAT_EP_FIELD_ALL, &param));
	REFUSED(dat_ep_modify(bad, DAT_EP_FIELD_EP_ATTR_MAX_MESSAGE_SIZE, &param));
	REFUSED(dat_ep_get_status(bad, &param.ep_state, &idle, &idle));
	REFUSED(dat_ep_connect(bad, &client.address.any, server.qualifier, 0, 0, NULL, 0, 0));
	REFUSED(dat_ep_dup_connect(bad, client.ep, 0, 0, NULL, 0));
	REFUSED(dat_ep_common_connect(bad, &client.address.any, 0, 0, NULL));
	REFUSED(dat_ep_disconnect(bad, DAT_CLOSE_ABRUPT_FLAG));
	REFUSED(dat_ep_reset(bad));
	REFUSED(dat_ep_recv_query(bad, &count, &count));
	REFUSED(dat_ep_set_watermark(bad, 1, 1));
	REFUSED(dat_ep_post_send(bad, 1, local, COOKIE(0), 0));
	REFUSED(dat_ep_post_send_with_invalidate(bad, 1, local, COOKIE(0), 0, DAT_FALSE, 0));
	REFUSED(dat_ep_post_recv(bad, 1, local, COOKIE(0), 0));
	REFUSED(dat_ep_post_rdma_read(bad, 1, local, COOKIE(0), remote, 0));
	REFUSED(dat_ep_post_rdma_read_to_rmr(bad, remote, COOKIE(0), remote, 0));
	REFUSED(dat_ep_post_rdma_write(bad, 1, local, COOKIE(0), remote, 0));
	REFUSED(dat_ib_post_fetch_and_add(bad, 1, local, COOKIE(0), remote, 0));
	REFUSED(dat_ib_post_cmp_and_swap(bad, 1, 2, local, COOKIE(0), remote, 0));
	REFUSED(dat_ib_post_rdma_write_immed(bad, 1, local, COOKIE(0), remote, 0, 0));
	REFUSED(dat_ep_free(bad));
}

static void refused_as_evd(DAT_HANDLE bad)
{
	DAT_EVENT event;
	DAT_COUNT more;

	REFUSED(dat_evd_query(bad, DAT_EVD_FIELD_ALL, &(DAT_EVD_PARAM){ 0 }));
	REFUSED(dat_evd_dequeue(bad, &event));
	REFUSED(dat_evd_wait(bad, 0, 1, &event, &more));
	REFUSED(try_software_event(bad, 1));
	REFUSED(dat_evd_resize(bad, 8));
	REFUSED(dat_evd_modify_cno(bad, NULL));
	REFUSED(dat_evd_enable(bad));
	REFUSED(dat_evd_disable(bad));
	REFUSED(dat_evd_set_unwaitable(bad));
	REFUSED(dat_evd_clear_unwaitable(bad));
	REFUSED(dat_evd_free(bad));
}

static void refused_as_lmr(DAT_HANDLE bad)
{
	REFUSED(dat_lmr_query(bad, DAT_LMR_FIELD_ALL, &(DAT_LMR_PARAM){ 0 }));
	REFUSED(dat_lmr_free(bad));
}

static void refused_as_psp(DAT_HANDLE bad)
{
	REFUSED(dat_psp_query(bad, DAT_PSP_FIELD_ALL, &(DAT_PSP_PARAM){ 0 }));
	REFUSED(dat_psp_free(bad));
}

static void refused_as_pz(DAT_HANDLE bad)
{
	DAT_HANDLE made;

	REFUSED(dat_pz_query(bad, DAT_PZ_FIELD_ALL, &(DAT_PZ_PARAM){ 0 }));
	REFUSED(dat_rmr_create(bad, &made));
	REFUSED(dat_rmr_create_for_ep(bad, &made));
	REFUSED(dat_pz_free(bad));
}

static void refused_as_rmr(DAT_HANDLE bad)
{
	DAT_RMR_CONTEXT key;

	REFUSED(dat_rmr_query(bad, DAT_RMR_FIELD_ALL, &(DAT_RMR_PARAM){ 0 }));
	REFUSED(dat_rmr_bind(bad, client.buffer.lmr, LOCAL(client.buffer, 0, 8), 0, DAT_VA_TYPE_VA,
			     client.ep, COOKIE(0), 0, &key));
	REFUSED(dat_rmr_free(bad));
}

static void refused_as_rsp(DAT_HANDLE bad)
{
	REFUSED(dat_rsp_query(bad, DAT_RSP_FIELD_ALL, &(DAT_RSP_PARAM){ 0 }));
	REFUSED(dat_rsp_free(bad));
}

static void refused_as_cno(DAT_HANDLE bad)
{
	DAT_EVD_HANDLE evd;

	REFUSED(dat_cno_query(bad, DAT_CNO_FIELD_ALL, &(DAT_CNO_PARAM){ 0 }));
	REFUSED(dat_cno_modify_agent(bad, DAT_OS_WAIT_PROXY_AGENT_NULL));
	REFUSED(dat_cno_wait(bad, 0, &evd));
	REFUSED(dat_cno_trigger(bad, &evd));
	REFUSED(dat_cno_free(bad));
}

static void refused_as_srq(DAT_HANDLE bad)
{
	REFUSED(dat_srq_query(bad, DAT_SRQ_FIELD_ALL, &(DAT_SRQ_PARAM){ 0 }));
	REFUSED(dat_srq_post_recv(bad, 1, LOCAL(client.buffer, 0, 8), COOKIE(0)));
	REFUSED(dat_srq_resize(bad, 8));
	REFUSED(dat_srq_set_lw(bad, 1));
	REFUSED(dat_srq_free(bad));
}

static void refused_as_csp(DAT_HANDLE bad)
{
	REFUSED(dat_csp_query(bad, DAT_CSP_FIELD_ALL, &(DAT_CSP_PARAM){ 0 }));
	REFUSED(dat_csp_free(bad));
}

static void (*const refused_as[KINDS])(DAT_HANDLE) = {
	[DAT_HANDLE_TYPE_CR] = refused_as_cr,	[DAT_HANDLE_TYPE_EP] = refused_as_ep,
	[DAT_HANDLE_TYPE_EVD] = refused_as_evd, [DAT_HANDLE_TYPE_IA] = refused_as_ia,
	[DAT_HANDLE_TYPE_LMR] = refused_as_lmr, [DAT_HANDLE_TYPE_PSP] = refused_as_psp,
	[DAT_HANDLE_TYPE_PZ] = refused_as_pz,	[DAT_HANDLE_TYPE_RMR] = refused_as_rmr,
	[DAT_HANDLE_TYPE_RSP] = refused_as_rsp, [DAT_HANDLE_TYPE_CNO] = refused_as_cno,
	[DAT_HANDLE_TYPE_SRQ] = refused_as_srq, [DAT_HANDLE_TYPE_CSP] = refused_as_csp,
};

static void refused_as_any(DAT_HANDLE bad)
{
	DAT_CONTEXT context = { 0 };
	DAT_HANDLE_TYPE type;

	REFUSED(dat_get_handle_type(bad, &type));
	REFUSED(dat_get_consumer_context(bad, &context));
	REFUSED(dat_set_consumer_context(bad, context));
	for (int kind = 0; kind < KINDS; kind++)
		refused_as[kind](bad);
}

TEST(handle, has_its_type_and_a_context)
{
	DAT_HANDLE objects[KINDS];
	DAT_HANDLE_TYPE type;
	DAT_CONTEXT context;

	make_objects(objects);
	for (int kind = 0; kind < KINDS; kind++) {
		if (!objects[kind])
			continue;
		CHECK_OK(dat_get_handle_type(objects[kind], &type));
		CHECK_EQ(type, kind);
		CHECK_OK(dat_get_consumer_context(objects[kind], &context));
		CHECK_EQ(context.as_64, 0);
		CHECK_OK(dat_set_consumer_context(objects[kind], COOKIE(UINT64_MAX - kind)));
		CHECK_OK(dat_get_consumer_context(objects[kind], &context));
		CHECK_EQ(context.as_64, UINT64_MAX - kind);
	}
	CHECK_BAD_ARG(dat_get_handle_type(server.ep, NULL), 2);
	CHECK_BAD_ARG(dat_get_consumer_context(server.ep, NULL), 2);
}

TEST(handle, null_is_refused_by_every_call)
{
	open_side(&client);
	refused_as_any(NULL);
}

TEST(handle, small_integer_is_refused_in_any_argument)
{
	DAT_HANDLE small[] = { (DAT_HANDLE)1, (DAT_HANDLE)0x2000, (DAT_HANDLE)-8 }, made;

	open_side(&client);
	for (int i = 0; i < COUNT_OF(small); i++) {
		refused_as_any(small[i]);
		REFUSED(dat_ep_create(client.ia, small[i], NULL, NULL, NULL, NULL, &made));
		REFUSED(dat_evd_modify_cno(client.recv_evd, small[i]));
	}
}

TEST(handle, wrong_type_is_refused_by_every_call)
{
	DAT_HANDLE objects[KINDS];

	make_objects(objects);
	for (int kind = 0; kind < KINDS; kind++)
		for (int wanted = 0; wanted < KINDS; wanted++)
			if (wanted != kind)
				refused_as[wanted](objects[kind]);
	accept_connection(objects[DAT_HANDLE_TYPE_CR], &client, &server);
	check_connected(&client, &server);
}

TEST(handle, freed_is_refused_by_every_call)
{
	DAT_HANDLE objects[KINDS];

	make_objects(objects);
	close_side(&server);
	for (int kind = 0; kind < KINDS; kind++)
		refused_as_any(objects[kind]);
}

TEST(handle, freed_is_not_reused_at_once)
{
	DAT_PZ_HANDLE freed;

	open_side(&client);
	freed = new_pz(&client);
	CHECK_OK(dat_set_consumer_context(freed, COOKIE(1)));
	CHECK_OK(dat_pz_free(freed));
	for (int i = 0; i < 200; i++) {
		DAT_PZ_HANDLE pz = new_pz(&client);
		DAT_CONTEXT context;

		if (i < 32)
			refused_as_any(freed);
		CHECK_OK(dat_get_consumer_context(pz, &context));
		CHECK_EQ(context.as_64, 0);
		CHECK_OK(dat_pz_free(pz));
	}
}

TEST(handle, of_another_ia_is_refused)
{
	DAT_SRQ_ATTR srq_attr = { 4, 1, 0 };
	DAT_HANDLE objects[KINDS], made;
	DAT_CONN_QUAL qualifier;
	DAT_EP_PARAM param;

	make_objects(objects);
	replace_ep(&client, NULL);
	param = query_ep(server.ep);
	REFUSED(dat_ep_create(client.ia, server.pz, NULL, NULL, NULL, NULL, &made));
	REFUSED(dat_ep_create(client.ia, client.pz, server.recv_evd, NULL, NULL, NULL, &made));
	REFUSED(dat_ep_create(client.ia, client.pz, NULL, server.request_evd, NULL, NULL, &made));
	REFUSED(dat_ep_create(client.ia, client.pz, NULL, NULL, server.connect_evd, NULL, &made));
	REFUSED(dat_ep_create_with_srq(client.ia, client.pz, client.recv_evd, NULL, NULL,
				       objects[DAT_HANDLE_TYPE_SRQ], &param.ep_attr, &made));
	REFUSED(dat_ep_dup_connect(client.ep, server.ep, 0, 0, NULL, 0));
	REFUSED(dat_evd_create(client.ia, 8, objects[DAT_HANDLE_TYPE_CNO], DAT_EVD_DTO_FLAG,
			       &made));
	REFUSED(dat_evd_modify_cno(client.recv_evd, objects[DAT_HANDLE_TYPE_CNO]));
	REFUSED(dat_lmr_create(client.ia, DAT_MEM_TYPE_VIRTUAL, (DAT_REGION_DESCRIPTION){ &made },
			       4, server.pz, 0, DAT_VA_TYPE_VA, &made, NULL, NULL, NULL, NULL));
	REFUSED(dat_psp_create_any(client.ia, &qualifier, server.cr_evd, 0, &made));
	REFUSED(dat_rsp_create(client.ia, 1, server.ep, client.cr_evd, &made));
	REFUSED(dat_srq_create(client.ia, server.pz, &srq_attr, &made));
	REFUSED(dat_cr_accept(objects[DAT_HANDLE_TYPE_CR], client.ep, 0, NULL));
	dismantle_side(&client);
}

/* The result's type differs from call to call. */
#define CHECK_QUERY(query, kind, type)                                                             \
	do {                                                                                       \
		type result;                                                                       \
                                                                                                   \
		CHECK_OK(query(objects[kind], 0, NULL));                                           \
		CHECK_BAD_ARG(query(objects[kind], 1U << 31, &result), 2);                         \
		CHECK_BAD_ARG(query(objects[kind], 1, NULL), 3);                                   \
	} while (0)

TEST(handle, queries_refuse_bad_masks_and_results)
{
	DAT_HANDLE objects[KINDS];

	make_objects(objects);
	CHECK_QUERY(dat_cno_query, DAT_HANDLE_TYPE_CNO, DAT_CNO_PARAM);
	CHECK_QUERY(dat_cr_query, DAT_HANDLE_TYPE_CR, DAT_CR_PARAM);
	if (objects[DAT_HANDLE_TYPE_CSP])
		CHECK_QUERY(dat_csp_query, DAT_HANDLE_TYPE_CSP, DAT_CSP_PARAM);
	CHECK_QUERY(dat_ep_query, DAT_HANDLE_TYPE_EP, DAT_EP_PARAM);
	CHECK_QUERY(dat_evd_query, DAT_HANDLE_TYPE_EVD, DAT_EVD_PARAM);
	CHECK_QUERY(dat_lmr_query, DAT_HANDLE_TYPE_LMR, DAT_LMR_PARAM);
	CHECK_QUERY(dat_psp_query, DAT_HANDLE_TYPE_PSP, DAT_PSP_PARAM);
	CHECK_QUERY(dat_pz_query, DAT_HANDLE_TYPE_PZ, DAT_PZ_PARAM);
	CHECK_QUERY(dat_rsp_query, DAT_HANDLE_TYPE_RSP, DAT_RSP_PARAM);
	if (objects[DAT_HANDLE_TYPE_SRQ])
		CHECK_QUERY(dat_srq_query, DAT_HANDLE_TYPE_SRQ, DAT_SRQ_PARAM);
	if (objects[DAT_HANDLE_TYPE_RMR])
		CHECK_QUERY(dat_rmr_query, DAT_HANDLE_TYPE_RMR, DAT_RMR_PARAM);
}

TEST(handle, creation_needs_a_place_for_the_handle)
{
	DAT_SRQ_ATTR srq_attr = { 4, 1, 0 };
	DAT_CONN_QUAL qualifier;
	DAT_HANDLE made;
	DAT_FD fd;

	open_side(&client);
	qualifier = free_qualifier(&client);
	CHECK_BAD_ARG(dat_pz_create(client.ia, NULL), 2);
	CHECK_BAD_ARG(dat_cno_create(client.ia, DAT_OS_WAIT_PROXY_AGENT_NULL, NULL), 3);
	CHECK_BAD_ARG(dat_cno_fd_create(client.ia, NULL, &made), 2);
	CHECK_BAD_ARG(dat_cno_fd_create(client.ia, &fd, NULL), 3);
	CHECK_BAD_ARG(dat_evd_create(client.ia, 8, NULL, DAT_EVD_DTO_FLAG, NULL), 5);
	CHECK_BAD_ARG(dat_ep_create(client.ia, client.pz, NULL, NULL, NULL, NULL, NULL), 7);
	CHECK_BAD_ARG(dat_psp_create(client.ia, qualifier, client.cr_evd, 0, NULL), 5);
	CHECK_BAD_ARG(dat_psp_create_any(client.ia, NULL, client.cr_evd, 0, &made), 2);
	CHECK_BAD_ARG(dat_psp_create_any(client.ia, &qualifier, client.cr_evd, 0, NULL), 5);
	CHECK_BAD_ARG(dat_rsp_create(client.ia, qualifier, client.ep, client.cr_evd, NULL), 5);
	if (client.limits.max_srqs)
		CHECK_BAD_ARG(dat_srq_create(client.ia, client.pz, &srq_attr, NULL), 4);
	if (client.limits.max_rmrs)
		CHECK_BAD_ARG(dat_rmr_create(client.pz, NULL), 2);
	dismantle_side(&client);
}
