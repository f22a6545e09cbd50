/* What the connection manager and the device may legally say, although Soft-RoCE does not. */
#include <errno.h>
#include <unistd.h>

#include "test/fault/interposer/rdma.h"

#include "test/fixture/fixture.h"

static const char *fail_to_connect(enum rdma_cm_event_type type, int status, unsigned event)
{
	const char *log;

	quirks.reject_event = type;
	quirks.reject_status = status;
	begin_capture(STDERR_FILENO);
	CHECK_OK(try_connect(&client, &server, DAT_TIMEOUT_INFINITE, 0, NULL));
	CHECK_EQ(expect_connection(&client, event).private_data_size, 0);
	log = end_capture();
	CHECK_EQ(count_lines(log), 1);
	CHECK_OK(dat_ep_reset(client.ep));
	return log;
}

static void open_with_no_listener(void)
{
	open_pair();
	server.qualifier = free_qualifier(&server);
}

TEST(refusal, each_reject_reason_is_logged_in_words)
{
	/* From reason 1. The last is one that InfiniBand has not defined. */
	static const char *const words[] = {
		"no queue pair",
		"no end-to-end context",
		"out of resources",
		"gave up waiting",
		"does not support",
		"no longer knows",
		"this instance",
		"nobody listens",
		"transport service",
		"stale connection",
		"reliable datagram",
		"the path's GID",
		"the path's LID",
		"the path's service level",
		"the path's traffic class",
		"the path's hop limit",
		"the path's packet rate",
		"alternate path's GID",
		"alternate path's LID",
		"alternate path's service level",
		"alternate path's traffic class",
		"alternate path's hop limit",
		"alternate path's packet rate",
		"port and connection manager",
		"another port",
		"MTU",
		"RDMA reads",
		"no room for the request",
		"receiver-not-ready",
		"duplicate",
		"version",
		"the path's flow label",
		"alternate path's flow label",
		"refused the request",
	};

	open_with_no_listener();
	for (int i = 0; i < COUNT_OF(words); i++) {
		const char *log = fail_to_connect(RDMA_CM_EVENT_REJECTED, i + 1,
						  DAT_CONNECTION_EVENT_NON_PEER_REJECTED);

		CHECK_CONTAINS(log, "NON_PEER_REJECTED");
		CHECK_CONTAINS(log, words[i]);
	}
}

TEST(refusal, each_failure_of_the_handshake_has_its_event)
{
	static const struct {
		enum rdma_cm_event_type type;
		int status;
		unsigned event;
		const char *words;
	} rows[] = {
#define ROW(type, status, event, words)                                                            \
	{ RDMA_CM_EVENT_##type, status, DAT_CONNECTION_EVENT_##event, words }
		ROW(ADDR_ERROR, -ETIMEDOUT, UNREACHABLE, "no host answers"),
		ROW(ADDR_ERROR, -ENETUNREACH, UNREACHABLE, "from this adapter"),
		ROW(ROUTE_ERROR, -EINVAL, UNREACHABLE, "no route"),
		ROW(REJECTED, -ECONNREFUSED, NON_PEER_REJECTED, "nobody listens"),
		ROW(REJECTED, -ECONNRESET, NON_PEER_REJECTED, "refused the request"),
		ROW(UNREACHABLE, -ETIMEDOUT, TIMED_OUT, "did not answer"),
		ROW(UNREACHABLE, -EHOSTUNREACH, UNREACHABLE, "cannot be reached"),
		ROW(CONNECT_ERROR, -ECONNREFUSED, NON_PEER_REJECTED, "nobody listens"),
		ROW(CONNECT_ERROR, -EHOSTUNREACH, UNREACHABLE, "cannot be reached"),
		ROW(CONNECT_ERROR, -EPROTO, NON_PEER_REJECTED, "handshake went wrong"),
		ROW(DEVICE_REMOVAL, 0, NON_PEER_REJECTED, "device is gone"),
	};

	open_with_no_listener();
	for (int i = 0; i < COUNT_OF(rows); i++)
		CHECK_CONTAINS(fail_to_connect(rows[i].type, rows[i].status, rows[i].event),
			       rows[i].words);
	connect_sides(&client, &server);
}

TEST(keys, two_regions_with_one_key_work_and_are_freed_in_either_order)
{
	open_connected();
	for (int first = 0; first < 2; first++) {
		struct buffer twins[2] = { new_buffer(&client, KIB, DAT_MEM_PRIV_ALL_FLAG) };
		struct side user = client;

		quirks.regions_are_shared = true;
		twins[1] = register_memory(&client, twins[0].bytes, KIB, DAT_MEM_PRIV_ALL_FLAG);
		quirks.regions_are_shared = false;
		CHECK_EQ(twins[1].key, twins[0].key);
		user.buffer = twins[0];
		check_connected(&user, &server);
		CHECK_OK(dat_lmr_free(twins[first].lmr));
		check_connected(&user, &server);
		CHECK_OK(dat_lmr_free(twins[!first].lmr));
		CHECK_ERROR(try_send(&user, 0, 8, 1, 0), DAT_PRIVILEGES_VIOLATION);
	}
	CHECK_OK(dat_ep_free(client.ep));
	expect_connection(&server, DAT_CONNECTION_EVENT_DISCONNECTED);
}
