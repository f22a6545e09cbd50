/* Writing and reading the message, in versions 6 to 9. */
#include "providers/verbs/dcm/message.h"

#include "dapl/os/bytes.h"

enum {
	VERSION_MIN = 6,
	VERSION_WITH_READS = 7,
	VERSION_WITH_UCM_MTU = 8,
	VERSION_WITH_SCM_MTU = 9,
	MTU_MAX = 5,
	QP_TYPE_RC = 2,
	QP_TYPE_UD = 4,
	QP_NUMBER_MASK = 0xffffff,
};

/* Offsets. Those of an end are the sender's; the receiver's field follows each. */
enum {
	AT_OP = 2,
	AT_PORT = 4,
	AT_CM_QP = 8,
	AT_DATA_SIZE = 16,
	AT_ID = 20,
	AT_READS = 28,
	AT_PORT_TOP = 29,
	AT_MTU = 32,
	AT_SENDER = 36,
	AT_RECEIVER = 64,
	AT_MARK = 92,
	AT_MARKED_OP = 96,
	AT_GID_KIND = 97,
	AT_QUALIFIER = 100,
	AT_IP_GID = 108,
};

/* Within a QP address. */
enum {
	AT_LID = 2,
	AT_QP_NUMBER = 4,
	AT_GID = 8,
	AT_QP_TYPE = 27,
};

static const uint8_t mark[] = { 'r', 'd', 'p', 'l' };

static void put_end(uint8_t *wire, size_t which, const struct dcm_end *end)
{
	put16(wire + AT_PORT + 2 * which, (uint16_t)end->port);
	wire[AT_PORT_TOP + which] = (uint8_t)(end->port >> 16);
	put32(wire + AT_CM_QP + 4 * which, end->cm_qp);
	put32(wire + AT_ID + 4 * which, end->id);
}

static struct dcm_end get_end(const uint8_t *wire, size_t which, uint16_t version)
{
	uint32_t port_top = version > DCM_VERSION_LONG ? wire[AT_PORT_TOP + which] : 0;

	return (struct dcm_end){ .port = port_top << 16 | get16(wire + AT_PORT + 2 * which),
				 .cm_qp = get32(wire + AT_CM_QP + 4 * which) & QP_NUMBER_MASK,
				 .id = get32(wire + AT_ID + 4 * which) };
}

static void put_qp_address(uint8_t *at, const struct qp_address *address)
{
	put16(at + AT_LID, address->lid);
	put32(at + AT_QP_NUMBER, address->qp_number);
	memcpy(at + AT_GID, address->gid, DCM_GID_SIZE);
	at[AT_QP_TYPE] = address->datagram ? QP_TYPE_UD : QP_TYPE_RC;
}

static void get_qp_address(const uint8_t *at, struct qp_address *address)
{
	address->lid = get16(at + AT_LID);
	address->qp_number = get32(at + AT_QP_NUMBER) & QP_NUMBER_MASK;
	memcpy(address->gid, at + AT_GID, DCM_GID_SIZE);
	address->datagram = at[AT_QP_TYPE] == QP_TYPE_UD;
}

size_t dcm_encode(uint8_t wire[DCM_SENT_MAX], const struct dcm_message *message)
{
	size_t start =
		DCM_HEADER_SIZE + (message->version <= DCM_VERSION_LONG ? DCM_FILLER_SIZE : 0);

	memset(wire, 0, start);
	put16(wire, message->version);
	put16(wire + AT_OP, message->op);
	put_end(wire, 0, &message->from);
	put_end(wire, 1, &message->to);
	put16(wire + AT_DATA_SIZE, message->data.size);
	wire[AT_READS] = message->reads_in;
	wire[DCM_REPEATS_AT] = message->repeats;
	wire[AT_MTU] = message->mtu;
	put_qp_address(wire + AT_SENDER, &message->sender);
	if (message->ia_address.any.sa_family == AF_INET)
		memcpy(wire + AT_RECEIVER, &message->ia_address.v4, sizeof(message->ia_address.v4));
	else
		put_qp_address(wire + AT_RECEIVER, &message->receiver);
	memcpy(wire + AT_MARK, mark, sizeof(mark));
	wire[AT_MARKED_OP] = (uint8_t)message->op;
	wire[AT_GID_KIND] = message->ip_gid.kind;
	put64(wire + AT_QUALIFIER, message->qualifier);
	memcpy(wire + AT_IP_GID, message->ip_gid.gid, DCM_GID_SIZE);
	memcpy(wire + start, message->data.bytes, message->data.size);
	return start + message->data.size;
}

static void decode_header(const uint8_t *wire, uint16_t version_with_mtu,
			  struct dcm_message *message)
{
	uint16_t version = get16(wire);

	*message = (struct dcm_message){
		.version = version,
		.op = get16(wire + AT_OP),
		.from = get_end(wire, 0, version),
		.to = get_end(wire, 1, version),
		.reads_in = version >= VERSION_WITH_READS ? wire[AT_READS] : UINT8_MAX,
		.repeats = version > DCM_VERSION_LONG ? wire[DCM_REPEATS_AT] : 0,
	};
	get_qp_address(wire + AT_SENDER, &message->sender);
	/* OFA builds some answers on the message that they answer, so the mark names its op. */
	message->from_redapl =
		!memcmp(wire + AT_MARK, mark, sizeof(mark)) && wire[AT_MARKED_OP] == message->op;
	if ((version >= version_with_mtu || message->from_redapl) && wire[AT_MTU] <= MTU_MAX)
		message->mtu = wire[AT_MTU];
	if (!message->from_redapl)
		return;
	message->qualifier = get64(wire + AT_QUALIFIER);
	message->ip_gid.kind = wire[AT_GID_KIND];
	memcpy(message->ip_gid.gid, wire + AT_IP_GID, DCM_GID_SIZE);
}

enum dcm_parse dcm_decode_stream(const uint8_t *wire, size_t size, struct dcm_message *message)
{
	size_t start = DCM_HEADER_SIZE, data_size;
	uint16_t op;

	if (size < AT_PORT)
		return DCM_PARTIAL;
	op = get16(wire + AT_OP);
	if (get16(wire) < VERSION_MIN || op < DCM_REQ || op > DCM_DREP)
		return DCM_INVALID;
	if (size < DCM_HEADER_SIZE)
		return DCM_PARTIAL;
	data_size = get16(wire + AT_DATA_SIZE);
	if (data_size > DCM_OLD_DATA_MAX)
		return DCM_INVALID;
	/* OFA's second try has the filler whatever its version, and shows it only by its size. */
	if (get16(wire) <= DCM_VERSION_LONG || (op == DCM_REQ && size > start + data_size &&
						size <= start + DCM_FILLER_SIZE + data_size))
		start += DCM_FILLER_SIZE;
	if (size < start + data_size)
		return DCM_PARTIAL;
	decode_header(wire, VERSION_WITH_SCM_MTU, message);
	if (message->from_redapl) {
		memcpy(&message->ia_address.v4, wire + AT_RECEIVER,
		       offsetof(struct sockaddr_in, sin_zero));
		message->ia_address.v4.sin_family = AF_INET;
	}
	private_data_set(&message->data, wire + start, data_size);
	return DCM_COMPLETE;
}

bool dcm_decode_datagram(const uint8_t *wire, size_t size, struct dcm_message *message)
{
	size_t overhead = DCM_HEADER_SIZE;

	if (size < DCM_HEADER_SIZE || size > DCM_RECEIVED_MAX || get16(wire) < VERSION_MIN)
		return false;
	decode_header(wire, VERSION_WITH_UCM_MTU, message);
	get_qp_address(wire + AT_RECEIVER, &message->receiver);
	if (message->version <= DCM_VERSION_LONG)
		overhead += DCM_FILLER_SIZE;
	/* In a message with no data, OFA leaves the size of an earlier one. */
	if (message->op <= DCM_CONSUMER_REJECT && size > overhead)
		private_data_set(
			&message->data, wire + DCM_HEADER_SIZE,
			MIN(get16(wire + AT_DATA_SIZE), MIN(size - overhead, DCM_OLD_DATA_MAX)));
	return true;
}
