/* The scenarios in which each call is failed in turn. */
#include <stdlib.h>
#include <string.h>

#include "test/fault/session.h"
#include "test/fixture/fixture.h"

#define BUFFER_SIZE (16 * KIB)
#define BULK_SIZE   (4 * MIB)
#define SHORT_DATA  8
#define UD_HEADER   40

static void open_and_close(void)
{
	open_session(BUFFER_SIZE);
	close_session();
}

TEST(failing, open)
{
	sweep((struct sweep){ .scenario = open_and_close, .stages = OPENING, .floor = 19 });
}

static void sweep_first_open(const char *dat_conf)
{
	use_dat_conf(dat_conf);
	sweep((struct sweep){ open_and_close, OPENING, .floor = 24, .first_use = true });
}

/* Reading the file is the same for both providers, and slow in an emulator. */
TEST(tcp_failing, first_open_of_a_name_in_dat_conf)
{
	adapter = "ours";
	sweep_first_open(
		"ours u2.0 nonthreadsafe default libdapltcp.so.2 dapl.2.0 \"lo 0\" \"\"\n");
}

TEST(failing, first_open_of_a_built_in_name)
{
	sweep_first_open("");
}

static void ignore_event(void *data, DAT_EVD_HANDLE evd)
{
	(void)data;
	(void)evd;
}

static void make_objects(void)
{
	DAT_LMR_HANDLE lmrs[20];
	DAT_CNO_HANDLE cno;
	DAT_EVD_HANDLE evd;
	DAT_RSP_HANDLE rsp;
	DAT_FD fd;

	open_session(BUFFER_SIZE);
	server.qualifier = free_qualifier(&server);
	enter_stage(PREPARING);
	PERSIST(dat_cno_fd_create(client.ia, &fd, &cno));
	PERSIST(dat_evd_create(client.ia, 4, cno, DAT_EVD_SOFTWARE_FLAG, &evd));
	PERSIST(dat_cno_modify_agent(cno, (DAT_OS_WAIT_PROXY_AGENT){ NULL, ignore_event }));
	PERSIST(dat_evd_resize(evd, 1000));
	PERSIST(try_software_event(evd, 7));
	expect_software_event(evd, 7);
	make_ep(&server, NULL, NULL);
	PERSIST(dat_ep_modify(server.ep, DAT_EP_FIELD_EP_ATTR_MAX_RECV_DTOS,
			      &(DAT_EP_PARAM){ .ep_attr.max_recv_dtos = 100 }));
	PERSIST(dat_rsp_create(server.ia, server.qualifier, server.ep, server.cr_evd, &rsp));
	PERSIST(dat_rsp_free(rsp));
	/* Enough to make the table of keys grow. */
	for (int i = 0; i < COUNT_OF(lmrs); i++) {
		enter_stage(i < 2 || i > 13 ? PREPARING : OPENING);
		PERSIST(dat_lmr_create(
			client.ia, DAT_MEM_TYPE_LMR,
			(DAT_REGION_DESCRIPTION){ .for_lmr_handle = client.buffer.lmr }, 0,
			client.pz, DAT_MEM_PRIV_ALL_FLAG, DAT_VA_TYPE_VA, &lmrs[i], NULL, NULL,
			NULL, NULL));
	}
	abandon_session();
}

TEST(failing, objects)
{
	sweep((struct sweep){ .scenario = make_objects, .stages = PREPARING, .floor = 26 });
}

static struct conversation conversation;
static size_t buffer_size = BUFFER_SIZE;

static void talk(void)
{
	open_session(buffer_size);
	enter_stage(PREPARING);
	make_ep(&client, NULL, NULL);
	make_ep(&server, NULL, NULL);
	converse(conversation);
	if (conversation.stays_connected)
		abandon_session();
	else
		close_session();
}

static void sweep_talk(unsigned stages, int floor, struct conversation new_conversation)
{
	conversation = new_conversation;
	sweep((struct sweep){ .scenario = talk, .stages = stages, .floor = floor });
}

static bool send_to_posted_receive(size_t length)
{
	static unsigned seed;

	memset(client.buffer.bytes, (int)++seed, length);
	fill(client.buffer.bytes, 8, seed);
	POST(try_send(&client, 0, length, cookie, 0));
	if (!await_operations())
		return false;
	CHECK_BYTES(server.buffer.bytes, client.buffer.bytes, length);
	return true;
}

static bool send_message(void)
{
	POST(try_recv(&server, 0, 100, cookie, 0));
	return send_to_posted_receive(100);
}

TEST(failing, connect_and_disconnect)
{
	/* So that these are passed on too. */
	setenv("DAPL_CM_TOS", "32", 1);
	sweep_talk(PREPARING | CONNECTING | DISCONNECTING | CLOSING, 54,
		   (struct conversation){ SHORT_DATA, .work = send_message });
}

TEST(failing, connect_with_64_bytes)
{
	sweep_talk(CONNECTING, 45, (struct conversation){ 64, .work = send_message });
}

TEST(failing, reject)
{
	sweep_talk(CONNECTING, 36, (struct conversation){ SHORT_DATA, .rejected = true });
}

static union ia_address servers_port(void)
{
	union ia_address address = server.address;

	address.v4.sin_port = htons((uint16_t)server.qualifier);
	return address;
}

static DAT_RETURN connect_in_common(DAT_COUNT size, void *data)
{
	union ia_address address = servers_port();

	return dat_ep_common_connect(client.ep, &address.any, DAT_TIMEOUT_INFINITE, size, data);
}

/* The request comes to a service point that makes an endpoint for it, and is handed to a CSP. */
static void take_a_detour(void)
{
	DAT_COMM comm = { AF_INET, SOCK_STREAM, IPPROTO_TCP };
	union ia_address address;
	DAT_CSP_HANDLE csp;

	open_session(BUFFER_SIZE);
	make_ep(&client, NULL, NULL);
	make_ep(&server, NULL, NULL);
	server.qualifier = free_qualifier(&server);
	address = servers_port();
	enter_stage(PREPARING);
	PERSIST(dat_csp_create(server.ia, &comm, &address.any, server.cr_evd, &csp));
	converse((struct conversation){
		SHORT_DATA, .work = send_message, .connect = connect_in_common,
		.psp_flags = DAT_PSP_PROVIDER_FLAG, .handoff = server.qualifier });
	PERSIST(dat_csp_free(csp));
	close_session();
}

TEST(failing, common_connect_and_handoff)
{
	sweep((struct sweep){ take_a_detour, PREPARING | CONNECTING, .floor = 45 });
}

static DAT_EP_HANDLE original;
static DAT_CNO_HANDLE notifier;

static DAT_RETURN duplicate(DAT_COUNT size, void *data)
{
	return dat_ep_dup_connect(client.ep, original, DAT_TIMEOUT_INFINITE, size, data,
				  DAT_QOS_BEST_EFFORT);
}

static bool send_and_wait_on_cno(void)
{
	DAT_EVD_HANDLE ready;

	PERSIST(dat_evd_modify_cno(server.recv_evd, notifier));
	POST(try_recv(&server, 0, 8, cookie, 0));
	POST(try_send(&client, 0, 8, cookie, 0));
	PERSIST(dat_cno_wait(notifier, DEADLINE_US, &ready));
	CHECK_EQ(ready, server.recv_evd);
	return await_operations();
}

static void connect_a_duplicate(void)
{
	struct side active, passive;

	open_session(BUFFER_SIZE);
	notifier = new_cno(&server);
	make_listener(DAT_PSP_CONSUMER_FLAG);
	active = stranger_to(&client);
	passive = stranger_to(&server);
	CHECK_OK(try_connect(&active, &server, DAT_TIMEOUT_INFINITE, 0, NULL));
	accept_connection(expect_cr(&server), &active, &passive);
	original = active.ep;
	make_ep(&client, NULL, NULL);
	make_ep(&server, NULL, NULL);
	converse((struct conversation){ SHORT_DATA, .work = send_and_wait_on_cno,
					.connect = duplicate });
	abandon_session();
}

TEST(failing, dup_connect_and_cno_wait)
{
	sweep((struct sweep){ connect_a_duplicate, CONNECTING | WORKING, .floor = 30 });
}

static bool send_before_receive(void)
{
	size_t length = buffer_size;

	memset(server.buffer.bytes, 0, length);
	memset(client.buffer.bytes, 0x5a, length);
	POST(try_send(&client, 0, length, cookie, 0));
	/* Its answer is behind the send, so that the send cannot wait in the socket. */
	POST(try_read(&server, &client.buffer, 0, 8, cookie, 0));
	take_event();
	POST(try_recv(&server, 0, length, cookie, 0));
	if (!await_operations())
		return false;
	CHECK_BYTES(server.buffer.bytes, client.buffer.bytes, length);
	return true;
}

static bool write_and_read(void)
{
	size_t half = buffer_size / 2;
	uint64_t suppressed = new_optional_operation();

	memset(client.buffer.bytes, 0x11, buffer_size);
	memset(server.buffer.bytes, 0x22, buffer_size);
	PERSIST(try_write(&client, &server.buffer, 0, 8, suppressed, DAT_COMPLETION_SUPPRESS_FLAG));
	POST(try_write(&client, &server.buffer, 8, half - 8, cookie, 0));
	POST(try_read(&client, &server.buffer, half, half, cookie, 0));
	if (!await_operations())
		return false;
	CHECK_BYTES(server.buffer.bytes, client.buffer.bytes, buffer_size);
	CHECK(server.buffer.bytes[0] == 0x11 && client.buffer.bytes[half] == 0x22);
	return true;
}

static bool use_extensions(void)
{
	uint64_t *result = (uint64_t *)client.buffer.bytes, *sum = (uint64_t *)server.buffer.bytes;

	*sum = 40;
	POST(dat_ib_post_fetch_and_add(client.ep, 2, LOCAL(client.buffer, 0, 8), COOKIE(cookie),
				       REMOTE(server.buffer, 0, 8), 0));
	POST(try_recv(&server, 0, 0, cookie, 0));
	POST(dat_ib_post_rdma_write_immed(client.ep, 1, LOCAL(client.buffer, 8, 8), COOKIE(cookie),
					  REMOTE(server.buffer, 8, 8), 5, 0));
	if (!await_operations())
		return false;
	CHECK_EQ(*result, 40);
	CHECK_EQ(*sum, 42);
	return true;
}

static bool move_data(void)
{
	return send_message() && send_before_receive() && write_and_read() && use_extensions();
}

TEST(failing, transfer)
{
	sweep_talk(WORKING, 16, (struct conversation){ SHORT_DATA, .work = move_data });
}

/* More than a socket takes at once, and in frames that must be whole before they are placed. */
TEST(tcp_failing, bulk_transfer_with_crc)
{
	setenv("DAPL_TCP_CRC", "1", 1);
	buffer_size = BULK_SIZE;
	conversation = (struct conversation){ SHORT_DATA, .work = send_before_receive };
	sweep((struct sweep){ talk, WORKING, .floor = 12, .turns = 5 });
}

static bool leave_work_posted(void)
{
	post_send(&client, 0, buffer_size, new_optional_operation());
	CHECK_OK(try_send(&client, 0, 8, new_optional_operation(), DAT_COMPLETION_SUPPRESS_FLAG));
	return true;
}

/* A region that the device refuses to deregister is beyond the help of a close. */
TEST(failing, abrupt_close_with_work_posted)
{
	/* With shared memory no socket lingers, and a close has little that can fail. */
	bool shares_memory = strcmp(adapter, "tcp-lo") == 0 && !getenv("DAPL_TCP_SHM");

	conversation = (struct conversation){ SHORT_DATA, .work = leave_work_posted,
					      .stays_connected = true };
	sweep((struct sweep){ talk, CLOSING, .floor = shares_memory ? 1 : 8,
			      .spared = "ibv_dereg_mr" });
}

static DAT_SRQ_HANDLE srq;

/* The buffer outlasts a connection that fails before taking it. */
static bool send_to_srq(void)
{
	uint64_t buffer = new_optional_operation();
	DAT_EVENT event;

	PERSIST(dat_srq_post_recv(srq, 1, LOCAL(server.buffer, 0, 100), COOKIE(buffer)));
	PERSIST(dat_srq_resize(srq, 600));
	PERSIST(dat_srq_set_lw(srq, 1));
	fill(client.buffer.bytes, 100, 1);
	POST(try_send(&client, 0, 100, cookie, 0));
	do
		event = take_event();
	while (event.event_number == DAT_DTO_COMPLETION_EVENT &&
	       event.event_data.dto_completion_event_data.ep_handle != server.ep);
	if (!await_operations() || event.event_number != DAT_DTO_COMPLETION_EVENT)
		return false;
	check_filled(server.buffer.bytes, 100, 1);
	return true;
}

static void talk_through_srq(void)
{
	DAT_EP_ATTR attr;

	open_session(BUFFER_SIZE);
	make_ep(&client, NULL, NULL);
	attr = query_ep(client.ep).ep_attr;
	enter_stage(PREPARING);
	PERSIST(dat_srq_create(server.ia, server.pz,
			       &(DAT_SRQ_ATTR){ .max_recv_dtos = 300, .max_recv_iov = 1 }, &srq));
	make_ep(&server, &attr, srq);
	converse((struct conversation){ SHORT_DATA, .work = send_to_srq });
	PERSIST(dat_ep_free(server.ep));
	server.ep = NULL;
	PERSIST(dat_srq_free(srq));
	close_session();
}

TEST(failing, srq)
{
	sweep((struct sweep){ .scenario = talk_through_srq,
			      .stages = PREPARING | CONNECTING | WORKING | DISCONNECTING,
			      .floor = 56 });
}

static bool write_through(DAT_RMR_HANDLE rmr, struct buffer *window)
{
	static unsigned seed;

	POST(dat_rmr_bind(rmr, window->lmr, LOCAL(*window, 0, 100), DAT_MEM_PRIV_REMOTE_WRITE_FLAG,
			  DAT_VA_TYPE_VA, server.ep, COOKIE(cookie), 0, &window->remote_key));
	if (!await_operations())
		return false;
	fill(client.buffer.bytes, 100, ++seed);
	POST(try_write(&client, window, 0, 100, cookie, 0));
	if (!await_operations())
		return false;
	check_filled(window->bytes, 100, seed);
	return true;
}

static bool invalidate(const struct buffer *window)
{
	POST(try_recv(&server, 0, 8, cookie, 0));
	POST(dat_ep_post_send_with_invalidate(client.ep, 1, LOCAL(client.buffer, 0, 8),
					      COOKIE(cookie), 0, DAT_TRUE, window->remote_key));
	return await_operations();
}

static bool use_windows(void)
{
	struct buffer window = server.buffer;
	DAT_RMR_HANDLE for_pz, for_ep;
	bool worked;

	PERSIST(dat_rmr_create(server.pz, &for_pz));
	PERSIST(dat_rmr_create_for_ep(server.pz, &for_ep));
	worked = write_through(for_pz, &window);
	for (int binds = 0; binds < 2 && worked; binds++)
		worked = write_through(for_ep, &window);
	worked = worked && invalidate(&window);
	PERSIST(dat_rmr_free(for_ep));
	PERSIST(dat_rmr_free(for_pz));
	return worked;
}

TEST(failing, windows)
{
	sweep_talk(WORKING, 14, (struct conversation){ SHORT_DATA, .work = use_windows });
}

/* Returns once the request and each accept have their outcomes: true if each side has an address.
 */
static bool look_up(DAT_IB_ADDR_HANDLE addresses[2])
{
	bool found[2] = { false, false };

	make_listener(DAT_PSP_CONSUMER_FLAG);
	PERSIST(try_connect(&client, &server, DAT_TIMEOUT_INFINITE, 0, NULL));
	for (int awaited = 1; awaited;) {
		DAT_EVENT event = take_event();
		DAT_IB_EXTENSION_EVENT_DATA details;

		memcpy(&details, event.event_extension_data, sizeof(details));
		if (event.event_number == (unsigned)DAT_IB_UD_CONNECTION_REQUEST_EVENT) {
			PERSIST(dat_cr_accept(event.event_data.cr_arrival_event_data.cr_handle,
					      server.ep, 0, NULL));
			awaited++;
			continue;
		}
		awaited--;
		if (event.event_number == (unsigned)DAT_IB_UD_CONNECTION_EVENT_ESTABLISHED) {
			addresses[details.type == DAT_IB_UD_PASSIVE_REMOTE_AH] = details.remote_ah;
			found[details.type == DAT_IB_UD_PASSIVE_REMOTE_AH] = true;
		} else {
			CHECK_EQ(event.event_number, DAT_IB_UD_CONNECTION_ERROR_EVENT);
		}
	}
	return found[0] && found[1];
}

static void pass_datagram(const struct side *from, const struct side *to,
			  DAT_IB_ADDR_HANDLE *address, unsigned seed)
{
	fill(from->buffer.bytes, 100, seed);
	POST(try_recv(to, 0, UD_HEADER + 100, cookie, 0));
	POST(dat_ib_post_send_ud(from->ep, 1, LOCAL(from->buffer, 0, 100), address, COOKIE(cookie),
				 0));
	CHECK(await_operations());
	check_filled(to->buffer.bytes + UD_HEADER, 100, seed);
}

static void exchange_datagrams(void)
{
	DAT_IB_ADDR_HANDLE addresses[2];
	DAT_EP_ATTR attr;

	open_session(BUFFER_SIZE);
	make_ep(&client, NULL, NULL);
	attr = query_ep(client.ep).ep_attr;
	attr.service_type = (DAT_SERVICE_TYPE)DAT_IB_SERVICE_TYPE_UD;
	replace_ep(&client, &attr);
	make_ep(&server, &attr, NULL);
	enter_stage(WORKING);
	if (!look_up(addresses)) {
		note_setback("the lookup failed");
		CHECK(look_up(addresses));
	}
	pass_datagram(&client, &server, &addresses[0], 1);
	pass_datagram(&server, &client, &addresses[1], 2);
	PERSIST(dat_ib_ud_ah_free(client.ep, &addresses[0]));
	close_session();
}

/* A failed poll ends both endpoints, which the scenarios with connections cover. */
TEST(rdma_failing, datagrams)
{
	sweep((struct sweep){ .scenario = exchange_datagrams,
			      .stages = WORKING,
			      .floor = 42,
			      .spared = "poll_cq" });
}
