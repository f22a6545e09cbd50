/* A send that its receiver has seen succeeds, however soon the receiver then leaves. */
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "test/conformance/conformance.h"

enum way {
	EXIT,
	CLOSE_AND_DIE,
	DISCONNECT,
	FREE_ENDPOINT,
	UNDERSCORE_EXIT,
	KILLED,
};

enum {
	/* Enough for tcp's confirmations to have begun to wait for replies. */
	EXCHANGES = 40,
	STREAM_DEPTH = 32,
};

static enum way way;
static size_t size;
static int messages_seen;

static void leave(struct process sender)
{
	switch (way) {
	case EXIT:
		exit(0);
	case CLOSE_AND_DIE:
		close_side(&server);
		_exit(0);
	case DISCONNECT:
		CHECK_OK(dat_ep_disconnect(server.ep, DAT_CLOSE_ABRUPT_FLAG));
		break;
	case FREE_ENDPOINT:
		CHECK_OK(dat_ep_free(server.ep));
		break;
	case UNDERSCORE_EXIT:
		_exit(0);
	case KILLED:
		raise(SIGKILL);
	}
	meet(sender);
}

static DAT_DTO_COMPLETION_STATUS poll_for(DAT_EVD_HANDLE evd)
{
	int64_t began = now_us();
	DAT_EVENT event;

	while (dat_evd_dequeue(evd, &event) == DAT_QUEUE_EMPTY) {
		CHECK_AT_MOST(now_us() - began, DEADLINE_US);
		sched_yield();
	}
	return event.event_data.dto_completion_event_data.status;
}

static void reply_to_all_but_the_last(struct process sender)
{
	open_side(&server);
	post_recv(&server, 0, 8, 0);
	serve_process(sender);
	for (int i = 1; i < messages_seen; i++) {
		CHECK_EQ(poll_for(server.recv_evd), DAT_DTO_SUCCESS);
		post_recv(&server, 0, 8, 0);
		CHECK_OK(try_send(&server, 8, 8, 0, DAT_COMPLETION_SUPPRESS_FLAG));
	}
	CHECK_EQ(poll_for(server.recv_evd), DAT_DTO_SUCCESS);
	leave(sender);
}

static void ask(void)
{
	for (int i = 1; i <= messages_seen; i++) {
		post_recv(&client, 0, 8, 0);
		post_send(&client, 8, 8, 0);
		CHECK_EQ(poll_for(client.request_evd), DAT_DTO_SUCCESS);
		if (i < messages_seen)
			CHECK_EQ(poll_for(client.recv_evd), DAT_DTO_SUCCESS);
	}
}

static void take_part_of_a_stream(struct process sender)
{
	open_side(&server);
	deepen_ep(&server, SIDE_EVD_LENGTH);
	for (int i = 0; i < SIDE_EVD_LENGTH; i++)
		post_recv(&server, 0, size, 0);
	serve_process(sender);
	for (int i = 0; i < messages_seen; i++)
		CHECK_EQ(poll_for(server.recv_evd), DAT_DTO_SUCCESS);
	leave(sender);
}

static void stream(void)
{
	for (int i = 0; i < STREAM_DEPTH; i++)
		post_send(&client, 0, size, 0);
	for (int i = 0; i < messages_seen; i++) {
		CHECK_EQ(poll_for(client.request_evd), DAT_DTO_SUCCESS);
		post_send(&client, 0, size, 0);
	}
}

/* Soft-RoCE completes a message before it acknowledges it. See test/vm/on-one-cpu. */
static void need_prompt_acknowledgements(void)
{
	cpu_set_t cpus;

	need_acknowledged_requests();
	if (on_soft_roce(&client) &&
	    (sched_getaffinity(0, sizeof(cpus), &cpus) || CPU_COUNT(&cpus) > 1))
		exclude("on several CPUs, a receiver can leave before Soft-RoCE acknowledges");
}

static void play(void (*receiver)(struct process sender), void (*send_all)(void))
{
	struct process child = start_process(receiver);
	int status;

	/* On ucm it takes a probe to notice a death. */
	setenv("DAPL_PEER_TIMEOUT_MS", "4000", 1);
	open_side(&client);
	need_prompt_acknowledgements();
	deepen_ep(&client, STREAM_DEPTH);
	connect_to_process(child);
	send_all();
	expect_connection_end(&client);
	if (way == DISCONNECT || way == FREE_ENDPOINT)
		meet(child);
	CHECK_EQ(waitpid(child.pid, &status, 0), child.pid);
	CHECK_EQ(status, way == KILLED ? SIGKILL : 0);
	close(child.channel);
}

/* Each round takes a process, and an adapter that is slow to open under emulation. */
static void play_rounds(void (*receiver)(struct process sender), void (*send_all)(void),
			enum way last_way, int least_seen)
{
	for (way = EXIT; way <= last_way; way++) {
		for (int round = 0, rounds = 1; round < rounds; round++) {
			size = round % 2 ? SIDE_BUFFER_SIZE : 20000;
			messages_seen = least_seen + round;
			play(receiver, send_all);
			rounds = on_soft_roce(&client) ? 1 : 10;
			close_side(&client);
		}
	}
}

TEST(leaving, on_a_request_in_any_way_leaves_it_a_success)
{
	play_rounds(reply_to_all_but_the_last, ask, KILLED, EXCHANGES);
}

TEST(leaving, in_mid_stream_in_an_orderly_way_leaves_what_was_seen_a_success)
{
	play_rounds(take_part_of_a_stream, stream, FREE_ENDPOINT, 5);
}
