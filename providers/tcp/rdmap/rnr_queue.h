/*
 * A send that finds no receive is queued, with the requests behind it. Responses pass them. When
 * too much is queued, it is all dropped, and asked for again once there is a receive.
 */
#ifndef REDAPL_TCP_RDMAP_RNR_QUEUE_H
#define REDAPL_TCP_RDMAP_RNR_QUEUE_H

#include "dapl/os/list.h"
#include "dapl/transport.h"
#include "providers/tcp/wire/frame.h"

struct queued_frame {
	struct list node;
	struct frame frame;
	uint8_t payload[];
};

enum rnr_state {
	RNR_NONE,
	RNR_HOLDING, /* nothing is queued yet, but the next send will be */
	RNR_QUEUEING,
	RNR_AWAITING_RECEIVE, /* after an RNR NAK; requests are dropped */
	RNR_AWAITING_RESEND,  /* they still are, up to the send that was refused */
};

/* See providers/common/early_send.h. The QP's first post decides. */
enum hold {
	HOLD_UNDECIDED,
	HOLD_SENDS, /* as if there were no receive */
	HOLD_OVER,
};

struct rnr_queue {
	struct list frames;
	size_t size;
	enum rnr_state state;
	enum hold hold;
	uint32_t announced; /* the last send of which rnr_announce() told the peer */
	struct timer hold_timer;
	struct loop *hold_loop; /* once it has been armed */
};

enum frame_action {
	FRAME_DELIVER, /* one of the send queue has claimed its receive */
	FRAME_ENQUEUE,
	FRAME_DROP,
};

enum frame_action rnr_screen(struct transport_qp *qp, const struct frame *frame);
/* The caller fills in the payload. NULL if the QP has ended instead. */
struct queued_frame *rnr_enqueue(struct transport_qp *qp, const struct frame *frame);
/* Delivers what can now be delivered. */
void rnr_release(struct transport_qp *qp);
/* The same after a receive is posted, when nothing else would answer the peer. */
void rnr_resume(struct transport_qp *qp);
bool rnr_lacks_receive(const struct transport_qp *qp);
/* Makes one ACK_HOLD due for a send that waits, so that its sender can show why it hangs. */
void rnr_announce(struct transport_qp *qp);
/* Whether the rest is best left to TCP's flow control. */
bool rnr_stops_reading(const struct transport_qp *qp);
/* Drops what is queued, and makes an RNR NAK due. Only for a peer that takes one. */
void rnr_nak(struct transport_qp *qp);
void rnr_free(struct transport_qp *qp);

#endif
