/*
 * The boundary between DAT's rules and a device, where Solaris had the daplt ioctls. A provider
 * defines every transport_ function; the core defines every core_ function.
 *
 * Calls in both directions are made under the device's one lock. A core_ function only records
 * and queues: it asks the transport for nothing but transport_link_progress(), so it may be called
 * from any depth.
 *
 * The core has checked arguments, states, local keys and queue depths, and frees an object only
 * after those that use it. A call that fails logs the cause and leaves nothing behind.
 *
 * Thread cancellation is off in every call but the posts, transport_poll() and transport_drain().
 */
#ifndef REDAPL_TRANSPORT_H
#define REDAPL_TRANSPORT_H

#include <poll.h>

#include "dapl/hello.h"
#include "dapl/loop.h"
#include "dat/common/netif.h"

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
struct work;

/* A transport's objects, which the core only hands back. */
struct transport;
struct transport_cq;
struct transport_link;
struct transport_listener;
struct transport_lookup;
struct transport_mr;
struct transport_mw;
struct transport_pd;
struct transport_request;
struct transport_srq;

/* Devices */

struct transport_identity {
	const char *provider_name;
	enum netif_kind interfaces;
};

extern const struct transport_identity transport_identity;

struct transport_info {
	/* The vendor, the versions and every max_ member. The core fills in the rest. */
	DAT_IA_ATTR limits;
	char device_name[64];
	const char *fabric; /* "InfiniBand", "RoCE", "iWARP" or "tcp" */
	uint32_t mtu;
	bool port_down; /* at the open */
	bool pz_windows;
	bool ep_windows; /* with send-with-invalidate */
	bool atomics;
	bool immediate_data;
	bool srq_resize;
	bool read_sink_needs_remote_write;
	bool needs_signals; /* once a link has failed, nothing can vouch for unsignalled work */
	bool needs_probes;  /* a dead peer shows only when something is sent to it */
	const struct datagram_calls *datagrams; /* NULL if it has none */
};

/* @info arrives zeroed. */
DAT_RETURN transport_open(struct device *device, struct loop *loop, const union address *address,
			  struct transport_info *info, struct transport **result);
/* Leaves no watch or timer on the loop, and waits for no peer. */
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
/* Posted work may still name the region. Its memory is not touched again: that work fails. */
DAT_RETURN transport_mr_deregister(struct transport_mr *mr);

/*
 * A window of PZ scope serves every link of its domain and can be rebound. One of EP scope serves
 * only the link that bound it, is invalidated before each new bind, and is the only kind that a
 * peer can invalidate; the core frees it before it closes that link.
 */
DAT_RETURN transport_mw_alloc(struct transport_pd *pd, DAT_RMR_SCOPE scope,
			      struct transport_mw **result);
void transport_mw_free(struct transport_mw *mw);

/* Completions. They wait in the core's record, so a transport need not queue them. */

enum arrival {
	ARRIVAL_SEND,
	ARRIVAL_SEND_INVALIDATE,
	ARRIVAL_SEND_IMMEDIATE,
	ARRIVAL_WRITE_IMMEDIATE,
};

struct completion {
	struct work *work;
	DAT_DTO_COMPLETION_STATUS status;
	/* The rest is for receives. */
	struct ep *srq_user; /* who took the buffer, if it came from an SRQ */
	uint32_t length;
	enum arrival arrival;
	uint32_t data; /* the immediate data, or the key that was invalidated */
	bool unsolicited;
};

/*
 * Each queue of a link completes in post order. A request that succeeded need not be reported
 * unless it has @signal set: reporting a later one, in any way, implies its success. A status
 * other than success or flushed makes the core break the connection.
 */
void core_completed(const struct completion *completion);
/* The short way to report a plain success that is not from an SRQ. */
void core_succeeded(struct work *work, uint32_t length);
void core_cq_failed(struct evd *evd);

DAT_RETURN transport_cq_create(struct transport *transport, struct evd *evd, int length,
			       struct transport_cq **result);
void transport_cq_destroy(struct transport_cq *cq);

/*
 * A consumer found its EVD empty. Reports some of what has completed, and never blocks. If that is
 * one plain success, it may return the arguments of core_succeeded() instead, and else NULL.
 */
struct work *transport_poll(struct transport_cq *cq, uint32_t *length);
/* Reports all that has completed, for a query. This is no sign that the consumer is polling. */
void transport_drain(struct transport_cq *cq);
/* While on, completions are reported promptly though nobody polls: a CNO depends on them. */
void transport_cq_attend(struct transport_cq *cq, bool on);

enum {
	SLEEP_FDS_MAX = 3
};

/* A consumer's sleep in a wait. The lock is released between its beginning and its end. */
struct transport_sleep {
	struct transport_cq
		*cq;	     /* NULL if it waits on a CNO, or for other events than completions */
	bool solicited_only; /* other receives need not wake it */
	unsigned count;	     /* the transport's descriptors to sleep on; arrives as 0 */
	struct pollfd *fds;
	bool again; /* a result: completions were reported, so look at them instead of sleeping */
};

/* Both may report completions. The end follows even if the core then chooses not to sleep. */
void transport_sleep_begin(struct transport *transport, struct transport_sleep *sleep);
/* The revents members are valid, and all 0 if the sleep was cut short. Any thread may call it. */
void transport_sleep_end(struct transport *transport, struct transport_sleep *sleep);

/* Shared receive queues */

DAT_RETURN transport_srq_create(struct transport_pd *pd, struct srq *owner, int depth, int segments,
				struct transport_srq **result);
void transport_srq_destroy(struct transport_srq *srq);
DAT_RETURN transport_srq_grow(struct transport_srq *srq, int depth);
/* The core wants to hear promptly of the completion that leaves fewer than @level buffers. */
void transport_srq_alert(struct transport_srq *srq, int level);
DAT_RETURN transport_srq_post(struct transport_srq *srq, struct work *work,
			      const DAT_LMR_TRIPLET *segments, int count);

void core_srq_failed(struct srq *srq);

/* Links: the queues and the connection of one endpoint, for one attempt */

struct link_shape {
	struct transport_pd *pd;
	struct transport_cq *request_cq, *receive_cq; /* may be the same; never NULL */
	struct transport_srq *srq;		      /* or NULL */
	int request_depth, receive_depth;	      /* at most max_dto_per_ep + 1; may be 0 */
	int request_segments, receive_segments;
	int reads_in, reads_out;
	bool active; /* it will connect, not accept */
	bool datagram;
};

/* Takes all that the attempt needs, descriptors too: connect and accept fail only by an event. */
DAT_RETURN transport_link_create(struct ep *ep, const struct link_shape *shape,
				 struct transport_link **result);

/*
 * Ends the attempt or connection, in whatever state, without waiting for the peer. It reports what
 * has completed, unsignalled requests included; the core flushes the rest, but for a buffer taken
 * from an SRQ, which the transport reports as flushed. Afterwards neither the endpoint nor its
 * memory is touched.
 */
void transport_link_close(struct transport_link *link);

/* Whether a request that gives no event on success is still unreported. */
bool core_requests_in_doubt(const struct ep *ep);

/* Private data goes in a hello. @peer has its port set. */
void transport_connect(struct transport_link *link, const union address *peer,
		       const struct private_data *data);

struct link_progress {
	const char *stage; /* for the log: "waiting for the reply" */
	bool peer_reached; /* the peer's host is known to be there */
	uint16_t local_port;
};

struct link_progress transport_link_progress(const struct transport_link *link);

/* After Solaris's DAPL_IB_CME_ values. */
enum link_end {
	LINK_CONSUMER_REJECT, /* with the data of the reject */
	LINK_REJECT,	      /* no listener, a full backlog, or a requester that has given up */
	LINK_UNREACHABLE,
	LINK_TIMED_OUT,	   /* the handshake got no answer */
	LINK_DISCONNECTED, /* the peer closed, or its process died */
	LINK_FAILURE,	   /* a protocol error, a local fault, or a peer gone silent */
	LINK_QUEUE_ERROR,  /* the device failed the queues: also an asynchronous error */
};

/* @data is the accept's, and NULL on the passive side. */
void core_link_established(struct ep *ep, const struct private_data *data);
/* @why is a string constant, for the log. Only the first end counts; the core closes the link. */
void core_link_ended(struct ep *ep, enum link_end end, const char *why,
		     const struct private_data *data);

/* Listening */

/* With a *@port of 0, chooses one. See listen_failure(). */
DAT_RETURN transport_listen(struct transport *transport, struct sp *sp, uint16_t *port,
			    struct transport_listener **result);
/* Frees the port at once. Requests that the core has taken stay valid. */
void transport_unlisten(struct transport_listener *listener);

struct request_info {
	union address peer;
	struct private_data data;
	bool datagram;
};

/* On true, the core will accept or reject @request. On false, the transport refuses it. */
bool core_request_arrived(struct sp *sp, struct transport_request *request,
			  const struct request_info *info);

/* Both use up @request. Accepting one whose sender has given up ends in LINK_REJECT. */
void transport_accept(struct transport_link *link, struct transport_request *request,
		      const struct private_data *data);
/* @data is NULL when it is not the consumer who rejects. */
void transport_reject(struct transport_request *request, const struct private_data *data);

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
};

struct request {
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

/* Only after core_link_established(), though perhaps after the link has ended. */
DAT_RETURN transport_post_request(struct transport_link *link, struct work *work,
				  const struct request *request);
/* At any time after the link is created. */
DAT_RETURN transport_post_receive(struct transport_link *link, struct work *work,
				  const DAT_LMR_TRIPLET *segments, int count);

/* Datagrams. One link serves many peers; a lookup finds a peer's address handle. */

struct datagram_calls {
	DAT_RETURN(*lookup)
	(struct transport_link *link, struct lookup *owner, const union address *peer,
	 const struct private_data *data, struct transport_lookup **result);
	void (*end_lookup)(struct transport_lookup *lookup);
	/* Uses up @request only on success. */
	DAT_RETURN(*answer)
	(struct transport_link *link, struct transport_request *request,
	 const struct private_data *data, DAT_IB_ADDR_HANDLE *peer);
	void (*free_address)(struct ibv_ah *ah);
};

void core_lookup_done(struct lookup *lookup, const DAT_IB_ADDR_HANDLE *peer,
		      const struct private_data *data);
void core_lookup_failed(struct lookup *lookup, enum link_end end, const char *why,
			const struct private_data *data);

#endif
