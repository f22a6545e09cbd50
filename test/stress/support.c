/* What the stress tests share. */
#include <stdio.h>
#include <stdlib.h>

#include "test/stress/stress.h"

static struct side bystander;

void set_milliseconds(const char *name, int microseconds)
{
	char value[16];

	snprintf(value, sizeof(value), "%d", microseconds / 1000);
	setenv(name, value, true);
}

void shorten_timeouts(void)
{
	set_milliseconds("DAPL_PEER_TIMEOUT_MS", PEER_TIMEOUT);
	set_milliseconds("DAPL_DISCONNECT_TIMEOUT_MS", HANDSHAKE_TIMEOUT);
	setenv("DAPL_ACK_TIMER", "16", true);
}

/* On rdmacm: the next probe, the device's retries, and the next sweep of the CQs. */
int64_t silence_limit(const struct side *side)
{
	return on_tcp(side) ? PEER_TIMEOUT : PEER_TIMEOUT / 2 + ACK_TIMEOUT + 500000;
}

void connect_bystander(void)
{
	bystander = stranger_to(&server);
	open_side(&client);
	connect_sides(&client, &bystander);
}

/* Returns 0 if no event has come by the time @limit. */
static DAT_EVENT_NUMBER watch_until(const struct side *side, int64_t limit)
{
	DAT_RETURN status;
	DAT_EVENT event;
	DAT_COUNT more;
	bool late;

	do {
		late = now_us() > limit;
		status = dat_evd_wait(side->connect_evd, 100000, 1, &event, &more);
		if (bystander.ep)
			check_connected(&client, &bystander);
	} while (status == DAT_TIMEOUT_EXPIRED && !late);
	if (status == DAT_TIMEOUT_EXPIRED)
		return 0;
	CHECK_OK(status);
	CHECK_EQ(event.event_data.connect_event_data.ep_handle, side->ep);
	return event.event_number;
}

void expect_no_event_for(const struct side *side, int64_t duration)
{
	CHECK_EQ(watch_until(side, now_us() + duration), 0);
}

DAT_EVENT_NUMBER await_end(const struct side *side, int64_t due)
{
	DAT_EVENT_NUMBER number = watch_until(side, due + SLACK_US);

	if (!number)
		fail("no connection event, %d s after it was due", SLACK_US / 1000000);
	printf("event %#x, %+.2f s from its limit\n", number, (double)(now_us() - due) / 1e6);
	CHECK_EQ(ep_state(side->ep), DAT_EP_STATE_DISCONNECTED);
	expect_empty(side->connect_evd);
	return number;
}

static bool count_completion(DAT_EVENT event, struct tally *tally)
{
	const DAT_DTO_COMPLETION_EVENT_DATA *dto = &event.event_data.dto_completion_event_data;
	bool succeeded = dto->status == DAT_DTO_SUCCESS;

	CHECK_EQ(dto->user_cookie.as_64, tally->completed);
	if (succeeded)
		CHECK_EQ(tally->succeeded++, tally->completed);
	tally->completed++;
	return succeeded;
}

bool take_completion(DAT_EVD_HANDLE evd, struct tally *tally)
{
	return count_completion(expect_event(evd, DAT_DTO_COMPLETION_EVENT), tally);
}

void take_remaining(DAT_EVD_HANDLE evd, struct tally *tally)
{
	while (tally->completed < tally->posted)
		count_completion(expect_queued(evd, DAT_DTO_COMPLETION_EVENT), tally);
	expect_empty(evd);
}
