/* The message of OFA's scm and ucm connection managers. See doc/wire-format.md. */
#ifndef REDAPL_VERBS_DCM_MESSAGE_H
#define REDAPL_VERBS_DCM_MESSAGE_H

#include "dapl/transport.h"

enum {
	DCM_VERSION = 9,
	DCM_VERSION_LONG = 7, /* the last whose messages have two bytes more */
	DCM_HEADER_SIZE = 148,
	DCM_FILLER_SIZE = 2,
	DCM_DATA_MAX = 68,
	DCM_OLD_DATA_MAX = 118,
	DCM_SENT_MAX = DCM_HEADER_SIZE + DCM_FILLER_SIZE + DCM_DATA_MAX,
	DCM_RECEIVED_MAX = DCM_HEADER_SIZE + DCM_FILLER_SIZE + DCM_OLD_DATA_MAX,
	DCM_REPEATS_AT = 31,
	DCM_QKEY = 0x78654321,
	DCM_GID_SIZE = 16,
};

enum dcm_op {
	DCM_REQ = 1,
	DCM_REP,
	DCM_CONSUMER_REJECT,
	DCM_REJECT,
	DCM_RTU,
	DCM_DREQ,
	DCM_DREP,
	DCM_WAIT = 0x80, /* ours: the request has arrived, and its consumer has yet to answer */
};

struct qp_address {
	uint32_t qp_number;
	uint16_t lid;
	bool datagram;
	uint8_t gid[DCM_GID_SIZE];
};

/* One end of a ucm connection. On scm it is all 0. */
struct dcm_end {
	uint32_t port, cm_qp, id;
};

enum gid_kind {
	GID_NONE,
	GID_ROCE_V1,
	GID_ROCE_V2,
};

/* The GID of a RoCE port's IP address. Unlike GID 0, it reaches through a VLAN or a router. */
struct ip_gid {
	uint8_t kind;
	uint8_t gid[DCM_GID_SIZE];
};

struct dcm_message {
	uint16_t version, op;
	struct dcm_end from, to;
	uint8_t reads_in; /* UINT8_MAX if the sender does not say */
	uint8_t mtu;	  /* an enum ibv_mtu, or 0 if it does not say */
	uint8_t repeats;
	struct qp_address sender;
	struct qp_address receiver; /* on ucm */
	union address ia_address;   /* the sender's, on scm */
	struct private_data data;

	/* In bytes that OFA leaves zero. */
	bool from_redapl;
	DAT_CONN_QUAL qualifier;
	struct ip_gid ip_gid;
};

/* Returns the size. Only scm's messages may have a version that is long. */
size_t dcm_encode(uint8_t wire[DCM_SENT_MAX], const struct dcm_message *message);

enum dcm_parse {
	DCM_COMPLETE,
	DCM_PARTIAL,
	DCM_INVALID,
};

/* From all that an scm peer has sent so far. */
enum dcm_parse dcm_decode_stream(const uint8_t *wire, size_t size, struct dcm_message *message);
bool dcm_decode_datagram(const uint8_t *wire, size_t size, struct dcm_message *message);

#endif
