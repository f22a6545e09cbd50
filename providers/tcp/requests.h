/* A link's posted requests, from the post to the completion. */
#ifndef REDAPL_TCP_REQUESTS_H
#define REDAPL_TCP_REQUESTS_H

#include "providers/tcp/keys.h"
#include "providers/tcp/terminate.h"

/* A struct buffer follows it in the ring. */
struct posted_request {
	struct work *work;
	enum opcode opcode;
	bool fence, solicited;
	uint32_t remote_key;
	uint32_t sequence; /* of its untagged message, once that is sent */
	uint64_t remote_address;
	uint64_t operand, compare; /* the operand is also the immediate data */
};

/* Its response shows that every request before @through has been carried out. */
struct awaited {
	uint32_t through;
	bool fetch; /* it is the last of those requests itself, not a confirmation */
};

static inline struct buffer *request_buffer(struct posted_request *request)
{
	return (struct buffer *)(request + 1);
}

static inline bool request_is_atomic(const struct posted_request *request)
{
	return request->opcode == OP_FETCH_ADD || request->opcode == OP_COMPARE_SWAP;
}

static inline bool request_is_fetch(const struct posted_request *request)
{
	return request->opcode == OP_READ || request_is_atomic(request);
}

/* It took effect when it was posted, and only waits for its turn to complete. */
static inline bool request_is_local(const struct posted_request *request)
{
	return request->opcode == OP_BIND || request->opcode == OP_INVALIDATE;
}

bool requests_init(struct transport_link *link, const struct link_shape *shape);

/* The read or atomic that the next response answers, or NULL if that is a confirmation. */
struct posted_request *requests_next_fetch(const struct transport_link *link);
void requests_answered(struct transport_link *link);
/* Completes those at the head of the queue that no response will confirm. */
void requests_sent(struct transport_link *link);

/* The peer holds the send numbered @sequence, so it has carried out the requests before that. */
void requests_held(struct transport_link *link, uint32_t sequence);

/* Flushes those before @position. The caller ends the link. */
void requests_fail(struct transport_link *link, uint32_t position,
		   DAT_DTO_COMPLETION_STATUS status);
/* The same for the fetch that the next response answers, if there is one. */
void requests_fail_fetch(struct transport_link *link, DAT_DTO_COMPLETION_STATUS status);
/* Completes what the peer carried out, fails what it refused, and ends the link. */
void requests_terminated(struct transport_link *link, const struct terminate *terminate);

#endif
