/* Keeping the QP running, its receives posted, and its sends moving. */
#include "providers/verbs/ucm/channel.h"

#include <endian.h>
#include <errno.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <time.h>

#include "dat/common/log.h"
#include "providers/verbs/dcm/message.h"
#include "providers/verbs/port.h"

#define RETRY_PAUSE   MILLISECOND
#define RESTART_PAUSE (100 * MILLISECOND)
#define FLUSH_PAUSE   (50 * MICROSECOND)

enum {
	GRH_SIZE = 40,
	SEND_DEPTH = 64,
	BATCH = 16,
	BACKLOG_MAX = 1 << 16,
	STALLED_LOOKS_MAX = 2000,
};

struct slot {
	_Alignas(CACHE_LINE) uint8_t bytes[GRH_SIZE + DCM_RECEIVED_MAX];
};

struct path {
	struct table_node by_lid;
	struct list siblings;
	struct ibv_ah *ah;
};

struct outgoing {
	struct list siblings;
	struct ibv_ah *ah;
	uint32_t qp_number, size;
	uint8_t wire[DCM_SENT_MAX];
};

static void retry_after(struct channel *channel, uint64_t pause)
{
	if (!timer_armed(&channel->timer))
		loop_arm(channel->transport->loop, &channel->timer, time_now() + pause);
}

static void note_broken(struct channel *channel)
{
	channel->broken = true;
	retry_after(channel, RETRY_PAUSE);
}

static int post_receive(const struct channel *channel, uint64_t slot)
{
	struct ibv_sge buffer = { (uintptr_t)&channel->slots[slot], sizeof(channel->slots->bytes),
				  channel->mr->lkey };
	struct ibv_recv_wr wr = { .wr_id = slot, .sg_list = &buffer, .num_sge = 1 }, *refused;

	return ibv_post_recv(channel->qp, &wr, &refused);
}

/* OFA's messages go in the first partition whatever DAPL_IB_PKEY says. Limited members' cannot. */
static uint16_t choose_pkey_index(const struct transport *transport)
{
	__be16 first;

	if (ibv_query_pkey(transport->verbs, transport->port_number, 0, &first) ||
	    be16toh(first) <= FULL_MEMBER)
		return transport->pkey_index;
	return 0;
}

/* From any state. The QP keeps its number, and so the process its address. An errno, or 0. */
static int start_qp(struct channel *channel)
{
	const struct transport *transport = channel->transport;
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_RESET,
				    .pkey_index = choose_pkey_index(transport),
				    .port_num = transport->port_number,
				    .qkey = transport->qkey };
	struct ibv_wc stale[BATCH];
	int error = channel->broken ? ibv_modify_qp(channel->qp, &attr, IBV_QP_STATE) : 0;

	while (ibv_poll_cq(channel->send_cq, BATCH, stale) > 0 ||
	       ibv_poll_cq(channel->receive_cq, BATCH, stale) > 0)
		;
	channel->sends_done = channel->sends_posted;
	channel->pkey_index = attr.pkey_index;
	attr.qp_state = IBV_QPS_INIT;
	if (!error)
		error = ibv_modify_qp(channel->qp, &attr,
				      IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY);
	for (uint32_t i = 0; i < channel->receive_depth && !error; i++)
		error = post_receive(channel, channel->send_depth + i);
	if (!error)
		error = ibv_req_notify_cq(channel->receive_cq, 0);
	attr.qp_state = IBV_QPS_RTR;
	if (!error)
		error = ibv_modify_qp(channel->qp, &attr, IBV_QP_STATE);
	attr.qp_state = IBV_QPS_RTS;
	if (!error)
		error = ibv_modify_qp(channel->qp, &attr, IBV_QP_STATE | IBV_QP_SQ_PSN);
	channel->broken = error;
	return abs(error);
}

static void reap_sends(struct channel *channel)
{
	struct ibv_wc batch[BATCH];

	for (int count; (count = ibv_poll_cq(channel->send_cq, BATCH, batch)) > 0;) {
		channel->sends_done += (uint32_t)count;
		for (int i = 0; i < count; i++)
			if (batch[i].status != IBV_WC_SUCCESS)
				note_broken(channel);
	}
}

static bool try_send(struct channel *channel, const struct outgoing *message)
{
	struct slot *slot = &channel->slots[channel->sends_posted % channel->send_depth];
	struct ibv_sge buffer = { (uintptr_t)slot, message->size, channel->mr->lkey };
	struct ibv_send_wr *refused, wr = {
		.sg_list = &buffer,
		.num_sge = 1,
		.opcode = IBV_WR_SEND,
		.send_flags = IBV_SEND_SIGNALED,
		.wr.ud = { message->ah, message->qp_number, channel->transport->qkey },
	};

	reap_sends(channel);
	if (channel->broken || channel->sends_posted - channel->sends_done == channel->send_depth)
		return false;
	memcpy(slot->bytes, message->wire, message->size);
	if (ibv_post_send(channel->qp, &wr, &refused))
		return false;
	channel->sends_posted++;
	return true;
}

static void forget_outgoing(struct channel *channel, struct list *node)
{
	list_remove(node);
	channel->backlog_length--;
	free(container_of(node, struct outgoing, siblings));
}

static void send_backlog(struct channel *channel)
{
	list_each(node, &channel->backlog) {
		if (!try_send(channel, container_of(node, struct outgoing, siblings)))
			return;
		forget_outgoing(channel, node);
	}
}

static struct ibv_ah *path_to(struct channel *channel, uint16_t lid)
{
	struct ibv_ah_attr attr = { .dlid = lid,
				    .sl = (uint8_t)MAX(setting(SETTING_IB_SL), 0),
				    .port_num = channel->transport->port_number };
	struct table_node *known = table_find(&channel->paths, lid);
	struct path *path;

	if (known)
		return container_of(known, struct path, by_lid)->ah;
	path = malloc(sizeof(*path));
	if (!path || !(path->ah = ibv_create_ah(channel->pd, &attr))) {
		log_once(LOG_CLASS_WARNING, "cannot make an address handle for LID %#x: %m", lid);
		free(path);
		return NULL;
	}
	table_add(&channel->paths, &path->by_lid, lid);
	list_append(&channel->path_list, &path->siblings);
	return path->ah;
}

void channel_send(struct channel *channel, uint16_t lid, uint32_t qp_number, const uint8_t *wire,
		  size_t size)
{
	struct outgoing message = { .ah = path_to(channel, lid),
				    .qp_number = qp_number,
				    .size = (uint32_t)size };
	struct outgoing *copy;

	memcpy(message.wire, wire, size);
	send_backlog(channel);
	if (!message.ah || (!channel->backlog_length && try_send(channel, &message)))
		return;
	copy = channel->backlog_length < BACKLOG_MAX ? malloc(sizeof(*copy)) : NULL;
	if (!copy)
		return;
	*copy = message;
	list_append(&channel->backlog, &copy->siblings);
	channel->backlog_length++;
	retry_after(channel, RETRY_PAUSE);
}

/* A batch at a time, so that a consumer can accept between the requests of a burst. */
static bool take_messages(struct channel *channel)
{
	struct ibv_wc batch[BATCH];
	int count = ibv_poll_cq(channel->receive_cq, BATCH, batch);

	if (count < 0)
		note_broken(channel);
	for (int i = 0; i < count; i++) {
		if (batch[i].status == IBV_WC_SUCCESS && batch[i].byte_len >= GRH_SIZE)
			channel->received(channel, channel->slots[batch[i].wr_id].bytes + GRH_SIZE,
					  batch[i].byte_len - GRH_SIZE);
		groups_leave(channel->transport->control);
		/* A datagram that is too long spoils only its own receive, unless flushes follow.
		 */
		if ((batch[i].status != IBV_WC_SUCCESS && batch[i].status != IBV_WC_LOC_LEN_ERR) ||
		    post_receive(channel, batch[i].wr_id))
			note_broken(channel);
	}
	if (count == BATCH)
		loop_arm(channel->transport->loop, &channel->timer, time_now());
	return count > 0;
}

static void events_ready(struct watch *watch, uint32_t epoll_events)
{
	struct channel *channel = container_of(watch, struct channel, watch);
	struct ibv_cq *cq;
	void *context;

	/* The descriptor of a removed device stays ready for ever. */
	if (epoll_events & (EPOLLERR | EPOLLHUP))
		stop_watching(channel->transport, watch);
	if (!ibv_get_cq_event(channel->events, &cq, &context))
		ibv_ack_cq_events(cq, 1);
	if (ibv_req_notify_cq(channel->receive_cq, 0))
		note_broken(channel);
	take_messages(channel);
}

static void timer_expired(struct timer *timer)
{
	struct channel *channel = container_of(timer, struct channel, timer);

	if (channel->transport->lost)
		return;
	take_messages(channel);
	if (channel->broken && start_qp(channel)) {
		loop_arm(channel->transport->loop, timer, time_now() + RESTART_PAUSE);
		return;
	}
	send_backlog(channel);
	if (channel->backlog_length)
		retry_after(channel, RETRY_PAUSE);
}

void channel_await(struct channel *channel, uint64_t deadline)
{
	if (!take_messages(channel) &&
	    await_readable(channel->transport, channel->events->fd, deadline))
		events_ready(&channel->watch, EPOLLIN);
	send_backlog(channel);
}

void channel_check(struct channel *channel)
{
	if (channel->qp && channel->pkey_index != choose_pkey_index(channel->transport))
		note_broken(channel);
}

void channel_flush(struct channel *channel)
{
	struct timespec pause = time_to_timespec(FLUSH_PAUSE);

	for (int stalled = 0; channel->qp && stalled < STALLED_LOOKS_MAX; stalled++) {
		uint32_t done = channel->sends_done;

		send_backlog(channel);
		reap_sends(channel);
		if (channel->broken ||
		    (!channel->backlog_length && channel->sends_done == channel->sends_posted))
			return;
		if (channel->sends_done != done)
			stalled = 0;
		nanosleep(&pause, NULL);
	}
}

static bool make_queues(struct channel *channel)
{
	struct ibv_context *verbs = channel->transport->verbs;
	struct ibv_qp_init_attr attr = {
		.cap = { .max_send_wr = channel->send_depth,
			 .max_recv_wr = channel->receive_depth,
			 .max_send_sge = 1,
			 .max_recv_sge = 1 },
		.qp_type = IBV_QPT_UD,
	};

	return (channel->pd = ibv_alloc_pd(verbs)) &&
	       (channel->events = ibv_create_comp_channel(verbs)) &&
	       (attr.send_cq = channel->send_cq =
			ibv_create_cq(verbs, (int)channel->send_depth, NULL, NULL, 0)) &&
	       (attr.recv_cq = channel->receive_cq = ibv_create_cq(
			verbs, (int)channel->receive_depth, NULL, channel->events, 0)) &&
	       (channel->qp = ibv_create_qp(channel->pd, &attr));
}

/* Pages of their own, which no fork can part from the device. */
static bool make_slots(struct channel *channel)
{
	size_t size = (channel->send_depth + (size_t)channel->receive_depth) * sizeof(struct slot);
	void *slots = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (slots == MAP_FAILED)
		return false;
	channel->slots = slots;
	channel->slots_size = size;
	return !madvise(slots, size, MADV_DONTFORK) &&
	       (channel->mr = (ibv_reg_mr)(channel->pd, slots, size, IBV_ACCESS_LOCAL_WRITE));
}

DAT_RETURN channel_open(struct channel *channel)
{
	const struct ibv_device_attr *limits = &channel->transport->limits;
	int64_t wanted = MAX(setting(SETTING_UCM_QP_SIZE), setting(SETTING_UCM_CQ_SIZE));
	int most = MIN(limits->max_qp_wr, limits->max_cqe);
	int error;

	list_init(&channel->path_list);
	list_init(&channel->backlog);
	channel->timer.expired = timer_expired;
	channel->receive_depth = (uint32_t)MIN(wanted, most);
	/* The count of sends wraps round, so the ring's size is a power of two. */
	for (channel->send_depth = SEND_DEPTH; channel->send_depth > (uint32_t)MAX(most, 1);)
		channel->send_depth /= 2;
	if (!make_queues(channel))
		return system_failure(errno, DAT_RESOURCE_DEVICE, "create ucm's queue pair");
	if (!make_slots(channel))
		return system_failure(errno, DAT_RESOURCE_MEMORY_REGION, "register ucm's buffers");
	error = start_qp(channel);
	if (error)
		return system_failure(error, DAT_RESOURCE_DEVICE, "start ucm's queue pair");
	return watch_nonblocking(channel->transport, &channel->watch, channel->events->fd, EPOLLIN,
				 events_ready);
}

void channel_close(struct channel *channel)
{
	if (!channel->timer.expired)
		return;
	stop_watching(channel->transport, &channel->watch);
	loop_disarm(channel->transport->loop, &channel->timer);
	if (channel->qp)
		ibv_destroy_qp(channel->qp);
	list_each(node, &channel->backlog)
		forget_outgoing(channel, node);
	list_each(node, &channel->path_list) {
		struct path *path = container_of(node, struct path, siblings);

		ibv_destroy_ah(path->ah);
		table_remove(&channel->paths, &path->by_lid);
		free(path);
	}
	if (channel->mr)
		ibv_dereg_mr(channel->mr);
	if (channel->slots)
		munmap(channel->slots, channel->slots_size);
	if (channel->send_cq)
		ibv_destroy_cq(channel->send_cq);
	if (channel->receive_cq)
		ibv_destroy_cq(channel->receive_cq);
	if (channel->events)
		ibv_destroy_comp_channel(channel->events);
	if (channel->pd)
		ibv_dealloc_pd(channel->pd);
}
