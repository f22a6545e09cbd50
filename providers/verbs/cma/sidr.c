/* Sending SIDR requests, and keeping each hello until its connection request follows. */
#include "providers/verbs/cma/sidr.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "dat/common/log.h"

/* An older one gives way when there is no room. Till then its sender may only be suspended. */
#define HELLO_LIFETIME (30 * SECOND)

enum {
	HELLOS_MAX = 4096
};

struct stored_hello {
	struct list siblings;
	uint64_t expiry;
	struct token token;
	struct port_request info;
};

int sidr_send(struct cm_id *cm, DAT_CONN_QUAL qualifier, const struct private_data *data,
	      const struct ud_address *sender_qp)
{
	uint8_t wire[SIDR_RATE_OFFSET + 1];
	struct rdma_conn_param param = { .private_data = wire, .private_data_len = sizeof(wire) };

	sidr_encode(wire, data, &cma_of(cm->transport)->address, sender_qp);
	qualifier_encode(wire + SIDR_REQUEST_SIZE, qualifier);
	wire[SIDR_RATE_OFFSET] = sender_qp ? sender_qp->rate : 0;
	return rdma_connect(cm->id, &param) ? errno : 0;
}

static void forget_hello(struct port_listener *listener, struct stored_hello *hello)
{
	list_remove(&hello->siblings);
	listener->hello_count--;
	free(hello);
}

void sidr_forget_hellos(struct port_listener *listener, uint64_t expired_by)
{
	list_each(node, &listener->hellos) {
		struct stored_hello *hello = container_of(node, struct stored_hello, siblings);

		if (hello->expiry > expired_by)
			return;
		forget_hello(listener, hello);
	}
}

/* Linux 3.10 has no getrandom(). */
static bool make_token(struct token *token)
{
	int fd = open("/dev/urandom", O_RDONLY | O_CLOEXEC);
	bool made = fd >= 0 && read(fd, token, sizeof(*token)) == sizeof(*token);

	if (!made)
		log_once(LOG_CLASS_ERROR, "cannot read /dev/urandom, so a request is refused: %m");
	if (fd >= 0)
		close(fd);
	return made;
}

static const struct token *store_hello(struct port_listener *listener,
				       const struct port_request *info)
{
	uint64_t now = time_now();
	struct stored_hello *hello;

	if (listener->hello_count == HELLOS_MAX)
		sidr_forget_hellos(listener, now);
	hello = listener->hello_count < HELLOS_MAX ? malloc(sizeof(*hello)) : NULL;
	if (!hello || !make_token(&hello->token)) {
		free(hello);
		return NULL;
	}
	hello->expiry = now + HELLO_LIFETIME;
	hello->info = *info;
	list_append(&listener->hellos, &hello->siblings);
	listener->hello_count++;
	return &hello->token;
}

bool sidr_redeem(struct port_listener *listener, const struct token *token,
		 struct port_request *info)
{
	list_each(node, &listener->hellos) {
		struct stored_hello *hello = container_of(node, struct stored_hello, siblings);

		if (!memcmp(&hello->token, token, sizeof(*token)) &&
		    address_same_host(&hello->info.peer, &info->peer)) {
			info->data = hello->info.data;
			info->qualifier = hello->info.qualifier;
			forget_hello(listener, hello);
			return true;
		}
	}
	return false;
}

void sidr_request_arrived(struct cm_id *cm, const struct id_event *event)
{
	struct port_listener *listener = cm->owner;
	uint8_t reply[TOKEN_REPLY_SIZE];
	struct ud_address sender_qp;
	struct port_request info;

	if (event->type != RDMA_CM_EVENT_CONNECT_REQUEST)
		return;
	info = request_origin(listener, event);
	info.qualifier = qualifier_decode(event->data, event->size, SIDR_REQUEST_SIZE);
	switch (sidr_decode(event->data, event->size, &info.data, &sender_qp)) {
	case SIDR_HELLO:
		token_reply_encode(reply, store_hello(listener, &info));
		reject_id(event->requester, reply, sizeof(reply));
		break;
	case SIDR_LOOKUP:
		info.datagram = true;
		listener_offer(listener, event, &info, &sender_qp);
		break;
	case SIDR_FOREIGN:
		reject_id(event->requester, NULL, 0);
		break;
	}
}
