/* Long messages, which a peer on this host copies for itself while their memory stays ours. */
#include <signal.h>

#include "test/tcp/peer.h"

#define LONG MIB

enum {
	SECRET = 0x5e
};

static uint8_t *target;

static void serve_until_the_end(struct process parent)
{
	open_side(&server);
	server.buffer = register_memory(&server, target, LONG, DAT_MEM_PRIV_ALL_FLAG);
	post_recv(&server, 0, LONG, 1);
	serve_process(parent);
	meet(parent);
	expect_connection_end(&server);
	expect_status(server.recv_evd, 1, DAT_DTO_ERR_FLUSHED);
	close_side(&server);
}

static struct process send_to_frozen_peer(void)
{
	struct process child;

	target = shared_memory(LONG);
	child = start_process(serve_until_the_end);
	open_side(&client);
	replace_buffer(&client, LONG, DAT_MEM_PRIV_ALL_FLAG);
	connect_to_process(child);
	meet(child);
	freeze_process(child);
	post_send(&client, 0, LONG, 1);
	return child;
}

static void reuse_memory_and_thaw(struct process child)
{
	memset(client.buffer.bytes, SECRET, LONG);
	CHECK_EQ(kill(child.pid, SIGCONT), 0);
	join_process(child);
	check_zero(target, LONG);
}

TEST(local, freeing_a_region_recalls_its_loan)
{
	struct process child = send_to_frozen_peer();

	CHECK_OK(dat_lmr_free(client.buffer.lmr));
	reuse_memory_and_thaw(child);
	expect_status(client.request_evd, 1, DAT_DTO_ERR_LOCAL_PROTECTION);
	expect_connection(&client, DAT_CONNECTION_EVENT_BROKEN);
}

TEST(local, disconnecting_recalls_a_loan)
{
	struct process child = send_to_frozen_peer();

	CHECK_OK(dat_ep_disconnect(client.ep, DAT_CLOSE_ABRUPT_FLAG));
	expect_status(client.request_evd, 1, DAT_DTO_ERR_FLUSHED);
	reuse_memory_and_thaw(child);
}

TEST(local, a_long_send_waits_for_its_receive)
{
	open_pair();
	replace_buffer(&client, 3 * LONG, DAT_MEM_PRIV_ALL_FLAG);
	replace_buffer(&server, 3 * LONG, DAT_MEM_PRIV_ALL_FLAG);
	connect_sides(&client, &server);
	fill(client.buffer.bytes, 3 * LONG, 1);
	post_send(&client, 0, 3 * LONG, 1);
	expect_quiet(client.request_evd);
	post_recv(&server, 0, 3 * LONG, 2);
	expect_receive(&server, 2, 3 * LONG);
	expect_request(&client, 1, 3 * LONG);
	check_filled(server.buffer.bytes, 3 * LONG, 1);
}

TEST(local, a_long_write_past_its_region_is_the_one_to_fail)
{
	open_pair();
	replace_buffer(&client, LONG + 1, DAT_MEM_PRIV_ALL_FLAG);
	replace_buffer(&server, LONG / 2, DAT_MEM_PRIV_ALL_FLAG);
	connect_sides(&client, &server);
	post_write(&client, &server.buffer, 0, LONG / 2, 1);
	post_write(&client, &server.buffer, 0, LONG + 1, 2);
	expect_request(&client, 1, LONG / 2);
	expect_access_refused(2);
}
