/*
 * ucm's handshake, over datagrams that may be lost, repeated or late. It does no I/O and reads no
 * clock, so that a test can run a whole job of it.
 */
#ifndef REDAPL_VERBS_UCM_EXCHANGE_H
#define REDAPL_VERBS_UCM_EXCHANGE_H

#include "dapl/os/table.h"
#include "providers/verbs/dcm/message.h"

/* Those up to EXCHANGE_CLOSING repeat their last message until it is answered. */
enum exchange_state {
	EXCHANGE_REQUESTED,
	EXCHANGE_REPLIED,
	EXCHANGE_CLOSING,
	EXCHANGE_OFFERED,
	EXCHANGE_CONNECTED,
	EXCHANGE_REJECTED, /* by us; the reject is kept for a repeat of the request */
	EXCHANGE_OVER,
};

/* It outlives its owner, to answer and recognise what the peer may still send. */
struct exchange {
	struct table_node by_key; /* in no table once a later one has its ports */
	struct timer timer;
	struct list siblings;
	struct ucm_node *node;
	void *owner;
	struct kept_message *kept;
	struct dcm_end own, peer;
	uint32_t own_qp, peer_qp;
	uint32_t waited_ms; /* for an answer to the kept message */
	uint16_t own_lid, peer_lid;
	uint8_t state, repeats;
	uint8_t late_count; /* of OFA's last request, if it should have stopped asking; or 0 */
	bool active, datagram, peer_is_redapl;
	bool was_connected, goodbye_answered;
};

/* None of them may call the functions below. */
struct ucm_calls {
	void (*send)(struct ucm_node *node, uint16_t lid, uint32_t cm_qp, const uint8_t *wire,
		     size_t size);
	/* NEVER disarms it. */
	void (*arm)(struct ucm_node *node, struct timer *timer, uint64_t delay);
	/* Gives the exchange's owner, who will accept or reject it; or NULL to refuse it. */
	void *(*requested)(struct exchange *exchange, const struct dcm_message *request);
	/* False if the QP cannot be made ready. */
	bool (*replied)(struct exchange *exchange, const struct dcm_message *reply);
	/* As conn_established() and conn_ended(). Neither comes before a request is accepted. */
	void (*established)(struct exchange *exchange, const struct private_data *data);
	void (*ended)(struct exchange *exchange, enum cm_status end, const char *why,
		      const struct private_data *data);
};

/* A message is repeated after @first_ms, then at growing intervals, for @patience_ms in all. */
struct repeat_policy {
	uint32_t first_ms, patience_ms;
};

/* A process's end of the protocol, on one port. */
struct ucm_node {
	const struct ucm_calls *calls;
	uint32_t cm_qp;
	uint16_t lid;
	uint8_t gid[DCM_GID_SIZE];
	struct repeat_policy policies[EXCHANGE_CLOSING + 1]; /* by state */
	uint32_t linger_ms;
	uint32_t next_id; /* should not start where an earlier process with this QP number did */

	unsigned unanswered_goodbyes;
	uint16_t last_port;
	struct table by_key;
	struct list exchanges;
};

/* It is zeroed. Sets the policies from the settings; the caller fills in what comes before them. */
void ucm_node_init(struct ucm_node *node, uint32_t seed);
/* Says goodbye, once, to each peer that is not known to have heard it. Tells no owner. */
void ucm_node_leave(struct ucm_node *node);
/* Follows it, and takes only the answers. It tells no owner either. */
void ucm_receive_leaving(struct ucm_node *node, const uint8_t *wire, size_t size);
/* Frees every exchange. None has an owner. */
void ucm_node_clear(struct ucm_node *node);
void ucm_receive(struct ucm_node *node, const uint8_t *wire, size_t size);

/* NULL if memory, or the ports towards that peer, have run out. */
struct exchange *exchange_connect(struct ucm_node *node, void *owner, uint16_t lid, uint32_t cm_qp,
				  struct dcm_message *request);
void exchange_accept(struct exchange *exchange, void *owner, struct dcm_message *reply);
/* An owner's last call is one of these two. @data is NULL unless the consumer rejects. */
void exchange_reject(struct exchange *exchange, const struct private_data *data);
void exchange_close(struct exchange *exchange);

#endif
