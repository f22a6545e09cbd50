/* A handshake on a TCP connection, which then stays open to show that the peer lives. */
#ifndef REDAPL_VERBS_SCM_SOCKET_CONN_H
#define REDAPL_VERBS_SCM_SOCKET_CONN_H

#include "providers/verbs/dcm/conn.h"

enum {
	RTU_SIZE = 4
};

struct scm_port {
	struct dcm_port dcm;
	union address address;	      /* the IA address */
	union address second_address; /* the port's own, where it listens too; or of family 0 */
};

static inline struct scm_port *scm_of(const struct transport *transport)
{
	return container_of(dcm_of(transport), struct scm_port, dcm);
}

struct socket_conn {
	struct conn conn;
	struct watch watch;	 /* watched while it has a handler */
	struct attempt *attempt; /* the active side's, until it is established; from malloc() */
	struct timer last_acks;	 /* runs from the peer's disconnect */
	uint8_t rtu[RTU_SIZE], rtu_size;
	bool established;
};

static inline struct socket_conn *socket_conn_of(struct conn *conn)
{
	return container_of(conn, struct socket_conn, conn);
}

/* A request or a reply, which may arrive in pieces. */
struct message_reader {
	uint8_t wire[DCM_RECEIVED_MAX];
	size_t size;
};

/* An errno: EAGAIN until it is whole, EPROTO for rubbish, and EPIPE if the peer has closed. */
int message_read(int fd, struct message_reader *reader, struct dcm_message *message);
/* In one piece, as OFA needs. An errno, or 0. */
int message_send(int fd, const struct dcm_message *message);

/* A failure ends it. */
bool socket_conn_watch(struct socket_conn *conn, uint32_t epoll_events,
		       void (*ready)(struct watch *watch, uint32_t epoll_events));
void socket_conn_end(struct socket_conn *conn, enum cm_status end, const char *why,
		     const struct private_data *data);
/* It is being watched for input. @data is as for conn_established(). */
void socket_conn_establish(struct socket_conn *conn, const struct private_data *data);
void socket_conn_close(struct conn *base);

#endif
