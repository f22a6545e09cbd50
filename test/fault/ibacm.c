/* Connecting while a stand-in for ibacm, the path cache, answers librdmacm's questions. */
#include <infiniband/sa.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "test/fault/interposer/rdma.h"

#include "test/fault/guest.h"
#include "test/fault/leaks.h"
#include "test/fault/qp.h"
#include "test/fixture/fixture.h"

#define SOCKET_PATH "/run/ibacm.sock"

enum {
	PROTOCOL_VERSION = 1,
	OPCODE_RESOLVE = 1,
	OPCODE_REPLY = 0x80,
	STATUS_NO_DATA = 3,
	ENTRY_IPV4 = 2,
	ENTRY_PATH = 0x10,
	ENTRY_IS_SOURCE = 1,
	EXACTLY = 0x80, /* a path's selector for its MTU, rate and lifetime */
};

/* In host byte order, but for what an entry holds. */
struct message {
	struct header {
		uint8_t version, opcode, status, unused[3];
		uint16_t length;
		uint64_t transaction;
	} header;
	struct entry {
		uint32_t flags;
		uint16_t type, reserved;
		union {
			uint8_t address[64];
			struct ibv_path_record path;
		};
	} entries[8];
};

enum mood {
	GIVES_PATH,
	GIVES_ERROR,
	STALLS
};

/* Shared with the server's process. */
static struct acm {
	int listener;
	_Atomic(enum mood) mood;
	atomic_int questions;
} * acm;

static struct entry path_between(const struct entry *ends)
{
	struct entry entry = {
		.flags = IBV_PATH_FLAG_GMP | IBV_PATH_FLAG_PRIMARY | IBV_PATH_FLAG_BIDIRECTIONAL,
		.type = ENTRY_PATH,
		.path = { .flowlabel_hoplimit = htonl(64),
			  .reversible_numpath = IBV_PATH_RECORD_REVERSIBLE | 1,
			  .pkey = 0xffff,
			  .mtu = EXACTLY | IBV_MTU_512,
			  .rate = EXACTLY | IBV_RATE_10_GBPS,
			  .packetlifetime = EXACTLY | 18 },
	};

	for (int i = 0; i < 2; i++) {
		uint8_t *gid =
			ends[i].flags & ENTRY_IS_SOURCE ? entry.path.sgid.raw : entry.path.dgid.raw;

		CHECK_EQ(ends[i].type, ENTRY_IPV4);
		gid[10] = gid[11] = 0xff;
		memcpy(gid + 12, ends[i].address, 4);
	}
	return entry;
}

static void reply(int fd, struct message *message)
{
	struct header *header = &message->header;

	header->opcode |= OPCODE_REPLY;
	header->length = sizeof(*header);
	if (acm->mood == GIVES_PATH) {
		message->entries[0] = path_between(message->entries);
		header->length += sizeof(struct entry);
	} else {
		header->status = STATUS_NO_DATA;
	}
	CHECK_EQ(send(fd, message, header->length, MSG_NOSIGNAL), header->length);
}

static void serve(struct process parent)
{
	int fd = accept(acm->listener, NULL, NULL);
	struct message message;
	ssize_t size;

	(void)parent;
	while ((size = recv(fd, &message, sizeof(message), 0)) > 0) {
		CHECK_EQ(size, sizeof(struct header) + 2 * sizeof(struct entry));
		CHECK_EQ(message.header.length, size);
		CHECK_EQ(message.header.version, PROTOCOL_VERSION);
		CHECK_EQ(message.header.opcode, OPCODE_RESOLVE);
		acm->questions++;
		AWAIT(acm->mood != STALLS);
		reply(fd, &message);
	}
}

static void remove_socket(void)
{
	unlink(SOCKET_PATH);
}

static void start_acm(enum mood mood)
{
	struct sockaddr_un address = { AF_UNIX, SOCKET_PATH };

	need_guest();
	/* What a test that failed has left. */
	remove_socket();
	acm = shared_memory(sizeof(*acm));
	acm->mood = mood;
	acm->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	CHECK_EQ(bind(acm->listener, (struct sockaddr *)&address, sizeof(address)), 0);
	CHECK_EQ(listen(acm->listener, 1), 0);
	start_process(serve);
	atexit(remove_socket);
}

TEST(ibacm, its_path_is_used)
{
	start_acm(GIVES_PATH);
	open_connected();
	CHECK_EQ(acm->questions, 1);
	CHECK_BOTH_QPS(path_mtu, IBV_MTU_512);
	transfer(&client, &server, 10000);
}

TEST(ibacm, an_error_falls_back_to_the_kernel)
{
	start_acm(GIVES_ERROR);
	open_connected();
	CHECK_EQ(acm->questions, 1);
	CHECK_BOTH_QPS(path_mtu, IBV_MTU_4096);
	transfer(&client, &server, 10000);
}

/* The server says nothing until the end, so a call that waited for it would never return. */
TEST(ibacm, a_stall_costs_only_the_callers_timeout)
{
	struct side timed, aborted, freed, closed;
	struct residue usual;

	start_acm(GIVES_PATH);
	open_connected();
	close_pair();
	usual = measure_residue();
	open_connected();
	timed = sibling(&client), aborted = sibling(&client);
	freed = sibling(&client), closed = sibling(&client);

	acm->mood = STALLS;
	CHECK_OK(try_connect(&closed, &server, DAT_TIMEOUT_INFINITE, 0, NULL));
	AWAIT(acm->questions == 3);
	CHECK_OK(try_connect(&aborted, &server, DAT_TIMEOUT_INFINITE, 0, NULL));
	CHECK_OK(try_connect(&freed, &server, DAT_TIMEOUT_INFINITE, 64, client.buffer.bytes));
	CHECK_OK(try_connect(&timed, &server, 300000, 0, NULL));
	expect_connection(&timed, DAT_CONNECTION_EVENT_TIMED_OUT);
	check_connected(&client, &server);
	CHECK_OK(dat_ep_disconnect(aborted.ep, DAT_CLOSE_ABRUPT_FLAG));
	expect_connection(&aborted, DAT_CONNECTION_EVENT_DISCONNECTED);
	CHECK_OK(dat_ep_free(freed.ep));
	expect_empty(server.cr_evd);
	close_pair();
	open_pair();

	acm->mood = GIVES_PATH;
	connect_sides(&client, &server);
	close_pair();
	check_residue(usual);
}
