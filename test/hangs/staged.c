/* Real hangs, and what dat-info says of each. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "test/hangs/look.h"

#define WAITS_FOR_PEER "nothing is pending: the program is waiting for its peer"

static const char *path_pattern(void)
{
	if (on_tcp(&client))
		return getenv("DAPL_TCP_SHM") ? "TCP" : "shared memory";
	if (on_scm(&client))
		return "scm";
	return on_ucm(&client) ? "ucm" : "rdma_cm";
}

static struct process start_server(void (*body)(struct process parent), struct side *described)
{
	struct process child;

	look_often();
	child = start_process(body);
	open_side(&client);
	*described = connect_to_process(child);
	return child;
}

static void serve_and_poll(struct process parent)
{
	DAT_EVENT event;

	open_side(&server);
	post_recv(&server, 0, 8, 1);
	post_recv(&server, 8, 8, 2);
	serve_process(parent);
	while (dat_evd_dequeue(server.recv_evd, &event) == DAT_QUEUE_EMPTY)
		usleep(100);
	next_event(server.recv_evd);
	meet(parent);
	for (;;)
		dat_evd_wait(server.recv_evd, DAT_TIMEOUT_INFINITE, 1, &event, NULL);
}

TEST(hang, polling_and_then_asleep_with_nothing_pending)
{
	struct side peer;
	struct process child = start_server(serve_and_poll, &peer);
	const char *output = await_finding(child.pid, WAITS_FOR_PEER);

	check_line(output, "^pid %d \\(hangs-test\\) is polling$", child.pid);
	check_line(output, "^  adapter %s at ", adapter);
	check_line(output, "^ +%p +connected +%s +%llu .*:%llu \\(pid %d\\) +0 +2 ", peer.ep,
		   path_pattern(), (unsigned long long)peer.qualifier,
		   (unsigned long long)query_ep(client.ep).local_port_qual, getpid());
	check_line(output, "^ +%p +%llu +0$", peer.psp, (unsigned long long)peer.qualifier);
	check_line(output, "^ +%p +0 +%d +polled +dto$", peer.recv_evd, SIDE_EVD_LENGTH);

	post_send(&client, 0, 8, 1);
	post_send(&client, 0, 8, 2);
	meet(child);
	output = await_finding(child.pid, WAITS_FOR_PEER);
	check_line(output, "is asleep in a DAT wait$");
	check_line(output, "^ +%p +connected .*\\) +0 +0 ", peer.ep);
	check_line(output, "^ +%p +0 +%d +waited on +dto$", peer.recv_evd, SIDE_EVD_LENGTH);
	kill_process(child);
}

static void receive_late(struct process parent)
{
	open_side(&server);
	serve_process(parent);
	meet(parent);
	for (unsigned i = 0; i < 3; i++)
		post_recv(&server, 0, 8, i);
	meet(parent);
}

static long seconds_waited(const char *output)
{
	return strtol(strstr(output, "have waited ") + strlen("have waited "), NULL, 10);
}

TEST(hang, sends_wait_for_a_receive)
{
	struct side peer;
	struct process child = start_server(receive_late, &peer);
	int64_t began = now_us();
	const char *output;

	need_waiting_sends();
	for (unsigned i = 0; i < 3; i++)
		post_send(&client, 0, 8, i);
	await_finding(getpid(), " s for the peer to post a receive: ");
	output = dat_info(0, "--pid %d --pid %d", getpid(), child.pid);
	check_line(output,
		   "^  3 sends have waited [0-9]+ s for the peer to post a receive: "
		   "endpoint %p to .*:%llu \\(pid %d\\)$",
		   client.ep, (unsigned long long)peer.qualifier, child.pid);
	CHECK_AT_LEAST(seconds_waited(output), 1);
	CHECK_AT_MOST(seconds_waited(output), (now_us() - began) / 1000000);
	check_line(output, "^ +%p +connected +%s .*\\) +3 +0 +[1-9][0-9]* s$", client.ep,
		   path_pattern());
	check_line(output, "waits for this program to post a receive: endpoint %p .*\\(pid %d\\)$",
		   peer.ep, getpid());

	meet(child);
	for (unsigned i = 0; i < 3; i++)
		expect_request(&client, i, 8);
	output = dat_info(0, "--pid %d", getpid());
	check_line(output, "^ +%p +connected .*\\) +0 +0 ", client.ep);
	check_lacks(output, "receive:");
	meet(child);
	join_process(child);
}

static void hang_for_good(int signal)
{
	(void)signal;
	for (;;)
		pause();
}

/* The query faults as it stores its result, with the control lock and the group's. */
static void deadlock_in_the_library(struct process parent)
{
	DAT_EP_PARAM *param =
		mmap(NULL, sizeof(*param), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	open_side(&server);
	for (unsigned i = 0; i < 5; i++)
		post_recv(&server, 0, 8, i);
	serve_process(parent);
	AWAIT(count_events(server.recv_evd) == 3);
	signal(SIGSEGV, hang_for_good);
	meet(parent);
	dat_ep_query(server.ep, DAT_EP_FIELD_ALL, param);
	fail("the query returned");
}

TEST(hang, deadlocked_with_our_locks_and_unread_events)
{
	struct side peer;
	struct process child = start_server(deadlock_in_the_library, &peer);
	const char *output;

	for (unsigned i = 0; i < 3; i++)
		post_send(&client, 0, 8, i);
	meet(child);
	output =
		await_finding(child.pid, "nothing is pending: the program is blocked on something");
	check_line(output, "is blocked, but not in a DAT wait$");
	check_line(output, "^ +%p +connected .*\\) +0 +2 ", peer.ep);
	check_line(output, "^  3 events are unread: EVD %p \\(dto\\)$", peer.recv_evd);
	kill_process(child);
}

/* No timer has run since the posts, so only the data path's own counters can be right. */
static void post_and_stop(struct process parent)
{
	open_side(&server);
	serve_process(parent);
	for (unsigned i = 0; i < 4; i++)
		post_recv(&server, 0, 8, i);
	post_send(&server, 0, 8, 0);
	raise(SIGSTOP);
}

TEST(hang, stopped_as_it_posts)
{
	struct side peer;
	struct process child = start_server(post_and_stop, &peer);
	const char *output;

	need_waiting_sends();
	output = await_finding(child.pid, "the process is stopped");
	check_line(output, "^pid %d .* is stopped$", child.pid);
	check_line(output, "^ +%p +connected .*\\) +1 +4 ", peer.ep);

	/* An RDMA device answers for a process that is stopped. */
	post_write(&client, &peer.buffer, 0, 8, 0);
	output = await_finding(getpid(), on_tcp(&client) ? "1 request has waited" : "is unread");
	check_line(output, "the peer's process is stopped: endpoint %p .*\\(pid %d\\)$", client.ep,
		   child.pid);
	check_lacks(output, "for the peer to post a receive");
	kill_process(child);
}

TEST(hang, connect_is_not_accepted_and_then_rejected)
{
	const char *output;
	DAT_CR_HANDLE cr;

	open_pair();
	cr = request_connection(&client, &server);
	output = await_finding(getpid(), "a connect has waited");
	check_line(output, "^ +%p +connecting .*:%llu ", client.ep,
		   (unsigned long long)server.qualifier);
	check_line(output,
		   "^  1 connection request waits for this program to accept: qualifier %llu$",
		   (unsigned long long)server.qualifier);

	CHECK_OK(dat_cr_reject(cr, 0, NULL));
	expect_connection(&client, DAT_CONNECTION_EVENT_PEER_REJECTED);
	output = dat_info(0, "--pid %d", getpid());
	check_line(output, "^  the peer rejected the connection: endpoint %p ", client.ep);
	check_lacks(output, "to accept");
}

TEST(hang, suppressed_requests_that_are_done_are_not_stuck)
{
	const char *output;

	look_often();
	open_connected();
	for (unsigned i = 0; i < 3; i++)
		CHECK_OK(try_write(&client, &server.buffer, 0, 8, i, DAT_COMPLETION_SUPPRESS_FLAG));
	do {
		output = dat_info(0, "--pid %d", getpid());
		check_lacks(output, "waited ");
	} while (!strstr(output, "nothing is pending"));
}
