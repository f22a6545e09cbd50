/* Making, refusing and ending connections between two ends. */
#include "test/check/across/carry.h"

#define AT_ONCE 32

static void *pattern(int size, unsigned seed)
{
	CHECK_AT_MOST(size, own->buffer.size);
	fill(own->buffer.bytes, size, seed);
	return own->buffer.bytes;
}

static DAT_CR_HANDLE expect_cr_with(int size, unsigned seed)
{
	DAT_CR_HANDLE cr = expect_cr(own);
	const DAT_CR_PARAM request = query_cr(cr);

	CHECK_EQ(request.private_data_size, size);
	check_filled(request.private_data, size, seed);
	return cr;
}

static void expect_answer_with(unsigned number, int size, unsigned seed)
{
	const DAT_CONNECTION_EVENT_DATA answer = expect_connection(own, number);

	CHECK_EQ(answer.private_data_size, size);
	check_filled(answer.private_data, size, seed);
}

static void disconnect_ends(bool leads, DAT_CLOSE_FLAGS flags)
{
	keep_step();
	if (leads)
		CHECK_OK(dat_ep_disconnect(own->ep, flags));
	expect_connection(own, DAT_CONNECTION_EVENT_DISCONNECTED);
}

ONE_WAY(connects_and_carries_a_message_each_way)
{
	connect_ends(own);
	carry(own, leads, SEND, 100, 1);
	carry(own, !leads, SEND, 100, 1);
}

ONE_WAY(connect_and_accept_carry_private_data_of_every_length)
{
	for (int size = 0; size <= shared.private_data_max; size++) {
		const int reply = shared.private_data_max - size;

		note_step("a request of %d bytes and a reply of %d", size, reply);
		if (leads) {
			ask_peer(own, size, pattern(size, size));
			expect_answer_with(DAT_CONNECTION_EVENT_ESTABLISHED, reply, size + 1);
		} else {
			CHECK_OK(dat_cr_accept(expect_cr_with(size, size), own->ep, reply,
					       pattern(reply, size + 1)));
			expect_connection(own, DAT_CONNECTION_EVENT_ESTABLISHED);
		}
		disconnect_ends(leads == size % 2, DAT_CLOSE_ABRUPT_FLAG);
		CHECK_OK(dat_ep_reset(own->ep));
	}
}

ONE_WAY(reject_carries_private_data_of_every_length)
{
	for (int size = 0; size <= shared.private_data_max; size++) {
		note_step("a reject of %d bytes", size);
		if (leads) {
			ask_peer(own, 4, pattern(4, size));
			expect_answer_with(DAT_CONNECTION_EVENT_PEER_REJECTED, size, size + 1);
			CHECK_OK(dat_ep_reset(own->ep));
		} else {
			CHECK_OK(dat_cr_reject(expect_cr_with(4, size), size,
					       pattern(size, size + 1)));
		}
	}
}

ONE_WAY(no_listener_is_a_non_peer_reject)
{
	if (!leads)
		CHECK_OK(dat_psp_free(own->psp));
	keep_step();
	if (leads) {
		ask_peer(own, 0, NULL);
		expect_connection(own, DAT_CONNECTION_EVENT_NON_PEER_REJECTED);
	}
}

ONE_WAY(unanswered_request_times_out)
{
	const DAT_TIMEOUT timeout = 500000;
	const int64_t began = now_us();

	if (!leads)
		return;
	CHECK_OK(try_connect(own, &peer, timeout, 0, NULL));
	expect_connection(own, DAT_CONNECTION_EVENT_TIMED_OUT);
	check_timed_out(began, timeout);
}

/* Requests may arrive in any order, so each says which it is. */
static void accept_by_number(const struct side sides[AT_ONCE])
{
	DAT_CR_HANDLE cr = expect_cr(own);
	const DAT_CR_PARAM request = query_cr(cr);
	const uint8_t *number = request.private_data;

	CHECK_EQ(request.private_data_size, 1);
	CHECK_AT_MOST(*number, AT_ONCE - 1);
	CHECK_OK(dat_cr_accept(cr, sides[*number].ep, 0, NULL));
}

ONE_WAY(many_connections_at_once_are_not_mixed_up)
{
	static struct side sides[AT_ONCE];

	for (int n = 0; n < AT_ONCE; n++)
		sides[n] = sibling(own);
	keep_step();
	for (uint8_t n = 0; n < AT_ONCE; n++) {
		if (leads)
			ask_peer(&sides[n], 1, &n);
		else
			accept_by_number(sides);
	}
	for (int n = 0; n < AT_ONCE; n++)
		expect_event(own->connect_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
	for (int n = 0; n < AT_ONCE; n++)
		carry(&sides[n], leads == n % 2, SEND, 100 + n, 1);
}

static void connect_with_receives(int count, size_t size)
{
	for (int n = 0; n < count; n++)
		post_recv(own, n * size, size, n);
	connect_ends(own);
}

static void expect_receives_flushed(int first, int count)
{
	for (int n = first; n < count; n++)
		expect_status(own->recv_evd, n, DAT_DTO_ERR_FLUSHED);
	CHECK_EQ(ep_state(own->ep), DAT_EP_STATE_DISCONNECTED);
}

EACH_WAY(abrupt_disconnect_flushes_both_ends)
{
	connect_with_receives(8, 8);
	disconnect_ends(leads, DAT_CLOSE_ABRUPT_FLAG);
	expect_receives_flushed(0, 8);
}

EACH_WAY(graceful_disconnect_delivers_queued_sends)
{
	const size_t size = SIDE_BUFFER_SIZE / 8;

	connect_with_receives(leads ? 0 : 8, size);
	if (leads) {
		fill(own->buffer.bytes, 7 * size, 1);
		for (int n = 0; n < 7; n++)
			post_send(own, n * size, size, n);
		CHECK_OK(dat_ep_disconnect(own->ep, DAT_CLOSE_GRACEFUL_FLAG));
	}
	expect_connection(own, DAT_CONNECTION_EVENT_DISCONNECTED);
	for (int n = 0; n < 7; n++)
		(leads ? expect_request : expect_receive)(own, n, size);
	check_filled(own->buffer.bytes, 7 * size, 1);
	if (!leads)
		expect_receives_flushed(7, 8);
}

EACH_WAY(closing_the_adapter_ends_the_connection)
{
	connect_with_receives(8, 8);
	if (leads) {
		close_side(own);
	} else {
		expect_connection_end(own);
		expect_receives_flushed(0, 8);
	}
}
