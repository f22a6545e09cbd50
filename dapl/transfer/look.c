/* The data path reads no clock, so a look notes the time when it finds that the counts have moved.
 */
#include "dapl/transfer/look.h"

static void note_times(const struct ep *ep, const struct qp_progress *progress)
{
	struct ep_record *record = ep_record(ep);
	bool changed = !record->looked_at || record->state != ep->state;
	bool advanced = record->position != progress->position;

	record->looked_at = time_now();
	if (changed || advanced || record->peer_position != progress->peer_position ||
	    !record_is_still(record))
		record->still_since = record->looked_at;
	if (advanced || !record_requests_wait(record))
		record->requests_since = record->looked_at;
	record->position = progress->position;
	record->peer_position = progress->peer_position;
	record->seen_posted = record_requests_posted(record);
	record->seen_done = record->requests_done;
	record->seen_received = record_receives_done(record);
}

static void note_connection(const struct ep *ep)
{
	static const struct connection none;
	const struct connection *connection =
		ep->connection && ep->state != DAT_EP_STATE_UNCONNECTED ? ep->connection : &none;
	struct ep_record *record = ep_record(ep);

	record->state = (uint16_t)ep->state;
	record->peer = connection->peer;
	record->local_qualifier = connection->local_qualifier;
	record->remote_qualifier = connection->remote_qualifier;
	record->request_evd = (uintptr_t)ep->sq.evd;
	record->receive_evd = (uintptr_t)ep->rq.evd;
	record->connect_evd = (uintptr_t)ep->connect_evd;
	record->srq = (uintptr_t)ep->srq;
}

void ep_look(struct ep *ep)
{
	struct ep_record *record = ep_record(ep);
	bool is_rdma = !ep->object.device->info.shows_progress;
	struct qp_progress progress = { .path = "" };

	if (ep_has_open_qp(ep))
		progress = transport_qp_progress(ep->qp);
	note_times(ep, &progress);
	note_connection(ep);
	strncpy(record->path, progress.path, sizeof(record->path) - 1);
	record->unsignalled = is_rdma ? (uint32_t)ep->unsignalled : 0;
	record->flags = (ep_is_datagram(ep) ? RECORD_DATAGRAM : 0) | (is_rdma ? RECORD_RDMA : 0) |
			(progress.lacks_receive ? RECORD_LACKS_RECEIVE : 0) |
			(progress.peer_lacks_receive ? RECORD_PEER_LACKS_RECEIVE : 0);
}

void core_qp_active(struct ep *ep)
{
	object_enter(&ep->object);
	ep_look(ep);
}
