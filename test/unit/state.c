/* Properties of the whole state table. */
#include "dapl/transfer/state.h"

#include "test/fixture/fixture.h"

static const DAT_EP_STATE linked[] = { DAT_EP_STATE_ACTIVE_CONNECTION_PENDING,
				       DAT_EP_STATE_COMPLETION_PENDING, DAT_EP_STATE_CONNECTED,
				       DAT_EP_STATE_DISCONNECT_PENDING };

static DAT_EVENT_NUMBER event_of(DAT_EP_STATE state, enum cm_event cm_event)
{
	return state_after(state, cm_event).event;
}

TEST(state, every_end_of_a_link_gives_one_event_and_disconnects)
{
	for (int i = 0; i < COUNT_OF(linked); i++) {
		for (enum cm_event end = 0; end <= ON_QUEUE_ERROR; end++) {
			struct transition transition = state_after(linked[i], end);

			CHECK(transition.allowed);
			CHECK_EQ(transition.next, DAT_EP_STATE_DISCONNECTED);
			CHECK_AT_LEAST(transition.event, DAT_CONNECTION_EVENT_PEER_REJECTED);
		}
		CHECK_EQ(event_of(linked[i], ON_ABRUPT_CLOSE), DAT_CONNECTION_EVENT_DISCONNECTED);
	}
}

TEST(state, nothing_follows_the_last_event_but_a_reset)
{
	for (enum cm_event cm_event = 0; cm_event < CM_EVENTS; cm_event++) {
		struct transition transition = state_after(DAT_EP_STATE_DISCONNECTED, cm_event);

		CHECK_EQ(transition.event, 0);
		if (transition.allowed && cm_event != ON_RESET)
			CHECK_EQ(transition.next, DAT_EP_STATE_DISCONNECTED);
	}
	CHECK_EQ(state_after(DAT_EP_STATE_DISCONNECTED, ON_RESET).next, DAT_EP_STATE_UNCONNECTED);
}

TEST(state, a_link_cannot_be_started_twice_or_reset)
{
	for (int i = 0; i < COUNT_OF(linked); i++) {
		CHECK(!state_after(linked[i], ON_CONNECT).allowed);
		CHECK(!state_after(linked[i], ON_ACCEPT).allowed);
		CHECK(!state_after(linked[i], ON_RESET).allowed);
	}
}

TEST(state, an_attempt_that_fails_is_never_broken)
{
	for (enum cm_event end = 0; end <= ON_QUEUE_ERROR; end++) {
		CHECK(event_of(DAT_EP_STATE_ACTIVE_CONNECTION_PENDING, end) !=
		      DAT_CONNECTION_EVENT_BROKEN);
		CHECK_EQ(event_of(DAT_EP_STATE_COMPLETION_PENDING, end),
			 DAT_CONNECTION_EVENT_ACCEPT_COMPLETION_ERROR);
	}
}

TEST(state, only_the_consumers_reject_is_peer_rejected)
{
	for (enum cm_event end = 0; end <= ON_QUEUE_ERROR; end++)
		CHECK_EQ(event_of(DAT_EP_STATE_ACTIVE_CONNECTION_PENDING, end) ==
				 DAT_CONNECTION_EVENT_PEER_REJECTED,
			 end == ON_CONSUMER_REJECT);
}
