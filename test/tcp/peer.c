/* The bare-socket peer. */
#include "test/tcp/peer.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>

#include "dapl/os/bytes.h"

const struct mpa_terms usual_terms = {
	.revision = 2,
	.is_redapl = true,
	.timeout_ms = 30000,
	.enhanced = true,
	.peer_to_peer = true,
	.ready_by_write = true,
	.reads_in = 8,
	.reads_out = 8,
};

uint8_t payload[FRAME_SIZE_MAX];

static struct peer adopt(int fd)
{
	struct timeval deadline = { .tv_sec = deadline_seconds };

	CHECK_AT_LEAST(fd, 0);
	CHECK_EQ(setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &deadline, sizeof(deadline)), 0);
	CHECK_EQ(setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &deadline, sizeof(deadline)), 0);
	CHECK_EQ(setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)), 0);
	return (struct peer){ .fd = fd };
}

struct peer dial(struct side *side)
{
	struct peer peer = adopt(socket(AF_INET, SOCK_STREAM, 0));
	union ia_address address = side->address;

	start_listening(side);
	address.v4.sin_port = htons((uint16_t)side->qualifier);
	CHECK_EQ(connect(peer.fd, &address.any, sizeof(address.v4)), 0);
	return peer;
}

int listen_as(struct side *stand_in)
{
	struct sockaddr_in *address = &stand_in->address.v4;
	int fd = adopt(socket(AF_INET, SOCK_STREAM, 0)).fd;

	*address = (struct sockaddr_in){ AF_INET, 0, { htonl(INADDR_LOOPBACK) }, { 0 } };
	CHECK_EQ(bind(fd, &stand_in->address.any, sizeof(*address)), 0);
	CHECK_EQ(listen(fd, 1), 0);
	CHECK_EQ(getsockname(fd, &stand_in->address.any, &(socklen_t){ sizeof(*address) }), 0);
	stand_in->qualifier = ntohs(address->sin_port);
	return fd;
}

struct peer pick_up(int listener)
{
	return adopt(accept(listener, NULL, NULL));
}

/* The socket orders our loads and the provider's stores, but ThreadSanitizer cannot see that. */
static void pass_through_lock(void)
{
	CHECK_OK(dat_pz_query(server.ia ? server.pz : client.pz, DAT_PZ_FIELD_ALL,
			      &(DAT_PZ_PARAM){ 0 }));
}

void put_bytes(const struct peer *peer, const void *bytes, size_t size)
{
	pass_through_lock();
	CHECK_EQ(send(peer->fd, bytes, size, MSG_NOSIGNAL), size);
}

static void get_bytes(const struct peer *peer, void *bytes, size_t size)
{
	CHECK_EQ(recv(peer->fd, bytes, size, MSG_WAITALL), size);
}

void send_greeting(const struct peer *peer, enum mpa_kind kind, const struct mpa_terms *terms)
{
	uint8_t wire[MPA_SIZE_MAX];

	put_bytes(peer, wire, mpa_encode(wire, kind, &(struct mpa_message){ .terms = *terms }));
}

size_t expect_greeting(struct peer *peer, enum mpa_kind kind)
{
	uint8_t wire[MPA_SIZE_MAX] = { 0 };
	struct mpa_message message;
	size_t size = 0;
	int missing;

	for (; (missing = mpa_decode(wire, size, kind, &message)) > 0; size += missing)
		get_bytes(peer, wire + size, missing);
	CHECK_EQ(missing, 0);
	peer->terms = message.terms;
	peer->crc = message.terms.crc;
	memcpy(payload, message.data, message.size);
	return message.size;
}

struct peer get_accepted(struct side *side, const struct mpa_terms *terms)
{
	struct peer peer = dial(side);

	send_greeting(&peer, MPA_REQUEST, terms);
	CHECK_OK(dat_cr_accept(expect_cr(side), side->ep, 0, NULL));
	expect_greeting(&peer, MPA_REPLY);
	CHECK(!peer.terms.rejected);
	return peer;
}

struct peer connect_peer(struct side *side, const struct mpa_terms *terms)
{
	struct peer peer = get_accepted(side, terms);

	put_frame(&peer, write_frame(&side->buffer, 0, 0));
	expect_connection(side, DAT_CONNECTION_EVENT_ESTABLISHED);
	return peer;
}

struct peer open_with_peer(void)
{
	open_side(&server);
	return connect_peer(&server, &usual_terms);
}

struct peer open_with_peer_of_one_mark(void)
{
	struct mpa_terms terms = usual_terms;

	terms.timeout_ms = 0;
	open_side(&server);
	return connect_peer(&server, &terms);
}

struct frame send_frame(struct peer *peer, size_t length)
{
	return (struct frame){ RDMAP_SEND, true, (uint16_t)length, .sequence = ++peer->sends };
}

struct frame write_frame(const struct buffer *target, size_t offset, size_t length)
{
	return (struct frame){ RDMAP_WRITE, true, (uint16_t)length, target->remote_key,
			       .offset = (uintptr_t)target->bytes + offset };
}

struct frame read_frame(struct peer *peer, const struct buffer *source, size_t offset,
			size_t length)
{
	return (struct frame){
		RDMAP_READ_REQUEST,
		true,
		.sequence = ++peer->reads,
		.read = { 77, source->remote_key, length, 0, (uintptr_t)source->bytes + offset },
	};
}

struct frame confirmation_frame(struct peer *peer)
{
	return read_frame(peer, &(struct buffer){ 0 }, 0, 0);
}

struct frame add_frame(struct peer *peer, const struct buffer *target, size_t offset)
{
	return (struct frame){
		RDMAP_ATOMIC_REQUEST,
		true,
		.sequence = ++peer->reads,
		.atomic = { ATOMIC_FETCH_ADD, 99, target->remote_key,
			    (uintptr_t)target->bytes + offset, 1, 0, 0, UINT64_MAX },
	};
}

struct frame response_frame(const struct frame *read)
{
	return (struct frame){ RDMAP_READ_RESPONSE, true, (uint16_t)read->read.length,
			       read->read.sink_key, .offset = read->read.sink_offset };
}

size_t encode(const struct peer *peer, struct frame frame, uint8_t *wire)
{
	size_t size = frame_encode_header(wire, &frame);

	fill(wire + size, frame.length, 1);
	size += frame.length;
	return size + frame_encode_trailer(wire + size, &frame, peer->crc ? wire : NULL);
}

void put_frame(const struct peer *peer, struct frame frame)
{
	static uint8_t wire[FRAME_SIZE_MAX];

	put_bytes(peer, wire, encode(peer, frame, wire));
}

struct frame next_frame(const struct peer *peer)
{
	static uint8_t wire[FRAME_SIZE_MAX];
	struct frame frame;
	size_t header;

	get_bytes(peer, wire, 2);
	get_bytes(peer, wire + 2, frame_size(wire) - 2);
	CHECK_EQ(frame_decode_header(wire, frame_size(wire), &frame, &header), FAULT_NONE);
	CHECK(peer->crc ? frame_crc_matches(wire) : !get32(wire + frame_size(wire) - 4));
	memcpy(payload, wire + header, frame.length);
	return frame;
}

static bool is_empty_write(struct frame frame)
{
	return frame.opcode == RDMAP_WRITE && !frame.length;
}

struct frame expect_frame(const struct peer *peer, enum rdmap_opcode opcode)
{
	struct frame frame;

	do
		frame = next_frame(peer);
	while (is_empty_write(frame));
	CHECK_EQ(frame.opcode, opcode);
	return frame;
}

uint32_t expect_ack(const struct peer *peer, enum ack ack)
{
	struct frame frame;

	do {
		frame = next_frame(peer);
		CHECK(is_empty_write(frame));
	} while (ack_decode(&frame) != ack);
	return (uint32_t)frame.offset;
}

struct frame expect_confirmation(const struct peer *peer)
{
	struct frame read = expect_frame(peer, RDMAP_READ_REQUEST);

	CHECK_EQ(read.read.length, 0);
	return read;
}

void confirm(struct peer *peer)
{
	put_frame(peer, confirmation_frame(peer));
	CHECK_EQ(expect_frame(peer, RDMAP_READ_RESPONSE).length, 0);
	pass_through_lock();
}

void expect_silence(const struct peer *peer)
{
	stay_quiet();
	while (poll(&(struct pollfd){ peer->fd, POLLIN, 0 }, 1, 0))
		CHECK(is_empty_write(next_frame(peer)));
}

void expect_closed(const struct peer *peer)
{
	ssize_t got;

	while ((got = recv(peer->fd, payload, 1, MSG_PEEK)) > 0)
		CHECK_EQ(ack_decode((struct frame[]){ next_frame(peer) }), ACK_PLACED);
	CHECK(!got || (got < 0 && errno == ECONNRESET));
	close(peer->fd);
}

void expect_terminate(const struct peer *peer, const struct side *side, uint16_t code)
{
	CHECK_AT_LEAST(expect_frame(peer, RDMAP_TERMINATE).length, 4);
	CHECK_EQ(get16(payload), code);
	expect_closed(peer);
	expect_connection(side, DAT_CONNECTION_EVENT_BROKEN);
}
