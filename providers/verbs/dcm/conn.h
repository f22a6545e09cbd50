/* What a handshake is for: an RC QP's connection, or one lookup of a UD QP. */
#ifndef REDAPL_VERBS_DCM_CONN_H
#define REDAPL_VERBS_DCM_CONN_H

#include "providers/verbs/dcm/port.h"
#include "providers/verbs/qp.h"

/* A manager embeds it in a structure of its own. */
struct conn {
	struct transport_qp *qp;
	struct transport_lookup *lookup; /* NULL for a connection */
	struct qp_progress progress;
	bool qp_ready;
};

struct transport_lookup {
	struct lookup *owner;
	struct conn *conn;
	DAT_IB_ADDR_HANDLE peer; /* its handle is ours until the core has heard of it */
};

/* A manager embeds it in a structure of its own. */
struct transport_conn_req {
	struct dcm_message message;
	union address peer; /* its IA address */
};

struct dcm_calls {
	const char *name;
	DAT_RETURN (*open)(struct transport *transport, bool active, struct conn **result);
	void (*connect)(struct conn *conn, const union address *peer, struct dcm_message *request);
	/* Uses up @request. With no @reply, refuses it. */
	void (*accept)(struct conn *conn, struct transport_conn_req *request,
		       struct dcm_message *reply);
	/* Tells the peer, and frees it. */
	void (*close)(struct conn *conn);
};

/* Our side of a request, but for what is the manager's own. */
struct dcm_message conn_request(const struct conn *conn, DAT_CONN_QUAL qualifier,
				const struct private_data *data);
/* These two bring the QP to RTS, or make the address handle. A failure is logged. */
DAT_RETURN conn_answer(struct conn *conn, const struct dcm_message *request,
		       const struct private_data *data, struct dcm_message *reply);
DAT_RETURN conn_take_reply(struct conn *conn, const struct dcm_message *reply);

/* @data is the reply's, and NULL on the passive side. */
void conn_established(struct conn *conn, const struct private_data *data);
void conn_ended(struct conn *conn, enum cm_status end, const char *why,
		const struct private_data *data);

#endif
