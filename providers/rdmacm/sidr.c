/* Sending SIDR requests, and keeping each hello until its connection request follows. */
#include "providers/rdmacm/sidr.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

/* Long enough for a request that was lost and is sent again. */
#define HELLO_LIFETIME (30 * SECOND)

enum {
	HELLOS_MAX = 4096
};

struct stored_hello {
	struct list siblings;
	uint64_t expiry;
	struct token token;
	union address sender;
	struct private_data data;
};

int sidr_send(struct cm *cm, const struct private_data *data, const struct datagram_place *place)
{
	uint8_t wire[SIDR_REQUEST_SIZE];
	struct rdma_conn_param param = { .private_data = wire, .private_data_len = sizeof(wire) };

	sidr_encode(wire, data, &cm->transport->address, place);
	return rdma_connect(cm->id, &param) ? errno : 0;
}

static void forget(struct transport_listener *listener, struct stored_hello *hello)
{
	list_remove(&hello->siblings);
	listener->hello_count--;
	free(hello);
}

void sidr_forget_hellos(struct transport_listener *listener, uint64_t expired_by)
{
	list_each(node, &listener->hellos) {
		struct stored_hello *hello = container_of(node, struct stored_hello, siblings);

		if (hello->expiry > expired_by)
			return;
		forget(listener, hello);
	}
}

static const struct token *store(struct transport_listener *listener, const struct cm *requester,
				 const struct private_data *data)
{
	uint64_t now = time_now();
	struct stored_hello *hello;

	sidr_forget_hellos(listener, now);
	hello = listener->hello_count < HELLOS_MAX ? malloc(sizeof(*hello)) : NULL;
	if (!hello || getrandom(&hello->token, TOKEN_SIZE, GRND_NONBLOCK) != TOKEN_SIZE) {
		free(hello);
		return NULL;
	}
	hello->expiry = now + HELLO_LIFETIME;
	hello->sender = peer_of(requester);
	hello->data = *data;
	list_append(&listener->hellos, &hello->siblings);
	listener->hello_count++;
	return &hello->token;
}

bool sidr_redeem(struct transport_listener *listener, const struct token *token,
		 const struct cm *requester, struct private_data *data)
{
	union address sender = peer_of(requester);

	sidr_forget_hellos(listener, time_now());
	list_each(node, &listener->hellos) {
		struct stored_hello *hello = container_of(node, struct stored_hello, siblings);

		if (!memcmp(&hello->token, token, sizeof(*token)) &&
		    address_same_host(&hello->sender, &sender)) {
			*data = hello->data;
			forget(listener, hello);
			return true;
		}
	}
	return false;
}

void sidr_request_arrived(struct cm *cm, const struct cm_event *event)
{
	struct transport_listener *listener = cm->owner;
	uint8_t reply[TOKEN_REPLY_SIZE];
	struct datagram_place place;
	struct private_data data;

	if (event->type != RDMA_CM_EVENT_CONNECT_REQUEST)
		return;
	switch (sidr_decode(event->data, event->size, &data, &place)) {
	case SIDR_HELLO:
		token_reply_encode(reply, store(listener, event->requester, &data));
		refuse(event->requester, reply, sizeof(reply));
		break;
	case SIDR_LOOKUP:
		listener_offer(listener, event, &data, &place);
		break;
	case SIDR_FOREIGN:
		refuse(event->requester, NULL, 0);
		break;
	}
}
