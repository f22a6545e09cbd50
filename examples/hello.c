/*
 * A first DAT program: connect, send, RDMA write, disconnect. One process plays both ends.
 *
 *	cc hello.c -o hello $(pkg-config --cflags --libs dat2)
 *	./hello [ADAPTER]
 */
#include <dat2/udat.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define TIMEOUT	  10000000 /* microseconds */
#define TEXT_SIZE 32

#define CHECK(call) check(call, #call)

/* An endpoint, and the event dispatchers (EVDs) that tell what happens to it. */
struct end {
	DAT_EP_HANDLE ep;
	DAT_EVD_HANDLE connection, transfers;
};

static struct {
	char to_send[TEXT_SIZE], received[TEXT_SIZE];
	char to_write[TEXT_SIZE], written[TEXT_SIZE];
} memory = { .to_send = "hello by send", .to_write = "hello by RDMA write" };

static void check(DAT_RETURN status, const char *call)
{
	const char *type = "?", *subtype = "?";

	if (status == DAT_SUCCESS)
		return;
	dat_strerror(status, &type, &subtype);
	fprintf(stderr, "%s: %s %s\n", call, type, subtype);
	exit(EXIT_FAILURE);
}

/* Most calls only start something. Its outcome comes later, as an event. */
static DAT_EVENT_DATA expect(DAT_EVD_HANDLE evd, DAT_EVENT_NUMBER number)
{
	DAT_EVENT event;
	DAT_COUNT more;

	CHECK(dat_evd_wait(evd, TIMEOUT, 1, &event, &more));
	if (event.event_number != number ||
	    (number == DAT_DTO_COMPLETION_EVENT &&
	     event.event_data.dto_completion_event_data.status != DAT_DTO_SUCCESS)) {
		fprintf(stderr, "event %#x is not a successful %#x\n", event.event_number, number);
		exit(EXIT_FAILURE);
	}
	return event.event_data;
}

static struct end create_end(DAT_IA_HANDLE ia, DAT_PZ_HANDLE pz)
{
	struct end end;

	CHECK(dat_evd_create(ia, 8, DAT_HANDLE_NULL, DAT_EVD_CONNECTION_FLAG, &end.connection));
	CHECK(dat_evd_create(ia, 8, DAT_HANDLE_NULL, DAT_EVD_DTO_FLAG, &end.transfers));
	CHECK(dat_ep_create(ia, pz, end.transfers, end.transfers, end.connection, NULL, &end.ep));
	return end;
}

static void connect_ends(DAT_IA_HANDLE ia, const struct end *client, const struct end *server)
{
	DAT_EVD_HANDLE requests;
	DAT_PSP_HANDLE listener;
	DAT_CONN_QUAL port;
	DAT_IA_ATTR adapter;
	DAT_CR_HANDLE request;

	/* The server listens on a public service point (PSP). */
	CHECK(dat_evd_create(ia, 8, DAT_HANDLE_NULL, DAT_EVD_CR_FLAG, &requests));
	CHECK(dat_psp_create_any(ia, &port, requests, DAT_PSP_CONSUMER_FLAG, &listener));

	/* The client dials the address of the server's adapter, which here is its own. */
	CHECK(dat_ia_query(ia, NULL, DAT_IA_FIELD_ALL, &adapter, 0, NULL));
	CHECK(dat_ep_connect(client->ep, adapter.ia_address_ptr, port, TIMEOUT, 0, NULL,
			     DAT_QOS_BEST_EFFORT, DAT_CONNECT_DEFAULT_FLAG));

	request = expect(requests, DAT_CONNECTION_REQUEST_EVENT).cr_arrival_event_data.cr_handle;
	CHECK(dat_cr_accept(request, server->ep, 0, NULL));
	expect(client->connection, DAT_CONNECTION_EVENT_ESTABLISHED);
	expect(server->connection, DAT_CONNECTION_EVENT_ESTABLISHED);
}

static void transfer(const struct end *client, const struct end *server, DAT_LMR_CONTEXT local_key,
		     DAT_RMR_CONTEXT remote_key)
{
	DAT_LMR_TRIPLET to_send = { (uintptr_t)memory.to_send, TEXT_SIZE, local_key };
	DAT_LMR_TRIPLET received = { (uintptr_t)memory.received, TEXT_SIZE, local_key };
	DAT_LMR_TRIPLET to_write = { (uintptr_t)memory.to_write, TEXT_SIZE, local_key };
	/* Between hosts, the server would pass this on in a message or in private data. */
	DAT_RMR_TRIPLET written = { (uintptr_t)memory.written, TEXT_SIZE, remote_key };
	DAT_DTO_COOKIE cookie = { 0 }; /* ours to choose; it comes back in the completion */

	/* A send lands in a buffer that the peer has posted for it, and both ends are told. */
	CHECK(dat_ep_post_recv(server->ep, 1, &received, cookie, DAT_COMPLETION_DEFAULT_FLAG));
	CHECK(dat_ep_post_send(client->ep, 1, &to_send, cookie, DAT_COMPLETION_DEFAULT_FLAG));
	expect(client->transfers, DAT_DTO_COMPLETION_EVENT);
	expect(server->transfers, DAT_DTO_COMPLETION_EVENT);
	printf("received: %s\n", memory.received);

	/* A write goes straight into the peer's memory, and only the writer is told. */
	CHECK(dat_ep_post_rdma_write(client->ep, 1, &to_write, cookie, &written,
				     DAT_COMPLETION_DEFAULT_FLAG));
	expect(client->transfers, DAT_DTO_COMPLETION_EVENT);
}

int main(int argc, char **argv)
{
	char default_adapter[] = "tcp-lo";
	DAT_REGION_DESCRIPTION region = { .for_va = &memory };
	DAT_EVD_HANDLE errors = DAT_HANDLE_NULL;
	DAT_IA_HANDLE ia;
	DAT_PZ_HANDLE pz;
	DAT_LMR_HANDLE lmr;
	DAT_LMR_CONTEXT local_key;
	DAT_RMR_CONTEXT remote_key;
	struct end client, server;

	/* An endpoint can reach only memory that is registered in its protection zone (PZ). */
	CHECK(dat_ia_open(argc > 1 ? argv[1] : default_adapter, 8, &errors, &ia));
	CHECK(dat_pz_create(ia, &pz));
	CHECK(dat_lmr_create(ia, DAT_MEM_TYPE_VIRTUAL, region, sizeof(memory), pz,
			     DAT_MEM_PRIV_ALL_FLAG, DAT_VA_TYPE_VA, &lmr, &local_key, &remote_key,
			     NULL, NULL));
	client = create_end(ia, pz);
	server = create_end(ia, pz);

	connect_ends(ia, &client, &server);
	transfer(&client, &server, local_key, remote_key);

	/* Once the server has heard of a graceful disconnect, all that came before is in place. */
	CHECK(dat_ep_disconnect(client.ep, DAT_CLOSE_GRACEFUL_FLAG));
	expect(client.connection, DAT_CONNECTION_EVENT_DISCONNECTED);
	expect(server.connection, DAT_CONNECTION_EVENT_DISCONNECTED);
	printf("written: %s\n", memory.written);

	/* An abrupt close frees everything that was made on the adapter. */
	CHECK(dat_ia_close(ia, DAT_CLOSE_ABRUPT_FLAG));
	return EXIT_SUCCESS;
}
