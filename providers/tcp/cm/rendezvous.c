/* Offering, sending and joining shared memory. */
#include "providers/tcp/cm/rendezvous.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "dat/common/log.h"
#include "dat/common/settings.h"
#include "providers/common/socket.h"
#include "providers/tcp/progress/device.h"
#include "providers/tcp/stream/unix_socket.h"

enum {
	GETRANDOM_NONBLOCK = 1,
	DISCARD_PORT = 9,
	CALLERS_PER_TURN = 8192, /* more than a backlog; only a stranger calls without end */
};

static bool stay_on_tcp(const char *what_failed)
{
	log_trace("cannot %s: %m; the connection stays on TCP", what_failed);
	return false;
}

/* The kernel sends from an address to itself only if that is this host's. Nothing is sent here. */
static bool routes_to_itself(union address address)
{
	int fd = socket(address.any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	union address source;
	bool found;

	if (fd < 0)
		return false;
	address_set_port(&address, DISCARD_PORT);
	found = !connect(fd, &address.any, address_size(&address)) &&
		!getsockname(fd, &source.any, &(socklen_t){ sizeof(source) });
	close(fd);
	return found && address_same_host(&source, &address);
}

/* Any user can take a free name, so a remote peer's must never be called. */
static bool may_share_with(const struct transport *transport, const union address *peer)
{
	return setting(SETTING_TCP_SHM) &&
	       (address_is_loopback(peer) || address_same_local(peer, &transport->address) ||
		routes_to_itself(*peer));
}

static bool draw_random(void *bytes, size_t size)
{
	return syscall(SYS_getrandom, bytes, size, GETRANDOM_NONBLOCK) == (long)size;
}

static bool start_listening(struct rendezvous *rendezvous)
{
	uint64_t name;

	if (rendezvous->name)
		return true;
	if (!draw_random(&name, sizeof(name)))
		return false;
	rendezvous->listener = unix_listen(name | 1);
	if (rendezvous->listener >= 0)
		rendezvous->name = name | 1;
	return rendezvous->name;
}

void offer_make(struct transport *transport, const union address *peer, struct offer *offer)
{
	struct rendezvous *rendezvous = &transport->rendezvous;

	if (!may_share_with(transport, peer))
		return;
	if (!start_listening(rendezvous) ||
	    !draw_random(offer->terms.nonce, sizeof(offer->terms.nonce))) {
		stay_on_tcp("offer shared memory");
		return;
	}
	offer->terms.name = rendezvous->name;
	list_append(&rendezvous->offers, &offer->node);
}

void offer_withdraw(struct offer *offer)
{
	if (offer->terms.name)
		list_remove(&offer->node);
	meeting_end(&offer->meeting);
	*offer = (struct offer){ 0 };
}

static struct local *local_new(int socket, const struct shm_offer *terms)
{
	struct local *local = calloc(1, sizeof(*local));

	if (!local)
		return NULL;
	local->pid = setting(SETTING_TCP_SHM_PULL) ? unix_own_users_peer(socket) : 0;
	local->witness = terms->nonce[0];
	list_init(&local->scan_node);
	return local;
}

void local_free(struct local *local)
{
	if (!local)
		return;
	if (local->qp)
		loan_close(&local->loan);
	shm_detach(&local->shm);
	free(local);
}

static struct offer *find_offer(const struct rendezvous *rendezvous, const uint64_t nonce[2])
{
	list_each(node, &rendezvous->offers) {
		struct offer *offer = container_of(node, struct offer, node);

		if (offer->terms.nonce[0] == nonce[0] && offer->terms.nonce[1] == nonce[1])
			return offer->meeting.local ? NULL : offer;
	}
	return NULL;
}

/* Uses up @socket, unless its caller has yet to speak. */
static bool hear_caller(const struct rendezvous *rendezvous, int socket)
{
	uint64_t nonce[2];
	int fd = unix_receive_descriptor(socket, nonce, sizeof(nonce));
	struct offer *offer = fd >= 0 ? find_offer(rendezvous, nonce) : NULL;
	struct local *local = offer ? local_new(socket, &offer->terms) : NULL;

	if (fd < 0 && errno == EAGAIN)
		return false;
	if (local && shm_attach(&local->shm, fd)) {
		offer->meeting = (struct meeting){ local, socket };
	} else {
		if (offer || fd < 0)
			stay_on_tcp("take shared memory");
		local_free(local);
		socket_close(socket);
	}
	if (fd >= 0)
		close(fd);
	return true;
}

/* The caller for @wanted has spoken by now. Others may be between their connect and their send. */
static void hear_callers(struct rendezvous *rendezvous, const struct offer *wanted)
{
	int *silent = rendezvous->silent, socket;
	unsigned kept = 0;

	for (unsigned i = 0; i < rendezvous->silent_count; i++)
		if (!hear_caller(rendezvous, silent[i]))
			silent[kept++] = silent[i];
	for (int turn = 0; turn < CALLERS_PER_TURN && !wanted->meeting.local; turn++) {
		socket = unix_accept(rendezvous->listener);
		if (socket < 0) {
			stay_on_tcp("find the peer's shared memory");
			break;
		}
		if (hear_caller(rendezvous, socket))
			continue;
		if (kept == SILENT_CALLERS_MAX) {
			socket_close(silent[0]);
			memmove(silent, silent + 1, --kept * sizeof(*silent));
		}
		silent[kept++] = socket;
	}
	rendezvous->silent_count = kept;
}

void offer_join(struct transport_qp *qp, struct offer *offer)
{
	if (offer->terms.name && !offer->meeting.local)
		hear_callers(&qp->transport->rendezvous, offer);
	if (!offer->meeting.local)
		return;
	store_release(&offer->meeting.local->shm.own->joined, true);
	meeting_hand_over(&offer->meeting, qp);
}

static uint32_t ring_size(void)
{
	return UINT32_C(1) << (31 - __builtin_clz((unsigned)setting(SETTING_TCP_SHM_RING)));
}

bool meeting_call(const struct transport *transport, const union address *peer,
		  const struct shm_offer *terms, struct meeting *meeting)
{
	struct local *local;
	int socket, fd;
	bool sent;

	if (!terms->name || !may_share_with(transport, peer))
		return false;
	socket = unix_connect(terms->name);
	if (socket < 0)
		return stay_on_tcp("reach the requester's Unix socket");
	local = local_new(socket, terms);
	fd = local ? shm_create(&local->shm, ring_size()) : -1;
	sent = fd >= 0 && unix_send_descriptor(socket, terms->nonce, sizeof(terms->nonce), fd);
	if (sent) {
		*meeting = (struct meeting){ local, socket };
	} else {
		stay_on_tcp("send shared memory");
		local_free(local);
		socket_close(socket);
	}
	if (fd >= 0)
		close(fd);
	return sent;
}

bool meeting_is_joined(const struct meeting *meeting)
{
	return load_acquire(&meeting->local->shm.peer->joined);
}

void meeting_hand_over(struct meeting *meeting, struct transport_qp *qp)
{
	struct local *local = meeting->local;

	/* A reset leaves no port in TIME_WAIT. */
	socket_reset(qp->fd);
	socket_close(qp->fd);
	qp->fd = meeting->socket;
	qp->local = local;
	qp->crc = false;
	meeting->local = NULL;
	local->qp = qp;
	loan_open(&local->loan, &qp->transport->keys.loans, &local->shm.own->loan);
	store_release(&local->shm.own->pulls, local->pid != 0);
	log_trace("port %u: shared memory, with rings of %u bytes", qp->local_port,
		  local->shm.ring_size);
}

void meeting_end(struct meeting *meeting)
{
	if (!meeting->local)
		return;
	socket_close(meeting->socket);
	local_free(meeting->local);
	meeting->local = NULL;
}

void rendezvous_close(struct transport *transport)
{
	struct rendezvous *rendezvous = &transport->rendezvous;

	while (rendezvous->silent_count)
		socket_close(rendezvous->silent[--rendezvous->silent_count]);
	if (rendezvous->name)
		socket_close(rendezvous->listener);
}
