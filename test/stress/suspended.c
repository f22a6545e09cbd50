/* Both ends are stopped, for longer than every timeout, and go on when they are resumed. */
#include <signal.h>
#include <unistd.h>

#include "test/stress/stress.h"

enum {
	TIMEOUT = PEER_TIMEOUT,
	LONG_MESSAGE = 8 << 20, /* more than tcp's sockets hold */
};

/* One endpoint for each stage that a suspension can interrupt. */
enum {
	REQUESTED,
	ACCEPTED,
	CLOSING,
	STAGES
};

static struct side sides[STAGES];

static size_t open_sides(struct side *first)
{
	open_side(first);
	replace_buffer(first, on_tcp(first) ? LONG_MESSAGE : KIB, DAT_MEM_PRIV_ALL_FLAG);
	for (int i = 0; i < STAGES; i++)
		sides[i] = stranger_to(first);
	return first->buffer.size;
}

static void serve(struct process test)
{
	size_t size = open_sides(&server);
	DAT_CR_HANDLE unanswered, late;

	start_listening(&server);
	tell(test, &server, sizeof(server));
	CHECK_OK(dat_cr_accept(expect_cr(&server), sides[CLOSING].ep, 0, NULL));
	expect_connection(&sides[CLOSING], DAT_CONNECTION_EVENT_ESTABLISHED);
	unanswered = expect_cr(&server);
	late = expect_cr(&server);
	meet(test);
	meet(test); /* the client is stopped */
	CHECK_OK(dat_cr_accept(late, sides[ACCEPTED].ep, 0, NULL));
	meet(test);
	meet(test); /* both have been resumed */

	CHECK_OK(dat_cr_accept(unanswered, sides[REQUESTED].ep, 0, NULL));
	post_recv(&sides[CLOSING], 0, size, 1);
	expect_connection(&sides[REQUESTED], DAT_CONNECTION_EVENT_ESTABLISHED);
	expect_connection(&sides[ACCEPTED], DAT_CONNECTION_EVENT_ESTABLISHED);
	expect_receive(&sides[CLOSING], 1, size);
	check_filled(sides[CLOSING].buffer.bytes, size, 1);
	meet(test);
}

static void ask(struct process test)
{
	size_t size = open_sides(&client);
	struct side far;

	hear(test, &far, sizeof(far));
	fill(sides[CLOSING].buffer.bytes, size, 1);
	CHECK_OK(try_connect(&sides[CLOSING], &far, DAT_TIMEOUT_INFINITE, 0, NULL));
	expect_connection(&sides[CLOSING], DAT_CONNECTION_EVENT_ESTABLISHED);
	post_send(&sides[CLOSING], 0, size, 1);
	CHECK_OK(dat_ep_disconnect(sides[CLOSING].ep, DAT_CLOSE_GRACEFUL_FLAG));
	CHECK_OK(try_connect(&sides[REQUESTED], &far, TIMEOUT, 0, NULL));
	CHECK_OK(try_connect(&sides[ACCEPTED], &far, TIMEOUT, 0, NULL));
	meet(test);

	expect_connection(&sides[REQUESTED], DAT_CONNECTION_EVENT_ESTABLISHED);
	expect_connection(&sides[ACCEPTED], DAT_CONNECTION_EVENT_ESTABLISHED);
	expect_request(&sides[CLOSING], 1, size);
	expect_connection(&sides[CLOSING], DAT_CONNECTION_EVENT_DISCONNECTED);
	meet(test);
}

TEST(suspended, job_goes_on_from_every_stage)
{
	struct process passive, active;
	struct side far;

	shorten_timeouts();
	set_milliseconds("DAPL_ACCEPT_TIMEOUT_MS", TIMEOUT);
	set_milliseconds("DAPL_DISCONNECT_TIMEOUT_MS", TIMEOUT);
	passive = start_process(serve);
	active = start_process(ask);
	hear(passive, &far, sizeof(far));
	tell(active, &far, sizeof(far));
	meet(active);
	meet(passive);
	freeze_process(active);
	meet(passive);
	meet(passive);
	freeze_process(passive);
	usleep(TIMEOUT * 3 / 2);
	CHECK_EQ(kill(passive.pid, SIGCONT), 0);
	CHECK_EQ(kill(active.pid, SIGCONT), 0);
	meet(passive);
	meet(active);
	meet(passive);
	join_process(active);
	join_process(passive);
}
