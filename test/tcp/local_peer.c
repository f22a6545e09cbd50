/* The peer that shares memory. */
#include "test/tcp/local_peer.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/un.h>

static int open_name(uint64_t name, bool listens)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	socklen_t size = offsetof(struct sockaddr_un, sun_path) + 1 +
			 sprintf(address.sun_path + 1, "redapl-%016" PRIx64, name);
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);

	CHECK(listens ? !bind(fd, (struct sockaddr *)&address, size) && !listen(fd, 1)
		      : !connect(fd, (struct sockaddr *)&address, size));
	return fd;
}

int listen_on_name(uint64_t name)
{
	return open_name(name, true);
}

int call_name(uint64_t name)
{
	return open_name(name, false);
}

static int pass_memory(int socket, uint64_t nonce[2], int fd)
{
	union {
		struct cmsghdr header;
		uint8_t bytes[CMSG_SPACE(sizeof(int))];
	} control = { .header = { CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS } };
	struct iovec iov = { nonce, 2 * sizeof(*nonce) };
	struct msghdr message = { NULL, 0, &iov, 1, &control, sizeof(control), 0 };

	memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
	CHECK_EQ(fd < 0 ? recvmsg(socket, &message, 0) : sendmsg(socket, &message, 0), iov.iov_len);
	memcpy(&fd, CMSG_DATA(&control.header), sizeof(fd));
	return fd;
}

void send_memory(int socket, const uint64_t nonce[2], int fd)
{
	pass_memory(socket, (uint64_t[]){ nonce[0], nonce[1] }, fd);
}

void join_side(struct local_peer *peer, struct side *side)
{
	struct mpa_terms terms = usual_terms;
	uint64_t nonce[2] = { 0 };
	int listener, fd;

	terms.shm = (struct shm_offer){ (uint64_t)now_us() << 22 | getpid(), { 77, 78 } };
	listener = listen_on_name(terms.shm.name);
	*peer = (struct local_peer){ .numbers = get_accepted(side, &terms), .witness = 77 };
	peer->socket = accept(listener, NULL, NULL);
	fd = pass_memory(peer->socket, nonce, -1);
	CHECK_BYTES(nonce, terms.shm.nonce, sizeof(nonce));
	CHECK(shm_attach(&peer->shm, fd));
	store_release(&peer->shm.own->joined, true);
	setsockopt(peer->numbers.fd, SOL_SOCKET, SO_LINGER, &(struct linger){ 1, 0 },
		   sizeof(struct linger));
	close(peer->numbers.fd);
	close(listener);
	close(fd);
	expect_connection(side, DAT_CONNECTION_EVENT_ESTABLISHED);
}

void leave_side(struct local_peer *peer)
{
	close(peer->socket);
	shm_detach(&peer->shm);
}

void ring_bell(const struct local_peer *peer)
{
	send(peer->socket, "", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

bool put_record(struct local_peer *peer, enum record_kind kind, const void *bytes, size_t size)
{
	bool fits = shm_write(&peer->shm, kind, &(struct iovec){ (void *)bytes, size }, 1, false);

	ring_bell(peer);
	return fits;
}

bool put_loan(struct local_peer *peer, struct frame frame, const void *source)
{
	struct loan_record loan = {
		frame.length, 1, (uintptr_t)&peer->witness, { { (uintptr_t)source, frame.length } }
	};
	size_t size = offsetof(struct loan_record, pieces[1]);
	uint8_t record[sizeof(loan)] = { 0 };

	memcpy(record, &loan, size);
	frame.length = 0;
	size += frame_encode_header(record + size, &frame) + frame_trailer_size(&frame);
	store_release(&peer->shm.own->loan, LOAN_OFFERED);
	return put_record(peer, RECORD_LOAN, record, size);
}
