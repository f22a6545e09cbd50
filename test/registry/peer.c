/* One end of a short conversation: connect, send, write, read through a window, disconnect. */
#include "test/registry/peer.h"

#ifdef PEER_DAT_1_2
#include <dat/udat.h>
#define IN_2_0(...)
#define REMOTE_ADDRESS target_address
#else
#include <dat2/udat.h>
#define IN_2_0(...)    __VA_ARGS__,
#define REMOTE_ADDRESS virtual_address
#endif

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TIMEOUT_US 30000000
#define SIZE	   5000

#define EXPECT(condition) ((condition) ? (void)0 : give_up(__LINE__, #condition))
#define OK(call)	  EXPECT((call) == DAT_SUCCESS)

/* What each side sends first. Triplets differ between the versions, so they cannot travel. */
struct offer {
	DAT_UINT64 inbox, window;
	DAT_UINT32 inbox_key, window_key;
};

struct peer {
	DAT_HANDLE ia, pz, lmr, rmr, ep, requests, receives, connection;
	DAT_LMR_CONTEXT key;
	struct {
		struct offer own, theirs;
		char outbox[SIZE], inbox[SIZE], fetched[SIZE];
	} memory;
};

static void give_up(int line, const char *what)
{
	fprintf(stderr, "DAT %d peer, line %d: %s\n", DAT_VERSION_MAJOR, line, what);
	_exit(1);
}

static DAT_EVENT_DATA await(DAT_EVD_HANDLE evd, DAT_EVENT_NUMBER number)
{
	DAT_COUNT remaining;
	DAT_EVENT event;

	OK(dat_evd_wait(evd, TIMEOUT_US, 1, &event, &remaining));
	EXPECT(event.event_number == number);
	return event.event_data;
}

static DAT_DTO_COOKIE length_as_cookie(DAT_UINT64 length)
{
	return (DAT_DTO_COOKIE){ .as_64 = length };
}

static void await_transfer(const struct peer *peer, DAT_EVD_HANDLE evd, DAT_UINT64 length)
{
	DAT_DTO_COMPLETION_EVENT_DATA dto =
		await(evd, DAT_DTO_COMPLETION_EVENT).dto_completion_event_data;

	EXPECT(dto.status == DAT_DTO_SUCCESS && dto.ep_handle == peer->ep);
	EXPECT(dto.transfered_length == length && dto.user_cookie.as_64 == length);
}

static DAT_LMR_TRIPLET local(const struct peer *peer, void *address, DAT_UINT32 length)
{
	return (DAT_LMR_TRIPLET){ .lmr_context = peer->key,
				  .virtual_address = (uintptr_t)address,
				  .segment_length = length };
}

static DAT_RMR_TRIPLET remote(DAT_UINT64 address, DAT_UINT32 key)
{
	return (DAT_RMR_TRIPLET){ .rmr_context = key,
				  .REMOTE_ADDRESS = address,
				  .segment_length = SIZE };
}

static void set_up(struct peer *peer, char *adapter)
{
	DAT_REGION_DESCRIPTION region = { .for_va = &peer->memory };
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	DAT_LMR_TRIPLET theirs;
	DAT_EP_PARAM param;

	OK(dat_ia_open(adapter, 8, &async_evd, &peer->ia));
	OK(dat_pz_create(peer->ia, &peer->pz));
	OK(dat_lmr_create(peer->ia, DAT_MEM_TYPE_VIRTUAL, region, sizeof(peer->memory), peer->pz,
			  DAT_MEM_PRIV_ALL_FLAG, IN_2_0(DAT_VA_TYPE_VA) & peer->lmr, &peer->key,
			  &peer->memory.own.inbox_key, NULL, NULL));
	OK(dat_evd_create(peer->ia, 8, NULL, DAT_EVD_DTO_FLAG | DAT_EVD_RMR_BIND_FLAG,
			  &peer->requests));
	OK(dat_evd_create(peer->ia, 8, NULL, DAT_EVD_DTO_FLAG, &peer->receives));
	OK(dat_evd_create(peer->ia, 8, NULL, DAT_EVD_CR_FLAG | DAT_EVD_CONNECTION_FLAG,
			  &peer->connection));

	/* As Open MPI does: the defaults must be valid input. */
	OK(dat_ep_create(peer->ia, peer->pz, peer->receives, peer->requests, peer->connection, NULL,
			 &peer->ep));
	OK(dat_ep_query(peer->ep, DAT_EP_FIELD_ALL, &param));
	OK(dat_ep_free(peer->ep));
	OK(dat_ep_create(peer->ia, param.pz_handle, param.recv_evd_handle, param.request_evd_handle,
			 param.connect_evd_handle, &param.ep_attr, &peer->ep));

	theirs = local(peer, &peer->memory.theirs, sizeof(struct offer));
	OK(dat_ep_post_recv(peer->ep, 1, &theirs, length_as_cookie(sizeof(struct offer)), 0));
	OK(dat_ep_post_recv(peer->ep, 0, NULL, length_as_cookie(0), 0));
}

static void accept_client(struct peer *peer, int pipe)
{
	DAT_CONN_QUAL qualifier;
	DAT_PSP_HANDLE psp;
	DAT_CR_HANDLE cr;
	DAT_CR_PARAM param;

	OK(dat_psp_create_any(peer->ia, &qualifier, peer->connection, DAT_PSP_CONSUMER_FLAG, &psp));
	EXPECT(write(pipe, &qualifier, sizeof(qualifier)) == sizeof(qualifier));
	cr = await(peer->connection, DAT_CONNECTION_REQUEST_EVENT).cr_arrival_event_data.cr_handle;
	OK(dat_cr_query(cr, DAT_CR_FIELD_ALL, &param));
	EXPECT(param.private_data_size == 6 && !strcmp(param.private_data, "hello"));
	OK(dat_cr_accept(cr, peer->ep, 8, "welcome"));
	await(peer->connection, DAT_CONNECTION_EVENT_ESTABLISHED);
}

static void connect_to_server(struct peer *peer, int pipe)
{
	DAT_CONNECTION_EVENT_DATA established;
	DAT_CONN_QUAL qualifier;
	DAT_IA_ATTR attr;

	OK(dat_ia_query(peer->ia, NULL, DAT_IA_ALL, &attr, 0, NULL));
	EXPECT(read(pipe, &qualifier, sizeof(qualifier)) == sizeof(qualifier));
	OK(dat_ep_connect(peer->ep, attr.ia_address_ptr, qualifier, TIMEOUT_US, 6, "hello",
			  DAT_QOS_BEST_EFFORT, DAT_CONNECT_DEFAULT_FLAG));
	established = await(peer->connection, DAT_CONNECTION_EVENT_ESTABLISHED).connect_event_data;
	EXPECT(established.private_data_size == 8 && !strcmp(established.private_data, "welcome"));
}

static void exchange_offers(struct peer *peer)
{
	struct offer *own = &peer->memory.own;
	DAT_LMR_TRIPLET outbox = local(peer, peer->memory.outbox, SIZE);
	DAT_LMR_TRIPLET message = local(peer, own, sizeof(*own));
	DAT_RMR_BIND_COMPLETION_EVENT_DATA bound;

	OK(dat_rmr_create(peer->pz, &peer->rmr));
	OK(dat_rmr_bind(peer->rmr, IN_2_0(peer->lmr) & outbox, DAT_MEM_PRIV_REMOTE_READ_FLAG,
			IN_2_0(DAT_VA_TYPE_VA) peer->ep, length_as_cookie(0), 0, &own->window_key));
	bound = await(peer->requests, DAT_RMR_BIND_COMPLETION_EVENT).rmr_completion_event_data;
	EXPECT(bound.status == DAT_RMR_BIND_SUCCESS && bound.rmr_handle == peer->rmr);
	own->window = outbox.virtual_address;
	own->inbox = (uintptr_t)peer->memory.inbox;
	OK(dat_ep_post_send(peer->ep, 1, &message, length_as_cookie(sizeof(*own)), 0));
	await_transfer(peer, peer->requests, sizeof(*own));
	await_transfer(peer, peer->receives, sizeof(*own));
}

static void move_data(struct peer *peer)
{
	char *outbox = peer->memory.outbox;
	DAT_LMR_TRIPLET parts[] = { local(peer, outbox, 7), local(peer, outbox + 7, SIZE - 7) };
	DAT_LMR_TRIPLET fetched = local(peer, peer->memory.fetched, SIZE);
	DAT_RMR_TRIPLET inbox = remote(peer->memory.theirs.inbox, peer->memory.theirs.inbox_key);
	DAT_RMR_TRIPLET window = remote(peer->memory.theirs.window, peer->memory.theirs.window_key);

	OK(dat_ep_post_rdma_write(peer->ep, 2, parts, length_as_cookie(SIZE), &inbox, 0));
	OK(dat_ep_post_rdma_read(peer->ep, 1, &fetched, length_as_cookie(SIZE), &window, 0));
	await_transfer(peer, peer->requests, SIZE);
	await_transfer(peer, peer->requests, SIZE);
}

/* The server speaks last, so the client knows that both are done. */
static void take_leave(struct peer *peer, bool is_server)
{
	if (is_server)
		await_transfer(peer, peer->receives, 0);
	OK(dat_ep_post_send(peer->ep, 0, NULL, length_as_cookie(0), 0));
	if (!is_server) {
		await_transfer(peer, peer->receives, 0);
		OK(dat_ep_disconnect(peer->ep, DAT_CLOSE_GRACEFUL_FLAG));
	}
	await(peer->connection, DAT_CONNECTION_EVENT_DISCONNECTED);
}

static char pattern(int index, bool is_server)
{
	return (char)(index % 251 + is_server);
}

void peer_run(char *adapter, bool is_server, int pipe)
{
	struct peer *peer = calloc(1, sizeof(*peer));

	for (int i = 0; i < SIZE; i++)
		peer->memory.outbox[i] = pattern(i, is_server);
	set_up(peer, adapter);
	if (is_server)
		accept_client(peer, pipe);
	else
		connect_to_server(peer, pipe);
	exchange_offers(peer);
	move_data(peer);
	take_leave(peer, is_server);
	OK(dat_ia_close(peer->ia, DAT_CLOSE_ABRUPT_FLAG));
	for (int i = 0; i < SIZE; i++)
		EXPECT(peer->memory.inbox[i] == pattern(i, !is_server) &&
		       peer->memory.fetched[i] == pattern(i, !is_server));
	free(peer);
}
