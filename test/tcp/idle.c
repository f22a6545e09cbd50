/* Who serves the sockets, and what an idle adapter costs. */
#include <glob.h>
#include <stdio.h>

#include "test/tcp/peer.h"

/* Of the progress thread and of @waiter, as text. */
static void read_switches(pid_t waiter, char *text, size_t size)
{
	FILE *summary = fmemopen(text, size, "w");
	char line[256];
	glob_t tasks;

	CHECK_EQ(glob("/proc/self/task/*/status", 0, NULL, &tasks), 0);
	for (size_t i = 0; i < tasks.gl_pathc; i++) {
		FILE *status = fopen(tasks.gl_pathv[i], "r");
		bool wanted =
			strtol(tasks.gl_pathv[i] + strlen("/proc/self/task/"), NULL, 10) == waiter;

		while (fgets(line, sizeof(line), status)) {
			wanted |= strcmp(line, "Name:\tredapl\n") == 0;
			if (wanted && (strstr(line, "ctxt_switches") || strstr(line, "State:")))
				fputs(line, summary);
		}
		fclose(status);
	}
	globfree(&tasks);
	fclose(summary);
	CHECK_CONTAINS(text, "ctxt_switches");
}

static bool sleeps_undisturbed(pid_t waiter, useconds_t time)
{
	char before[512], after[512];

	read_switches(waiter, before, sizeof(before));
	usleep(time);
	read_switches(waiter, after, sizeof(after));
	return strcmp(before, after) == 0 && !strstr(after, "running");
}

/* Once longer than a round of the watchdog has passed quietly, nothing wakes again. */
static void check_asleep(pid_t waiter)
{
	AWAIT(sleeps_undisturbed(waiter, 300000));
	CHECK(sleeps_undisturbed(waiter, 1500000));
}

TEST(idle, no_thread_wakes)
{
	struct waiter waiter;

	open_connected();
	check_connected(&client, &server);
	for (int i = 0; i < 100; i++)
		expect_empty(client.recv_evd);
	check_asleep(0);
	start_waiter(&waiter, server.recv_evd, 1);
	check_asleep(waiter.thread.tid);
	post_recv(&server, 0, 8, 1);
	post_send(&client, 0, 8, 1);
	CHECK_OK(join_waiter(&waiter));
}

TEST(idle, sockets_come_back_from_a_consumer_that_stops_polling)
{
	struct peer peer = open_with_peer();

	for (int round = 0; round < 20; round++) {
		for (int i = 0; i < 100; i++)
			expect_empty(server.recv_evd);
		confirm(&peer);
	}
}

TEST(idle, sockets_come_back_from_a_consumer_that_stops_streaming)
{
	const size_t size = 256 * KIB;
	const int writes = 16;

	open_pair();
	replace_buffer(&client, size, DAT_MEM_PRIV_ALL_FLAG);
	replace_buffer(&server, size, DAT_MEM_PRIV_ALL_FLAG);
	connect_sides(&client, &server);
	for (uint8_t round = 1; round <= 20; round++) {
		client.buffer.bytes[size - 1] = round;
		for (int i = 0; i < writes; i++)
			post_write(&client, &server.buffer, i < writes - 1 ? 0 : 8, size - 8, i);
		AWAIT(__atomic_load_n(&server.buffer.bytes[size - 1], __ATOMIC_ACQUIRE) == round);
		for (int i = 0; i < writes; i++)
			expect_request(&client, i, size - 8);
	}
}
