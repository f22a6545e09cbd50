/* JSON, refreshing, the whole host, and the counts that they all show. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "test/hangs/look.h"

/* @assertions is Python, in which p is the process, a its adapters and e its endpoints by handle.
 */
#define CHECK_JSON(pid, assertions, ...)                                                           \
	dat_info(0,                                                                                \
		 "--json --pid %d | python3 -c 'import json, sys\n"                                \
		 "[p] = json.load(sys.stdin)[\"processes\"]\n"                                     \
		 "a = {x[\"handle\"]: x for x in p[\"adapters\"]}\n"                               \
		 "e = {x[\"handle\"]: x for y in a.values() for x in y[\"endpoints\"]}\n"          \
		 "print(p)\n" assertions "'",                                                      \
		 pid, __VA_ARGS__)

TEST(mode, json_has_every_object)
{
	DAT_SRQ_HANDLE srq;
	DAT_CNO_HANDLE cno;
	struct waiter waiter;

	open_pair();
	srq = new_srq(&server, 8);
	use_srq(&server, srq);
	for (unsigned i = 0; i < 3; i++)
		CHECK_OK(dat_srq_post_recv(srq, 1, LOCAL(server.buffer, 0, 100), COOKIE(i)));
	cno = new_cno(&client);
	CHECK_OK(dat_evd_modify_cno(client.recv_evd, cno));
	connect_sides(&client, &server);
	post_send(&client, 0, 100, 1);
	expect_request(&client, 1, 100);
	start_cno_waiter(&waiter, cno);
	await_finding(getpid(), "nothing is pending");
	CHECK_JSON(getpid(),
		   "c, s, ca, sa = e[\"%p\"], e[\"%p\"], a[\"%p\"], a[\"%p\"]\n"
		   "assert p[\"activity\"] == \"asleep\" and c[\"state\"] == \"connected\"\n"
		   "assert c[\"peer\"] == dict(address=sa[\"address\"], qualifier=%llu,"
		   " pid=p[\"pid\"], endpoint=s[\"handle\"])\n"
		   "assert s[\"peer\"][\"endpoint\"] == c[\"handle\"]\n"
		   "assert c[\"out\"][\"count\"] == 1 and s[\"in\"][\"bytes\"] == 100\n"
		   "assert sa[\"srqs\"] == [dict(handle=s[\"srq\"], receives=2, depth=8)]\n"
		   "assert [x[\"waiters\"] for x in ca[\"cnos\"]] == [1]\n"
		   "assert [x[\"qualifier\"] for x in sa[\"listeners\"]] == [s[\"qualifier\"]]\n"
		   "assert [(x[\"kind\"], x[\"handle\"]) for x in p[\"findings\"]] =="
		   " [(\"unread\", s[\"receive_evd\"]), (\"waiting\", None)]",
		   client.ep, server.ep, client.ia, server.ia,
		   (unsigned long long)server.qualifier);
	close_side(&client);
	join_waiter(&waiter);
}

TEST(mode, pending_counts_survive_a_reset_of_the_counters)
{
	DAT_UINT64 values[DCNT_EP_ALL_COUNTERS];

	open_connected();
	check_connected(&client, &server);
	post_recv(&client, 0, 8, 1);
	post_send(&client, 0, 8, 1);
	post_send(&client, 0, 8, 2);
	CHECK_OK(dat_query_counters(client.ep, DCNT_EP_ALL_COUNTERS, values, 1));
	check_line(dat_info(0, "--pid %d", getpid()), "^ +%p +connected .*\\) +2 +1 ", client.ep);
}

TEST(mode, registered_memory_follows_the_regions)
{
	struct buffer freed;

	open_side(&client);
	freed = new_buffer(&client, 3 * MIB, DAT_MEM_PRIV_ALL_FLAG);
	register_memory(&client, client.buffer.bytes, 32 * KIB, DAT_MEM_PRIV_ALL_FLAG);
	free_buffer(&freed);
	check_line(dat_info(0, "--pid %d", getpid()), ": 96.0 KiB registered in 2 regions$");
	CHECK_JSON(getpid(),
		   "assert (a[\"%p\"][\"regions\"], a[\"%p\"][\"registered_bytes\"]) == (2, 98304)",
		   client.ia, client.ia);
}

static atomic_bool finished;

static void stream(void *unused)
{
	(void)unused;
	while (!finished) {
		transfer(&client, &server, 1000);
		usleep(1000);
	}
}

TEST(mode, watch_refreshes_with_rates)
{
	struct thread thread;
	const char *output;
	int refreshes = 0;

	open_connected();
	start_thread(&thread, stream, NULL);
	output = dat_info(0, "--pid %d --watch=0.2 --count 3", getpid());
	finished = true;
	join_thread(&thread);
	check_line(output, "^ +%p +connected .* 0 s +[1-9][0-9]* +[1-9][0-9.]* (Ki)?B +0 +0 B$",
		   client.ep);
	check_line(output, "^ +%p +connected .* 0 s +0 +0 B +[1-9][0-9]* +[1-9][0-9.]* (Ki)?B$",
		   server.ep);
	check_line(output, "^  data is moving$");
	while ((output = strstr(output + 1, "\n  adapter ")))
		refreshes++;
	CHECK_EQ(refreshes, 3 * 2);
}

TEST(mode, processes_pairs_the_ends_of_each_connection)
{
	struct process children[] = { start_process(idle_server), start_process(idle_server) };
	DAT_PORT_QUAL ports[COUNT_OF(children)];
	struct side peers[COUNT_OF(children)];
	const char *output;

	open_side(&client);
	for (int i = 0; i < COUNT_OF(children); i++) {
		client.ep = new_ep(&client, NULL);
		peers[i] = connect_to_process(children[i]);
		ports[i] = query_ep(client.ep).local_port_qual;
	}
	output = dat_info(0, "--processes");
	for (int i = 0; i < COUNT_OF(children); i++) {
		bool first = getpid() < children[i].pid;

		check_line(output,
			   "^ *%d [A-Za-z ]+ %llu +0 +0 +127.0.0.1:%llu \\(pid %d\\) +0 +0 ",
			   first ? getpid() : children[i].pid,
			   (unsigned long long)(first ? ports[i] : peers[i].qualifier),
			   (unsigned long long)(first ? peers[i].qualifier : ports[i]),
			   first ? children[i].pid : getpid());
		check_line(output, "^pid %d \\(hangs-test\\) is ", children[i].pid);
		kill_process(children[i]);
	}
}

TEST(mode, many_endpoints_are_shown_again_after_a_reopening)
{
	enum {
		ENDPOINTS = 500
	};

	open_side(&client);
	for (int i = 0; i < ENDPOINTS; i++)
		new_ep(&client, NULL);
	close_side(&client);
	open_side(&client);
	for (int i = 1; i < 2 * ENDPOINTS; i++)
		new_ep(&client, NULL);
	CHECK_JSON(getpid(), "assert len(a) == 1 and len(e) == %d", 2 * ENDPOINTS);
}

TEST(mode, mistakes_in_the_arguments)
{
	static const char *const mistakes[] = {
		"--pid 0",
		"--pid 1x",
		"--pid 99999999999",
		"--pid 1 tcp-lo",
		"--watch",
		"--pid 1 --processes",
		"--pid 1 --watch=0",
		"--pid 1 --watch=nan",
		"--pid 1 --count 2",
		"--all --pid 1",
		"--processes --settings",
	};

	for (int i = 0; i < COUNT_OF(mistakes); i++)
		CHECK_CONTAINS(dat_info(2, "%s", mistakes[i]), "usage: ");
}
