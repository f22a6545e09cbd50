/*
 * The boundary between DAT's rules and a device, where Solaris had the daplt ioctls. A provider
 * defines every transport_ function; the core defines every core_ function.
 *
 * Posting, polling, draining and waiting hold only the lock of the objects' group. Every other
 * transport_ call holds the control lock, with the groups of its objects entered. It may suspend
 * them during a long step, and returns with them resumed. See dapl/os/group.h.
 *
 * A core_ function only records and queues: it asks the transport for nothing but
 * transport_qp_progress(), so it may be called from any depth. Those that report completions, and
 * core_wait_interrupt(), need their group. The rest enter it if the caller has the control lock.
 * Those about the device, an SRQ, a request or a lookup need that lock.
 *
 * The core has checked arguments, states, local keys and queue depths, and frees an object only
 * after those that use it. A call that fails logs the cause and leaves nothing behind.
 *
 * Thread cancellation is off in every call but the posts, transport_poll() and transport_drain().
 */
#ifndef REDAPL_TRANSPORT_H
#define REDAPL_TRANSPORT_H

#include <poll.h>
#include <string.h>

#include "dapl/os/loop.h"
#include "dat/common/address.h"

/* No transport offers more, so that a list fits on the stack. */
enum {
	SEGMENTS_MAX = 64
};

/* The core's objects, which a transport only hands back. */
struct device;
struct ep;
struct evd;
struct lookup;
struct sp;
struct srq;
struct wqe;

/* A transport's objects, which the core only hands back. */
struct transport;
struct transport_cq;
struct transport_qp;
struct transport_listener;
struct transport_lookup;
struct transport_mr;
struct transport_mw;
struct transport_pd;
struct transport_conn_req;
struct transport_srq;

enum {
	FOREIGN_DATA_MAX = 196 /* the most private data that InfiniBand carries */
};

struct private_data {
	_Alignas(uint64_t) uint8_t bytes[FOREIGN_DATA_MAX]; /* zeros follow the data */
	uint8_t size;
	bool truncated;
};

static inline void private_data_set(struct private_data *data, const void *bytes, size_t size)
{
	*data = (struct private_data){
		.size = (uint8_t)MIN(size, sizeof(data->bytes)),
		.truncated = size > sizeof(data->bytes),
	};
	if (size)
		memcpy(data->bytes, bytes, data->size);
}

/* Devices */

struct transport_identity {
	const char *provider_name;
	bool is_rdma;
};

extern const struct transport_identity transport_identity;

/* Adapters with equal keys share one device. Only the transport knows what the bytes mean. */
struct device_key {
	uint8_t bytes[128];
};

/* From the parameter of a dat.conf line. @key arrives zeroed. No lock is held. */
DAT_RETURN transport_locate(const char *name, const char *parameter, struct device_key *key);

struct transport_info {
	/* The vendor, the versions and every max_ member. The core fills in the rest. */
	DAT_IA_ATTR limits;
	/*
	 * Unless 0, a queue's depth and segments cannot both be at their limits. These can be had
	 * together, and are advertised instead. A queue that deep has no slot for a drain WR.
	 */
	int sure_depth, sure_segments;
	union address address;	      /* the IA address */
	union address second_address; /* at which it listens too, unless its family is 0 */
	int private_data_max;
	uint64_t accept_timeout_min; /* if its own settings ask for more than the core's */
	char device_name[64];
	const char *fabric; /* "InfiniBand", "RoCE", "iWARP" or "tcp" */
	uint32_t mtu;
	/* An RDMA device's, in network order. */
	uint8_t node_guid[8], first_gid[16];
	uint8_t port_number;
	bool port_down; /* at the open */
	bool pz_windows;
	bool ep_windows; /* with send-with-invalidate */
	bool atomics;
	bool immediate_data;
	bool srq_resize;
	bool read_sink_needs_remote_write;
	bool has_device_qps; /* they are slow to make and may be refused, so endpoints get them
				early */
	bool pins_memory; /* registering and deregistering are slow, and are called under no lock */
	bool needs_signals;  /* once a QP has failed, nothing shows which unsignalled WRs succeeded
			      */
	bool needs_probes;   /* a dead peer shows only when something is sent to it */
	bool shows_progress; /* it reports every request, and a long one on its way */
	const struct datagram_calls *datagrams; /* NULL if it has none */
};

/* @info arrives zeroed. */
DAT_RETURN transport_open(struct device *device, struct loop *loop, const struct device_key *key,
			  struct transport_info *info, struct transport **result);
/* Leaves no watch or timer on the loop. It waits for a peer only briefly, or while that answers. */
void transport_close(struct transport *transport);

enum device_event {
	DEVICE_PORT_DOWN,
	DEVICE_PORT_UP,
	DEVICE_ADDRESS_CHANGED,
	DEVICE_LOST,
};

void core_device_event(struct device *device, enum device_event event);

/* Memory */

struct memory_keys {
	DAT_LMR_CONTEXT local;
	DAT_RMR_CONTEXT remote;
};

DAT_RETURN transport_pd_alloc(struct transport *transport, struct transport_pd **result);
void transport_pd_free(struct transport_pd *pd);

/* @rights may include DAT_IB_MEM_PRIV_REMOTE_ATOMIC. Local reading is always allowed. */
DAT_RETURN transport_mr_register(struct transport_pd *pd, void *address, size_t length,
				 unsigned rights, struct memory_keys *keys,
				 struct transport_mr **result);
DAT_RETURN transport_mr_deregister(struct transport_mr *mr);
/* Follows. Posted work may still name the region. Its memory is not touched again: that work fails.
 */
void transport_mr_free(struct transport_mr *mr);

/*
 * A window of PZ scope serves every QP of its domain and can be rebound. One of EP scope serves
 * only the QP that bound it, is invalidated before each new bind, and is the only kind that a
 * peer can invalidate; the core frees it before it closes that QP.
 */
DAT_RETURN transport_mw_alloc(struct transport_pd *pd, DAT_RMR_SCOPE scope,
			      struct transport_mw **result);
void transport_mw_free(struct transport_mw *mw);

/* Completions. They wait in the core's WQEs, so a transport need not queue them. */

enum arrival {
	ARRIVAL_SEND,
	ARRIVAL_SEND_INVALIDATE,
	ARRIVAL_SEND_IMMEDIATE,
	ARRIVAL_WRITE_IMMEDIATE,
};

struct completion {
	struct wqe *wqe;
	DAT_DTO_COMPLETION_STATUS status;
	/* The rest is for receives. */
	struct ep *srq_user; /* who took the buffer, if it came from an SRQ */
	uint32_t length;
	enum arrival arrival;
	uint32_t data; /* the immediate data, or the key that was invalidated */
	bool unsolicited;
};

/*
 * Each queue of a QP completes in post order. A request that succeeded need not be reported
 * unless it has @signal set: reporting a later one, in any way, implies its success. A status
 * other than success or flushed makes the core break the connection.
 */
void core_completed(const struct completion *completion);
/* The fast path: a success with no immediate data or invalidation, and not from an SRQ. */
void core_succeeded(struct wqe *wqe, uint32_t length);
void core_cq_failed(struct evd *evd);
/* Polling has begun to fail, which may have lost a completion; or it works again. */
void core_cq_unreadable(struct evd *evd, bool unreadable);
/* For a device that tells it apart from the completions: one reported as unsolicited was not. */
void core_cq_solicited(struct evd *evd);

/* It changes when groups merge. A QP's CQs and SRQ are all in one. */
struct group *core_group_of(const struct evd *evd);
/* Moves the poller of @from, in which nobody waits. A failure changes nothing. */
DAT_RETURN transport_group_merge(struct group *into, struct group *from);
/* Its last object has gone. */
void transport_group_clear(struct group *group);

DAT_RETURN transport_cq_create(struct transport *transport, struct evd *evd, int length,
			       struct transport_cq **result);
void transport_cq_destroy(struct transport_cq *cq);

/*
 * A consumer found its EVD empty. Reports some of what has completed, and never blocks. If that is
 * one success that suits core_succeeded(), it may return the arguments of core_succeeded() instead,
 * and else NULL.
 */
struct wqe *transport_poll(struct transport_cq *cq, uint32_t *length);
/* Reports all that has completed, for a query. This is no sign that the consumer is polling. */
void transport_drain(struct transport_cq *cq);
/* While on, completions are reported promptly though nobody polls: a CNO depends on them. */
void transport_cq_notify(struct transport_cq *cq, bool on);

enum {
	WAIT_FDS_MAX = 4
};

/* A consumer's sleep in a wait. The lock is released between its beginning and its end. */
struct transport_wait {
	/* NULL if it waits on a CNO, or for other events than completions. */
	struct transport_cq *cq;
	/* Unsolicited receives of QPs with @solicited_wait need not wake it. */
	bool solicited_only;
	unsigned count; /* the transport's descriptors to sleep on; arrives as 0 */
	struct pollfd *fds;
	bool again; /* a result: completions were reported, so look at them instead of sleeping */
};

/* Both may report completions. The end follows even if the core then chooses not to sleep. */
void transport_wait_begin(struct group *group, struct transport_wait *wait);
/* The revents members are valid, and all 0 if the sleep was cut short. Any thread may call it. */
void transport_wait_end(struct group *group, struct transport_wait *wait);
/* Its descriptors are out of date: it must end, and begin again. */
void core_wait_interrupt(struct transport_wait *wait);

/* Shared receive queues */

DAT_RETURN transport_srq_create(struct transport_pd *pd, struct srq *owner, int depth, int segments,
				struct transport_srq **result);
void transport_srq_destroy(struct transport_srq *srq);
DAT_RETURN transport_srq_grow(struct transport_srq *srq, int depth);
/* The core wants to hear promptly of the completion that leaves fewer than @level buffers. */
void transport_srq_alert(struct transport_srq *srq, int level);
DAT_RETURN transport_srq_post(struct transport_srq *srq, struct wqe *wqe,
			      const DAT_LMR_TRIPLET *segments, int count);

void core_srq_failed(struct srq *srq);

/* QPs: the queues and the connection of one endpoint, for one attempt */

struct qp_init_attr {
	struct transport_pd *pd;
	struct transport_cq *request_cq, *receive_cq; /* may be the same; never NULL */
	struct transport_srq *srq;		      /* or NULL */
	int request_depth, receive_depth;	      /* at most max_dto_per_ep + 1; may be 0 */
	int request_segments, receive_segments;
	int reads_in, reads_out;
	bool solicited_wait; /* its unsolicited receives notify nobody */
	bool datagram;
	bool no_spare_slot; /* the device is asked for one request less: see sure_depth */
};

DAT_RETURN transport_qp_create(const struct qp_init_attr *init_attr, struct transport_qp **result);
/*
 * Gives it to @ep, which will connect if it is @active, and else accept. Takes all that the attempt
 * needs, descriptors too, so those two fail only by an event.
 */
DAT_RETURN transport_qp_start(struct transport_qp *qp, struct ep *ep, bool active);

/*
 * Ends the attempt or connection, in whatever state, without waiting for the peer. It reports what
 * has completed, unsignalled requests included; the core flushes the rest, but for a buffer taken
 * from an SRQ, which the transport reports as flushed. Afterwards neither the endpoint nor its
 * memory is touched.
 */
void transport_qp_close(struct transport_qp *qp);

/* Whether any request of the consumer's is still unreported. */
bool core_has_requests(const struct ep *ep);
/* Whether a request that gives no event on success is still unreported. */
bool core_has_unsignalled(const struct ep *ep);

/* Checks an IA address from a consumer, and keeps the parts of it that count. */
DAT_RETURN transport_peer_address(const struct transport *transport, const struct sockaddr *given,
				  union address *peer);
void transport_connect(struct transport_qp *qp, const union address *peer, DAT_CONN_QUAL qualifier,
		       const struct private_data *data);

struct qp_progress {
	const char *stage; /* for the log: "waiting for the reply" */
	bool peer_reached; /* the peer's host is known to be there */
	DAT_CONN_QUAL local_qualifier;
	const char *path; /* for dat-info: "rdma_cm", "scm", "ucm", "TCP" or "shared memory" */
	/* The rest is only with shows_progress. */
	uint32_t position;	 /* changes as the requests' data moves */
	uint32_t peer_position;	 /* and as that of the peer's requests does */
	bool lacks_receive;	 /* a send of the peer's waits for one */
	bool peer_lacks_receive; /* it has said so, of our oldest request */
};

struct qp_progress transport_qp_progress(const struct transport_qp *qp);
/*
 * With shows_progress: called under the control lock, within a quarter of a second of any traffic
 * or change in that. From it, dat-info knows for how long nothing has moved.
 */
void core_qp_active(struct ep *ep);

/* After Solaris's DAPL_IB_CME_ values. */
enum cm_status {
	CM_CONSUMER_REJECT, /* with the data of the reject */
	CM_REJECT,	    /* no listener, a full backlog, or a requester that has given up */
	CM_UNREACHABLE,
	CM_TIMED_OUT,	 /* the handshake got no answer */
	CM_DISCONNECTED, /* the peer closed, or its process died */
	CM_FAILURE,	 /* a protocol error, a local fault, or a peer gone silent */
	CM_QUEUE_ERROR,	 /* the device failed the queues: also an asynchronous error */
};

/* @data is the accept's, and needs the control lock. It is NULL on the passive side. */
void core_qp_established(struct ep *ep, const struct private_data *data);
/* @why is a string constant, for the log. Only the first end counts; the core closes the QP. */
void core_qp_ended(struct ep *ep, enum cm_status end, const char *why,
		   const struct private_data *data);

/* Listening */

/* With a *@qualifier of 0, chooses one. One that is taken gives a bare DAT_CONN_QUAL_IN_USE. */
DAT_RETURN transport_listen(struct transport *transport, struct sp *sp, DAT_CONN_QUAL *qualifier,
			    struct transport_listener **result);
/* Frees the qualifier at once. Requests that the core has taken stay valid. */
void transport_unlisten(struct transport_listener *listener);

struct conn_req_info {
	union address peer; /* its IA address */
	DAT_CONN_QUAL peer_qualifier;
	struct private_data data;
	bool datagram;
};

/* On true, the core will accept or reject @request. On false, the transport refuses it. */
bool core_conn_req_arrived(struct sp *sp, struct transport_conn_req *request,
			   const struct conn_req_info *info);

/* Both use up @request. Accepting one whose sender has given up ends in CM_REJECT. */
void transport_accept(struct transport_qp *qp, struct transport_conn_req *request,
		      const struct private_data *data);
/* @data is NULL when it is not the consumer who rejects. */
void transport_reject(struct transport_conn_req *request, const struct private_data *data);

/* Posting. A list is valid only during the call, and has no empty segment. */

enum opcode {
	OP_SEND,
	OP_SEND_INVALIDATE,
	OP_SEND_DATAGRAM,
	OP_WRITE,
	OP_WRITE_IMMEDIATE,
	OP_READ,
	OP_FETCH_ADD,
	OP_COMPARE_SWAP,
	OP_BIND,
	OP_INVALIDATE,
};

struct window_bind {
	struct transport_mw *mw;
	struct transport_mr *mr;
	uint64_t address;
	uint32_t length; /* 0 unbinds a window of PZ scope */
	unsigned rights;
	DAT_RMR_CONTEXT key; /* a result: the window's new key */
	/* Of a rebind, whose OP_BIND follows at once. If that is refused, this was not done either.
	 */
	struct wqe *invalidation;
};

struct send_wr {
	enum opcode opcode;
	const DAT_LMR_TRIPLET *segments;
	int count;
	uint32_t length; /* of all the segments */
	bool signal;
	bool fence; /* wait for earlier reads and atomics */
	bool solicited;
	/* An empty write names no memory, and must succeed with any key. */
	uint64_t remote_address;
	DAT_RMR_CONTEXT remote_key; /* also the key that OP_SEND_INVALIDATE invalidates */
	union {
		uint32_t immediate; /* in the consumer's byte order, to be carried as it is */
		struct {
			uint64_t compare_or_add, swap;
		};
		struct window_bind *bind; /* OP_INVALIDATE uses only its mw */
		const DAT_IB_ADDR_HANDLE *destination;
	};
};

/* Only after core_qp_established(), though perhaps after the QP has ended. */
DAT_RETURN transport_post_send(struct transport_qp *qp, struct wqe *wqe,
			       const struct send_wr *request);
/* At any time after the QP is created. */
DAT_RETURN transport_post_recv(struct transport_qp *qp, struct wqe *wqe,
			       const DAT_LMR_TRIPLET *segments, int count);

/* Datagrams. One QP serves many peers; a lookup finds a peer's address handle. */

struct datagram_calls {
	DAT_RETURN(*lookup)
	(struct transport_qp *qp, struct lookup *owner, const union address *peer,
	 DAT_CONN_QUAL qualifier, const struct private_data *data,
	 struct transport_lookup **result);
	void (*end_lookup)(struct transport_lookup *lookup);
	/* Uses up @request only on success. Gives no *@result if it is done at once. */
	DAT_RETURN(*answer)
	(struct transport_qp *qp, struct lookup *owner, struct transport_conn_req *request,
	 const struct private_data *data, struct transport_lookup **result);
	void (*free_address)(struct ibv_ah *ah);
};

/* @data is the answer's. It is NULL on the side that answered. */
void core_lookup_done(struct lookup *lookup, const DAT_IB_ADDR_HANDLE *peer,
		      const struct private_data *data);
void core_lookup_failed(struct lookup *lookup, enum cm_status end, const char *why,
			const struct private_data *data);

#endif
