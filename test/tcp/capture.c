/* Traffic with every kind of message in it, for test/tcp/dissect to capture. */
#include "test/tcp/peer.h"

#define LONG_MESSAGE (200 * KIB + 1)

static void send_each_kind(void)
{
	static const unsigned flags[] = { 0, DAT_COMPLETION_SOLICITED_WAIT_FLAG };
	DAT_RMR_CONTEXT key;
	DAT_RMR_HANDLE rmr;

	CHECK_OK(dat_rmr_create_for_ep(server.pz, &rmr));
	for (int i = 0; i < COUNT_OF(flags); i++) {
		CHECK_OK(dat_rmr_bind(rmr, server.buffer.lmr, LOCAL(server.buffer, 0, 8),
				      DAT_MEM_PRIV_REMOTE_WRITE_FLAG, DAT_VA_TYPE_VA, server.ep,
				      (DAT_RMR_COOKIE){ 0 }, 0, &key));
		next_event(server.request_evd);
		CHECK_OK(try_send(&client, 0, 101, 0, flags[i]));
		CHECK_OK(dat_ep_post_send_with_invalidate(client.ep, 1,
							  LOCAL(client.buffer, 0, 102), COOKIE(0),
							  flags[i], DAT_TRUE, key));
		CHECK_OK(dat_ib_post_rdma_write_immed(client.ep, 1, LOCAL(client.buffer, 0, 3),
						      COOKIE(0), REMOTE(server.buffer, 0, 3), 7,
						      flags[i]));
		for (int j = 0; j < 3; j++) {
			post_recv(&server, 0, 200, 0);
			next_event(server.recv_evd);
			next_event(client.request_evd);
		}
	}
}

TEST(capture, every_message)
{
	unsigned rights = DAT_MEM_PRIV_ALL_FLAG | DAT_IB_MEM_PRIV_REMOTE_ATOMIC;

	open_pair();
	replace_buffer(&client, LONG_MESSAGE, rights);
	replace_buffer(&server, LONG_MESSAGE, rights);
	connect_sides(&client, &server);
	transfer(&client, &server, LONG_MESSAGE);
	post_write(&client, &server.buffer, 0, LONG_MESSAGE, 1);
	expect_request(&client, 1, LONG_MESSAGE);
	post_read(&client, &server.buffer, 0, LONG_MESSAGE, 2);
	expect_request(&client, 2, LONG_MESSAGE);
	send_each_kind();
	CHECK_OK(dat_ib_post_cmp_and_swap(client.ep, 1, 2, LOCAL(client.buffer, 0, 8), COOKIE(0),
					  REMOTE(server.buffer, 0, 8), 0));
	expect_extension(client.request_evd, DAT_IB_DTO_EVENT, DAT_IB_CMP_AND_SWAP, NULL);

	server.buffer.remote_key ^= 0x40000000;
	post_write(&client, &server.buffer, 0, 8, 3);
	expect_status(client.request_evd, 3, DAT_DTO_ERR_REMOTE_ACCESS);
}
