/* Thousands of connections between two processes. With --verbose, it shows what they cost. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "test/stress/stress.h"

enum {
	TCP_CONNECTIONS = 8000,
	RDMA_CONNECTIONS = 1000,
	STORM = 1000,
	ATTEMPTS_AT_ONCE = 32,
	MESSAGE = 256,
};

/* Of both processes together. */
static struct cost {
	_Atomic int64_t elapsed_us, cpu_us, memory_kib;
} * cost;

static int count;
static struct side *peers; /* copies of the side, each with an endpoint of its own */

static int64_t cpu_us(void)
{
	return (int64_t)clock() * 1000000 / CLOCKS_PER_SEC;
}

/* Takes all the memory that is the test's own, so that what comes later is the library's. */
static void open_for_many(struct side *side)
{
	struct rlimit files;

	CHECK_EQ(getrlimit(RLIMIT_NOFILE, &files), 0);
	files.rlim_cur = files.rlim_max;
	CHECK_EQ(setrlimit(RLIMIT_NOFILE, &files), 0);
	open_side(side);
	replace_buffer(side, 2UL * count * MESSAGE, DAT_MEM_PRIV_ALL_FLAG);
	fill(side->buffer.bytes, side->buffer.size, 0);
	CHECK_OK(dat_evd_resize(side->cr_evd, count));
	CHECK_OK(dat_evd_resize(side->connect_evd, 2 * count));
	peers = calloc(count, sizeof(*peers));
	CHECK(peers);
	for (int i = 0; i < count; i++)
		peers[i] = *side;
}

static size_t outbox(int number)
{
	return 2UL * number * MESSAGE;
}

static size_t inbox(int number)
{
	return outbox(number) + MESSAGE;
}

static void prepare_endpoint(int number)
{
	peers[number].ep = new_ep(&peers[number], NULL);
	post_recv(&peers[number], inbox(number), MESSAGE, number);
}

static void ask(int number, const struct side *passive)
{
	prepare_endpoint(number);
	CHECK_OK(try_connect(&peers[number], passive, DAT_TIMEOUT_INFINITE, sizeof(number),
			     &number));
}

static void accept_next(void)
{
	DAT_CR_HANDLE cr = expect_cr(&server);
	int number = *(const int *)query_cr(cr).private_data;

	prepare_endpoint(number);
	CHECK_OK(dat_cr_accept(cr, peers[number].ep, 0, NULL));
}

static void expect_events(const struct side *side, int events, DAT_EVENT_NUMBER number)
{
	while (events--)
		expect_event(side->connect_evd, number);
}

static int take_success(DAT_EVD_HANDLE evd)
{
	DAT_DTO_COMPLETION_EVENT_DATA dto =
		expect_event(evd, DAT_DTO_COMPLETION_EVENT).event_data.dto_completion_event_data;

	CHECK_EQ(dto.status, DAT_DTO_SUCCESS);
	CHECK_EQ(dto.ep_handle, peers[dto.user_cookie.as_64].ep);
	return (int)dto.user_cookie.as_64;
}

/* Each connection carries a message of its own each way. */
static void exchange(const struct side *side)
{
	for (int i = 0; i < count; i++) {
		fill(side->buffer.bytes + outbox(i), MESSAGE, i);
		post_send(&peers[i], outbox(i), MESSAGE, i);
	}
	for (int i = 0; i < count; i++) {
		int number = take_success(side->recv_evd);

		check_filled(side->buffer.bytes + inbox(number), MESSAGE, number);
		take_success(side->request_evd);
	}
}

static void connect_all(const struct side *passive, int at_once)
{
	for (int i = 0; i < count; i++) {
		if (i >= at_once)
			expect_events(&client, 1, DAT_CONNECTION_EVENT_ESTABLISHED);
		ask(i, passive);
	}
	expect_events(&client, at_once, DAT_CONNECTION_EVENT_ESTABLISHED);
}

static void accept_all(useconds_t pause)
{
	for (int i = 0; i < count; i++) {
		if (pause)
			usleep(pause);
		accept_next();
	}
	expect_events(&server, count, DAT_CONNECTION_EVENT_ESTABLISHED);
}

static void close_all(struct side *side)
{
	for (int i = 0; side == &client && i < count; i++)
		CHECK_OK(dat_ep_disconnect(peers[i].ep, DAT_CLOSE_GRACEFUL_FLAG));
	expect_events(side, count, DAT_CONNECTION_EVENT_DISCONNECTED);
	expect_empty(side->connect_evd);
	for (int i = 0; i < count; i++)
		CHECK_OK(dat_ep_free(peers[i].ep));
	dismantle_side(side);
	free(peers);
}

static bool storm;

/* The life of all the connections, at either end. */
static void live(struct side *side, struct process other)
{
	int64_t began, cpu, memory;
	struct side passive;

	open_for_many(side);
	if (side == &server) {
		start_listening(&server);
		tell(other, &server, sizeof(server));
	} else {
		hear(other, &passive, sizeof(passive));
	}
	meet(other);
	memory = resident_kib();
	began = now_us();
	cpu = cpu_us();
	if (side == &server)
		accept_all(storm ? 2000 : 0);
	else
		connect_all(&passive, storm ? count : ATTEMPTS_AT_ONCE);
	exchange(side);
	cost->memory_kib += resident_kib() - memory;
	meet(other);
	close_all(side);
	cost->cpu_us += cpu_us() - cpu;
	meet(other);
	cost->elapsed_us = now_us() - began;
}

static void be_server(struct process other)
{
	live(&server, other);
}

static void be_client(struct process test)
{
	struct process other = start_process(be_server);

	(void)test;
	live(&client, other);
	join_process(other);
}

/* In new processes, so that one measurement leaves nothing for the next. */
static const struct cost *measure(int connections)
{
	count = connections;
	cost = shared_memory(sizeof(*cost));
	join_process(start_process(be_client));
	printf("%5d connections: %8.3f s, %8.3f s of CPU, %7ld KiB\n", count,
	       (double)cost->elapsed_us / 1e6, (double)cost->cpu_us / 1e6, cost->memory_kib);
	fflush(stdout);
	return cost;
}

static int most_connections(void)
{
	bool tcp = !strncmp(adapter, "tcp-", 4);
	struct rlimit files;

	CHECK_EQ(getrlimit(RLIMIT_NOFILE, &files), 0);
	if (tcp && files.rlim_max < TCP_CONNECTIONS + 100)
		skip("the hard limit on open files is too low");
	return tcp ? TCP_CONNECTIONS : RDMA_CONNECTIONS;
}

/* Times depend on the load, so they are only printed, and a tenth runs on either side. */
static void compare_with_a_tenth(int connections)
{
	const struct cost *before = measure(connections / 10);
	const struct cost *many = measure(connections);
	const struct cost *after = measure(connections / 10);
	double cpu = 2.0 * (double)many->cpu_us / (double)(before->cpu_us + after->cpu_us);

	printf("ratios: time %.1f, CPU %.1f, memory %.1f\n",
	       2.0 * (double)many->elapsed_us / (double)(before->elapsed_us + after->elapsed_us),
	       cpu, (double)many->memory_kib / (double)before->memory_kib);
	fflush(stdout);
	CHECK_AT_MOST(many->memory_kib, 12 * before->memory_kib);
}

TEST(scale, ten_times_the_connections_take_at_most_12_times_the_memory)
{
	compare_with_a_tenth(most_connections());
}

TEST(scale, a_thousand_connects_at_once_to_a_slow_acceptor_all_succeed)
{
	storm = true;
	compare_with_a_tenth(STORM);
}
