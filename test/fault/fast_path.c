/* An exercise of posting and dequeuing, which must allocate nothing. */
#include "test/fault/fast_path.h"

#include <string.h>

#include "test/fault/interposer/interposer.h"
#include "test/fixture/fixture.h"

static struct side shared_client, shared_server;
static DAT_SRQ_HANDLE srq;

void prepare_exercise(void)
{
	open_connected();
	srq = new_srq(&server, 4);
	shared_client = sibling(&client);
	shared_server = sibling(&server);
	use_srq(&shared_server, srq);
	connect_sides(&shared_client, &shared_server);
}

static bool completes(DAT_EVD_HANDLE evd)
{
	DAT_EVENT event;

	while (dat_evd_dequeue(evd, &event) == DAT_QUEUE_EMPTY)
		continue;
	return event.event_data.dto_completion_event_data.status == DAT_DTO_SUCCESS;
}

static bool one_round(size_t length)
{
	return !try_recv(&server, 0, length, 1, 0) && !try_send(&client, 0, length, 2, 0) &&
	       completes(server.recv_evd) && completes(client.request_evd) &&
	       !try_write(&client, &server.buffer, 0, length, 3, DAT_COMPLETION_SUPPRESS_FLAG) &&
	       !try_read(&client, &server.buffer, 0, length, 4, 0) &&
	       completes(client.request_evd) &&
	       !dat_srq_post_recv(srq, 1, LOCAL(server.buffer, 0, length), COOKIE(5)) &&
	       !try_send(&shared_client, 0, length, 6, 0) && completes(server.recv_evd) &&
	       completes(client.request_evd);
}

int exercise(void)
{
	int rounds = 0;

	while (rounds < ROUNDS && one_round(rounds % 2 ? 8 : 2 * KIB))
		rounds++;
	return rounds;
}

TEST(fast_path, allocates_nothing)
{
	static struct call_log log;

	prepare_exercise();
	log_calls(&log);
	expose_calls(true);
	CHECK_EQ(exercise(), ROUNDS);
	expose_calls(false);
	CHECK_AT_LEAST(log.count, 1);
	for (int i = 0; i < log.count; i++)
		if (strstr(log.sites[i].function, "alloc"))
			fail("%s was called from %s+%#lx", log.sites[i].function,
			     log.sites[i].library, (unsigned long)log.sites[i].offset);
}
