/* Memory windows between two ends. The leader uses one that the other end binds. */
#include "test/check/across/carry.h"

static DAT_RMR_HANDLE rmr;

/* Returns its key. Nothing else lets the leader reach that memory. */
static DAT_RMR_CONTEXT use_window(bool leads, DAT_RETURN (*create)(DAT_PZ_HANDLE, DAT_RMR_HANDLE *))
{
	struct buffer window;

	if (!leads)
		replace_buffer(own, SIDE_BUFFER_SIZE,
			       DAT_MEM_PRIV_LOCAL_READ_FLAG | DAT_MEM_PRIV_LOCAL_WRITE_FLAG);
	connect_ends(own);
	window = own->buffer;
	if (!leads) {
		CHECK_OK(create(own->pz, &rmr));
		CHECK_OK(
			dat_rmr_bind(rmr, window.lmr, LOCAL(window, 0, 16 * KIB),
				     DAT_MEM_PRIV_REMOTE_READ_FLAG | DAT_MEM_PRIV_REMOTE_WRITE_FLAG,
				     DAT_VA_TYPE_VA, own->ep, COOKIE(1), 0, &window.remote_key));
		CHECK_EQ(expect_event(own->request_evd, DAT_RMR_BIND_COMPLETION_EVENT)
				 .event_data.rmr_completion_event_data.status,
			 DAT_RMR_BIND_SUCCESS);
	}
	offer_buffer(&window);
	carry(own, leads, WRITE, 10000, 1);
	carry(own, leads, READ, 10000, 1);
	return leads ? peer.buffer.remote_key : window.remote_key;
}

EACH_WAY(window_is_open_until_it_is_freed)
{
	need(shared.pz_windows, "an adapter lacks memory windows of a zone's scope");
	use_window(leads, dat_rmr_create);
	if (!leads)
		CHECK_OK(dat_rmr_free(rmr));
	expect_no_access(leads, WRITE);
}

EACH_WAY(window_is_open_until_a_send_invalidates_it)
{
	DAT_RMR_CONTEXT key;

	need(shared.ep_windows, "an adapter lacks memory windows of an endpoint's scope");
	key = use_window(leads, dat_rmr_create_for_ep);
	note_step("the send that invalidates");
	if (!leads)
		post_recv(own, 32 * KIB, 20, 1);
	keep_step();
	if (leads) {
		CHECK_OK(dat_ep_post_send_with_invalidate(own->ep, 1, LOCAL(own->buffer, 0, 20),
							  COOKIE(1), 0, DAT_TRUE, key));
		expect_request(own, 1, 20);
	} else {
		CHECK_EQ(expect_receive(own, 1, 20).rmr_context, key);
	}
	expect_no_access(leads, WRITE);
}
