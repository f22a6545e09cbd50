/* Strangers and old peers on scm's socket. */
#include <arpa/inet.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "test/fixture/fixture.h"

enum {
	HEADER = 148,
	LONG_HEADER = 150,
	REQ = 1,
	CONSUMER_REJECT = 3,
	REJECT = 4,
	STRANGERS = 300,
};

static struct sockaddr_in port_of_server(void)
{
	struct sockaddr_in address = server.address.v4;

	address.sin_port = htons((uint16_t)(server.qualifier + 1000));
	return address;
}

static int new_socket(void)
{
	struct timeval patience = { .tv_sec = deadline_seconds };
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	CHECK_EQ(setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)), 0);
	return fd;
}

static int dial(void)
{
	struct sockaddr_in address = port_of_server();
	int fd = new_socket();

	CHECK_EQ(connect(fd, (struct sockaddr *)&address, sizeof(address)), 0);
	return fd;
}

static void put(int fd, const void *bytes, size_t size)
{
	CHECK_EQ(send(fd, bytes, size, MSG_NOSIGNAL), size);
}

static void expect_closed(int fd)
{
	char byte;
	ssize_t count = recv(fd, &byte, 1, 0);

	CHECK(count == 0 || (count < 0 && errno == ECONNRESET));
	close(fd);
}

/* With three bytes of private data. Returns its size. */
static size_t compose(uint8_t *wire, int version, int op, size_t header, const char *data)
{
	memset(wire, 0, header);
	wire[1] = version;
	wire[3] = op;
	wire[17] = 3;
	memcpy(wire + header, data, 3);
	return header + 3;
}

static void open_listener(void)
{
	open_pair();
	CHECK(on_scm(&server));
	start_listening(&server);
}

TEST(scm, takes_each_version_and_answers_in_its_length)
{
	static const struct {
		int version;
		size_t header, answer, first_piece;
	} requests[] = {
		{ 6, LONG_HEADER, LONG_HEADER, 149 }, { 7, LONG_HEADER, LONG_HEADER, 2 },
		{ 8, HEADER, HEADER, 100 },	      { 9, HEADER, HEADER, 150 },
		{ 9, LONG_HEADER, HEADER, 0 },	      { 10, HEADER, HEADER, 0 },
	};

	open_listener();
	for (int i = 0; i < COUNT_OF(requests); i++) {
		uint8_t wire[200];
		size_t size = compose(wire, requests[i].version, REQ, requests[i].header, "ask");
		size_t first = requests[i].first_piece;
		int fd = dial();
		DAT_CR_HANDLE cr;

		put(fd, wire, first);
		expect_quiet(server.cr_evd);
		put(fd, wire + first, size - first);
		cr = expect_cr(&server);
		CHECK_EQ(query_cr(cr).private_data_size, 3);
		CHECK_BYTES(query_cr(cr).private_data, "ask", 3);
		CHECK_OK(dat_cr_reject(cr, 2, "no"));
		CHECK_EQ(recv(fd, wire, sizeof(wire), MSG_WAITALL), requests[i].answer + 2);
		CHECK_EQ(wire[3], CONSUMER_REJECT);
		CHECK_BYTES(wire + requests[i].answer, "no", 2);
		close(fd);
	}
}

TEST(scm, refuses_in_words_when_its_service_point_is_full)
{
	uint8_t wire[200];
	DAT_RSP_HANDLE rsp;
	int fd;

	open_pair();
	server.qualifier = free_qualifier(&server);
	CHECK_OK(dat_rsp_create(server.ia, server.qualifier, server.ep, server.cr_evd, &rsp));
	CHECK_OK(try_connect(&client, &server, DAT_TIMEOUT_INFINITE, 0, NULL));
	expect_cr(&server);
	fd = dial();
	put(fd, wire, compose(wire, 9, REQ, HEADER, "ask"));
	CHECK_EQ(recv(fd, wire, sizeof(wire), MSG_WAITALL), HEADER);
	CHECK_EQ(wire[3], REJECT);
}

TEST(scm, dials_an_old_listener_again_with_the_long_header)
{
	int listener = new_socket(), fd;
	struct sockaddr_in address;
	DAT_CONNECTION_EVENT_DATA reject;
	uint8_t wire[200];

	open_pair();
	server.qualifier = free_qualifier(&server);
	address = port_of_server();
	CHECK_EQ(bind(listener, (struct sockaddr *)&address, sizeof(address)), 0);
	CHECK_EQ(listen(listener, 1), 0);
	CHECK_OK(try_connect(&client, &server, DAT_TIMEOUT_INFINITE, 3, "ask"));
	fd = accept(listener, NULL, NULL);
	CHECK_EQ(recv(fd, wire, sizeof(wire), 0), HEADER + 3);
	close(fd);
	fd = accept(listener, NULL, NULL);
	CHECK_EQ(recv(fd, wire, sizeof(wire), 0), LONG_HEADER + 3);
	CHECK_BYTES(wire + LONG_HEADER, "ask", 3);
	put(fd, wire, compose(wire, 7, CONSUMER_REJECT, LONG_HEADER, "nay"));
	reject = expect_connection(&client, DAT_CONNECTION_EVENT_PEER_REJECTED);
	CHECK_EQ(reject.private_data_size, 3);
	CHECK_BYTES(reject.private_data, "nay", 3);
}

TEST(scm, drops_rubbish_at_once_and_says_so_once)
{
	static const char *const rubbish[] = { "GET / HTTP/1.0\r\n\r\n", "SSH-2.0-x\r\n" };
	uint8_t wire[200];
	int fd;

	lengthen_timeouts();
	open_listener();
	begin_capture(STDERR_FILENO);
	for (int i = 0; i < COUNT_OF(rubbish) + 3; i++) {
		fd = dial();
		compose(wire, i == 2 ? 5 : 9, i == 3 ? REJECT : REQ, HEADER, "ask");
		wire[16] = i == 4; /* a length that is too great */
		if (i < COUNT_OF(rubbish))
			put(fd, rubbish[i], strlen(rubbish[i]));
		else
			put(fd, wire, HEADER + 3);
		expect_closed(fd);
	}
	CHECK_EQ(count_lines(end_capture()), 1);
	expect_empty(server.cr_evd);
	connect_sides(&client, &server);
}

TEST(scm, a_crowd_of_strangers_holds_few_descriptors_and_delays_nobody)
{
	struct side active, passive;
	int before;

	lengthen_timeouts();
	open_listener();
	connect_sides(&client, &server);
	active = sibling(&client);
	passive = sibling(&server);
	before = count_descriptors();
	for (int i = 0; i < STRANGERS; i++)
		put(dial(), "\0", i % 2);
	connect_sides(&active, &passive);
	check_connected(&active, &passive);
	check_connected(&client, &server);
	CHECK_AT_MOST(count_descriptors() - before - STRANGERS, 32 + 2);
}

TEST(scm, a_stranger_that_stops_is_dropped_in_time)
{
	int silent, halting;

	setenv("DAPL_TCP_HANDSHAKE_TIMEOUT_MS", "300", 1);
	open_listener();
	silent = dial();
	halting = dial();
	put(halting, "\0\x09\0\x01", 4);
	expect_closed(halting);
	expect_closed(silent);
	expect_empty(server.cr_evd);
}
