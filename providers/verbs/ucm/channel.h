/* The UD QP on which a process sends and receives its connection messages. */
#ifndef REDAPL_VERBS_UCM_CHANNEL_H
#define REDAPL_VERBS_UCM_CHANNEL_H

#include "dapl/os/table.h"
#include "providers/verbs/context.h"

/* Zeroed, with the first two set, it is ready to open. */
struct channel {
	struct transport *transport;
	void (*received)(struct channel *channel, const uint8_t *wire, size_t size);

	struct ibv_pd *pd;
	struct ibv_comp_channel *events;
	struct ibv_cq *send_cq, *receive_cq;
	struct ibv_qp *qp;
	struct ibv_mr *mr;
	struct slot *slots; /* for sends, then for receives */
	size_t slots_size;
	uint32_t send_depth, receive_depth;
	uint32_t sends_posted, sends_done;
	uint16_t pkey_index;
	bool broken; /* the QP must be started again */
	struct watch watch;
	struct timer timer;

	struct table paths; /* by LID */
	struct list path_list;
	struct list backlog; /* of messages for which the QP had no room */
	unsigned backlog_length;
};

/* channel_close() follows, whatever this gives. */
DAT_RETURN channel_open(struct channel *channel);
void channel_close(struct channel *channel);
/* It may be lost. */
void channel_send(struct channel *channel, uint16_t lid, uint32_t qp_number, const uint8_t *wire,
		  size_t size);
/* Returns once the device has sent everything, or has stopped sending. */
void channel_flush(struct channel *channel);
/* Takes what has arrived, or else sleeps until something does. For use without the progress thread.
 */
void channel_await(struct channel *channel, uint64_t deadline);
/* Follows a change of the port's partition table. */
void channel_check(struct channel *channel);

#endif
