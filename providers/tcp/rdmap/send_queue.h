/* A QP's posted requests, from the post to the completion. */
#ifndef REDAPL_TCP_RDMAP_SEND_QUEUE_H
#define REDAPL_TCP_RDMAP_SEND_QUEUE_H

#include "providers/tcp/rdmap/batch.h"
#include "providers/tcp/wire/terminate.h"

/* A struct buffer follows it in the ring. */
struct send_wqe {
	struct wqe *wqe;
	enum opcode opcode;
	bool fence, solicited;
	uint32_t remote_key;
	uint32_t sequence; /* of its untagged message, once that is sent */
	uint32_t messages; /* the count of ACK_PLACED that completes it, likewise */
	uint64_t remote_address;
	uint64_t operand, compare; /* the operand is also the immediate data */
};

/* Its response shows that every request before @through has been carried out. */
struct orq_entry {
	uint32_t through;
	bool rd_atomic; /* it is the last of those requests itself, not a confirmation */
};

static inline struct buffer *request_buffer(struct send_wqe *request)
{
	return (struct buffer *)(request + 1);
}

static inline bool request_is_atomic(const struct send_wqe *request)
{
	return request->opcode == OP_FETCH_ADD || request->opcode == OP_COMPARE_SWAP;
}

static inline bool is_rd_atomic(const struct send_wqe *request)
{
	return request->opcode == OP_READ || request_is_atomic(request);
}

/* It took effect when it was posted, and only waits for its turn to complete. */
static inline bool request_is_local(const struct send_wqe *request)
{
	return request->opcode == OP_BIND || request->opcode == OP_INVALIDATE;
}

bool sq_init(struct transport_qp *qp, const struct qp_init_attr *init_attr);
struct send_wqe *sq_post(struct transport_qp *qp, struct wqe *wqe, const struct send_wr *request);

/* The read or atomic that the next response answers, or NULL if that is a confirmation. */
struct send_wqe *sq_next_rd_atomic(const struct transport_qp *qp);
void sq_answered(struct transport_qp *qp);
/* Completes those at the head of the queue that no response will confirm. */
void sq_sent(struct transport_qp *qp);
/* All before @cursor has gone to the peer. */
void sq_advance(struct transport_qp *qp, const struct cursor *cursor);

/* The peer has no receive for the send numbered @sequence, so it has carried out the requests
 * before that. */
void sq_held(struct transport_qp *qp, uint32_t sequence);
/* Whether it has said so of the oldest request. */
bool sq_is_held(const struct transport_qp *qp);

/* The peer has placed this many messages. */
void sq_placed(struct transport_qp *qp, uint32_t count);
/* They will never be answered, and must not keep a last count from completing what follows. */
void sq_forget_confirmations(struct transport_qp *qp);
/*
 * The stream has ended. A host closes the socket of a process that dies, but resets it if anything
 * is unread. So a send with a credit was delivered, if TCP had it acknowledged before a close.
 */
void sq_peer_closed(struct transport_qp *qp);
/* An RNR NAK, and its end. Both are false if the peer cannot mean it. */
bool sq_rewind(struct transport_qp *qp, uint32_t sequence);
bool sq_resend(struct transport_qp *qp);

/* Flushes those before @position. The caller ends the QP. */
void sq_fail(struct transport_qp *qp, uint32_t position, DAT_DTO_COMPLETION_STATUS status);
/* The same for the read or atomic that the next response answers, if there is one. */
void sq_fail_rd_atomic(struct transport_qp *qp, DAT_DTO_COMPLETION_STATUS status);
/* Completes what the peer carried out, fails what it refused, and ends the QP. */
void sq_terminated(struct transport_qp *qp, const struct terminate *terminate);

#endif
