/* Reading, printing and resetting the counters of an IA, an endpoint or an EVD. */
#include "dapl/ia/counters.h"

#include <stdio.h>

#include "dapl/connection/connection.h"
#include "dapl/object/ia.h"

#define NAMED(counter) [counter] = #counter

/* Those that we keep. The rest belong to OFA dapl's other providers, and stay 0. */
static const char *const ia_names[DCNT_IA_ALL_COUNTERS] = {
	NAMED(DCNT_IA_PZ_CREATE),      NAMED(DCNT_IA_PZ_FREE),
	NAMED(DCNT_IA_LMR_CREATE),     NAMED(DCNT_IA_LMR_FREE),
	NAMED(DCNT_IA_RMR_CREATE),     NAMED(DCNT_IA_RMR_FREE),
	NAMED(DCNT_IA_PSP_CREATE),     NAMED(DCNT_IA_PSP_CREATE_ANY),
	NAMED(DCNT_IA_PSP_FREE),       NAMED(DCNT_IA_RSP_CREATE),
	NAMED(DCNT_IA_RSP_FREE),       NAMED(DCNT_IA_EVD_CREATE),
	NAMED(DCNT_IA_EVD_FREE),       NAMED(DCNT_IA_EP_CREATE),
	NAMED(DCNT_IA_EP_FREE),	       NAMED(DCNT_IA_SRQ_CREATE),
	NAMED(DCNT_IA_SRQ_FREE),       NAMED(DCNT_IA_SP_CR),
	NAMED(DCNT_IA_SP_CR_ACCEPTED), NAMED(DCNT_IA_SP_CR_REJECTED),
	NAMED(DCNT_IA_ASYNC_ERROR),    NAMED(DCNT_IA_ASYNC_QP_ERROR),
	NAMED(DCNT_IA_ASYNC_CQ_ERROR), NAMED(DCNT_IA_CM_LISTEN),
	NAMED(DCNT_IA_CM_REQ_TX),      NAMED(DCNT_IA_CM_REQ_RX),
	NAMED(DCNT_IA_CM_REP_TX),      NAMED(DCNT_IA_CM_USER_REJ_TX),
	NAMED(DCNT_IA_CM_USER_REJ_RX), NAMED(DCNT_IA_CM_ACTIVE_EST),
	NAMED(DCNT_IA_CM_PASSIVE_EST), NAMED(DCNT_IA_CM_AH_REQ_TX),
	NAMED(DCNT_IA_CM_AH_REQ_RX),   NAMED(DCNT_IA_CM_AH_RESOLVED),
	NAMED(DCNT_IA_CM_ERR),	       NAMED(DCNT_IA_CM_ERR_REQ_FULLQ),
	NAMED(DCNT_IA_CM_ERR_REFUSED), NAMED(DCNT_IA_CM_ERR_TIMEOUT),
};

static const char *const ep_names[DCNT_EP_ALL_COUNTERS] = {
	NAMED(DCNT_EP_CONNECT),	       NAMED(DCNT_EP_DISCONNECT),
	NAMED(DCNT_EP_POST_SEND),      NAMED(DCNT_EP_POST_SEND_DATA),
	NAMED(DCNT_EP_POST_SEND_UD),   NAMED(DCNT_EP_POST_SEND_UD_DATA),
	NAMED(DCNT_EP_POST_RECV),      NAMED(DCNT_EP_POST_RECV_DATA),
	NAMED(DCNT_EP_POST_WRITE),     NAMED(DCNT_EP_POST_WRITE_DATA),
	NAMED(DCNT_EP_POST_WRITE_IMM), NAMED(DCNT_EP_POST_WRITE_IMM_DATA),
	NAMED(DCNT_EP_POST_READ),      NAMED(DCNT_EP_POST_READ_DATA),
	NAMED(DCNT_EP_POST_CMP_SWAP),  NAMED(DCNT_EP_POST_FETCH_ADD),
	NAMED(DCNT_EP_RECV),	       NAMED(DCNT_EP_RECV_DATA),
	NAMED(DCNT_EP_RECV_UD),	       NAMED(DCNT_EP_RECV_UD_DATA),
	NAMED(DCNT_EP_RECV_IMM),       NAMED(DCNT_EP_RECV_IMM_DATA),
	NAMED(DCNT_EP_RECV_RDMA_IMM),  NAMED(DCNT_EP_RECV_RDMA_IMM_DATA),
};

static const char *const evd_names[DCNT_EVD_ALL_COUNTERS] = {
	NAMED(DCNT_EVD_WAIT),	 NAMED(DCNT_EVD_WAIT_BLOCKED),	NAMED(DCNT_EVD_WAIT_NOTIFY),
	NAMED(DCNT_EVD_DEQUEUE), NAMED(DCNT_EVD_DEQUEUE_FOUND), NAMED(DCNT_EVD_DEQUEUE_NOT_FOUND),
};

/* A counter is the sum of a few cells, so that the fast paths bump only one. */
enum {
	CELLS = 3
};

struct view {
	const char *const *names;
	int count;
	uint64_t *cells[DCNT_IA_ALL_COUNTERS][CELLS];
};

/* A count is followed by its bytes. */
static void view_counter(struct view *view, DAT_EP_COUNTERS which, int cell,
			 struct counter *counter)
{
	view->cells[which][cell] = &counter->count;
	view->cells[which + 1][cell] = &counter->bytes;
}

static void view_ep(struct view *view, struct ep *ep)
{
	struct connection *connection = ep->connection;
	struct counter *posted, *arrived;

	*view = (struct view){ .names = ep_names, .count = DCNT_EP_ALL_COUNTERS };
	view_counter(view, DCNT_EP_POST_RECV, 0, &ep_record(ep)->receives_posted);
	if (!connection)
		return;
	connection_drain_cqs(ep);
	posted = ep_record(ep)->posted;
	arrived = ep_record(ep)->arrived;
	view->cells[DCNT_EP_CONNECT][0] = &connection->connects;
	view->cells[DCNT_EP_DISCONNECT][0] = &connection->disconnects;
	view->cells[DCNT_EP_POST_CMP_SWAP][0] = &posted[OP_COMPARE_SWAP].count;
	view->cells[DCNT_EP_POST_FETCH_ADD][0] = &posted[OP_FETCH_ADD].count;
	view_counter(view, DCNT_EP_POST_SEND, 0, &posted[OP_SEND]);
	view_counter(view, DCNT_EP_POST_SEND, 1, &posted[OP_SEND_INVALIDATE]);
	view_counter(view, DCNT_EP_POST_SEND_UD, 0, &posted[OP_SEND_DATAGRAM]);
	view_counter(view, DCNT_EP_POST_WRITE, 0, &posted[OP_WRITE]);
	view_counter(view, DCNT_EP_POST_WRITE_IMM, 0, &posted[OP_WRITE_IMMEDIATE]);
	view_counter(view, DCNT_EP_POST_READ, 0, &posted[OP_READ]);
	view_counter(view, ep_is_datagram(ep) ? DCNT_EP_RECV_UD : DCNT_EP_RECV, 0,
		     &arrived[ARRIVAL_SEND]);
	view_counter(view, DCNT_EP_RECV, 1, &arrived[ARRIVAL_SEND_INVALIDATE]);
	view_counter(view, DCNT_EP_RECV, 2, &ep_record(ep)->sends_arrived);
	view_counter(view, DCNT_EP_RECV_IMM, 0, &arrived[ARRIVAL_SEND_IMMEDIATE]);
	view_counter(view, DCNT_EP_RECV_RDMA_IMM, 0, &arrived[ARRIVAL_WRITE_IMMEDIATE]);
}

static void view_array(struct view *view, const char *const *names, uint64_t *counters, int count)
{
	*view = (struct view){ .names = names, .count = count };
	for (int i = 0; i < count; i++)
		view->cells[i][0] = &counters[i];
}

static bool view_object(struct view *view, struct object *object)
{
	if (object_is(object, DAT_HANDLE_TYPE_IA)) {
		view_array(view, ia_names, ((struct ia *)object)->counters, DCNT_IA_ALL_COUNTERS);
	} else if (object_is(object, DAT_HANDLE_TYPE_EVD)) {
		view_array(view, evd_names, evd_record((struct evd *)object)->counters,
			   DCNT_EVD_ALL_COUNTERS);
		view->cells[DCNT_EVD_DEQUEUE][0] = view->cells[DCNT_EVD_DEQUEUE_FOUND][0];
		view->cells[DCNT_EVD_DEQUEUE][1] = view->cells[DCNT_EVD_DEQUEUE_NOT_FOUND][0];
	} else if (object_is(object, DAT_HANDLE_TYPE_EP)) {
		view_ep(view, (struct ep *)object);
	} else {
		return false;
	}
	return true;
}

struct reading {
	const char *const *names;
	int count;
	uint64_t values[DCNT_IA_ALL_COUNTERS];
};

/* An endpoint's counts of pending work follow from its counters, and must survive. */
static void reset_cells(struct object *object, const struct view *view, int first, int count)
{
	struct ep *ep = object_is(object, DAT_HANDLE_TYPE_EP) ? (struct ep *)object : NULL;
	unsigned pending = ep ? (unsigned)ep_pending_receives(ep) : 0;
	uint32_t posted = ep ? record_requests_posted(ep_record(ep)) : 0;

	for (int i = first; i < first + count; i++)
		for (int cell = 0; cell < CELLS; cell++)
			if (view->cells[i][cell])
				*view->cells[i][cell] = 0;
	if (!ep)
		return;
	ep_record(ep)->other_receives_done += (unsigned)ep_pending_receives(ep) - pending;
	ep_record(ep)->requests_done += record_requests_posted(ep_record(ep)) - posted;
}

static DAT_RETURN take_reading(DAT_HANDLE handle, int which, bool reset, struct reading *reading)
{
	struct object *object LOCKED = handle_lock(handle, ANY_TYPE);
	struct view view;
	int first;

	if (!object || !view_object(&view, object))
		return bad_first_handle();
	if (which < 0 || which > view.count)
		return bad_argument(3);
	first = which == view.count ? 0 : which;
	*reading = (struct reading){ .names = view.names + first,
				     .count = which == view.count ? view.count : 1 };
	for (int i = 0; i < reading->count; i++)
		for (int cell = 0; cell < CELLS; cell++)
			if (view.cells[first + i][cell])
				reading->values[i] += *view.cells[first + i][cell];
	if (reset)
		reset_cells(object, &view, first, reading->count);
	return DAT_SUCCESS;
}

DAT_RETURN counters_query(DAT_HANDLE handle, int which, DAT_UINT64 *values, bool reset)
{
	struct reading reading;
	DAT_RETURN ret = values ? take_reading(handle, which, reset, &reading) : bad_argument(4);

	for (int i = 0; !ret && i < reading.count; i++)
		values[i] = reading.values[i];
	return ret;
}

/* Of a whole set, only those that are not 0. */
DAT_RETURN counters_print(DAT_HANDLE handle, int which, bool reset)
{
	struct reading reading;
	DAT_RETURN ret = take_reading(handle, which, reset, &reading);

	for (int i = 0; !ret && i < reading.count; i++)
		if (reading.names[i] && (reading.values[i] || reading.count == 1))
			fprintf(stderr, "redapl: %s = %llu\n", reading.names[i],
				(unsigned long long)reading.values[i]);
	return ret;
}

/* The connection counters always run. A port's own are the kernel's to show. */
DAT_RETURN counters_start_or_stop(DAT_IA_HANDLE handle, int type)
{
	struct ia *ia LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_IA);

	if (!ia)
		return bad_handle(IA);
	if (type == DCNT_IA_LNK || type == DCNT_IA_DIAG)
		return not_supported();
	return type == DCNT_IA_CM ? DAT_SUCCESS : bad_argument(3);
}
