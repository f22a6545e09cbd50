/* One ucm node, and a peer that a test plays by hand. The peer does not use message.c. */
#ifndef REDAPL_TEST_DCM_SCRIPT_H
#define REDAPL_TEST_DCM_SCRIPT_H

#include "providers/verbs/ucm/exchange.h"
#include "test/dcm/heap.h"
#include "test/fixture/check.h"

enum {
	OUR_LID = 0x0102,
	OUR_CM_QP = 0x030405,
	OUR_QP = 0x060708,
	OUR_SERVICE = 4000,
	PEER_SERVICE = 5000,
};

/* The peer's end of one connection: what it puts in its messages. */
struct peer {
	uint16_t version, lid, port, our_port;
	uint32_t cm_qp, qp, id, our_id;
	uint8_t count;
	bool datagram, redapl;
	const char *data;
};

struct script {
	struct ucm_node node;
	struct heap_account heap;
	bool refuses, has_no_path, leaving;
	struct exchange *offered; /* the last */
	/* The last message sent. */
	uint8_t wire[DCM_SENT_MAX];
	size_t size;
};

extern struct script script;

/* Reads the settings. Returns an OFA peer of version 9. */
struct peer start_script(void);
/* Checks that nothing more is sent or reported, and that the memory goes in the end. */
void finish_script(void);

void peer_sends(const struct peer *peer, enum dcm_op op);
/* These two also let @peer learn our port and id, as if it had the message. */
struct exchange *we_connect(struct peer *peer);
void we_accept(struct peer *peer, struct exchange *exchange);

/* These three take the steps up to their state, and check each. */
struct exchange *get_offered(struct peer *peer);
struct exchange *get_replied(struct peer *peer);
struct exchange *get_connected(struct peer *peer, bool active);

void pass_ms(uint64_t duration);
/* Passes time until something is sent or reported, and says how much. */
uint64_t ms_until_next(void);

/* What was sent (in capitals) and reported since the last call, in order. */
const char *happened(void);
#define EXPECT(text) CHECK_TEXT(happened(), text)

#endif
