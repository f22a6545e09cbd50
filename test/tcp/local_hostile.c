/* A peer on this host that abuses the shared memory, and strangers at the Unix socket. */
#include <sys/syscall.h>

#include "dat/common/memfd.h"
#include "test/tcp/local_peer.h"

static struct local_peer peer;
static struct side bystander;

static void begin(void)
{
	open_pair();
	start_listening(&server);
	bystander = stranger_to(&server);
	connect_sides(&client, &bystander);
	join_side(&peer, &server);
}

static void expect_broken_alone(void)
{
	expect_connection(&server, DAT_CONNECTION_EVENT_BROKEN);
	check_zero(server.buffer.bytes, server.buffer.size);
	check_connected(&client, &bystander);
}

static void put_local_frame(struct frame frame, size_t cut)
{
	static uint8_t wire[FRAME_SIZE_MAX];

	CHECK(put_record(&peer, RECORD_FRAMES, wire, encode(&peer.numbers, frame, wire) - cut));
}

TEST(local, a_send_is_placed_and_counted)
{
	begin();
	post_recv(&server, 0, 100, 1);
	put_local_frame(send_frame(&peer.numbers, 100), 0);
	expect_receive(&server, 1, 100);
	check_filled(server.buffer.bytes, 100, 1);
	CHECK_EQ(load_acquire(&peer.shm.peer->placed), 1);
}

TEST(local, a_record_that_runs_past_the_ring)
{
	struct record_header *header;

	begin();
	header = (struct record_header *)peer.shm.out;
	header->size_and_kind = peer.shm.ring_size << RECORD_KIND_BITS | RECORD_FRAMES;
	store_release(&header->tag, 1);
	ring_bell(&peer);
	expect_broken_alone();
}

TEST(local, a_frame_that_runs_past_its_record)
{
	begin();
	put_local_frame(write_frame(&server.buffer, 0, 100), 8);
	expect_broken_alone();
}

TEST(local, a_write_past_its_region)
{
	begin();
	put_local_frame(write_frame(&server.buffer, server.buffer.size - 99, 100), 0);
	expect_broken_alone();
}

TEST(local, a_loan_past_its_region)
{
	static uint8_t source[SIDE_BUFFER_SIZE];
	struct frame frame;

	begin();
	fill(source, sizeof(source), 1);
	frame = write_frame(&server.buffer, 1, sizeof(source));
	frame.last = false;
	CHECK(put_loan(&peer, frame, source));
	expect_broken_alone();
}

/* As after an exec, or when another process has come to have the pid. */
TEST(local, a_loan_with_the_wrong_witness_does_not_count)
{
	struct frame frame;

	begin();
	peer.witness++;
	post_recv(&server, 0, 1000, 1);
	frame = send_frame(&peer.numbers, 1000);
	frame.last = false;
	CHECK(put_loan(&peer, frame, client.buffer.bytes));
	AWAIT(load_acquire(&peer.shm.own->loan) == LOAN_REFUSED);
	CHECK(!load_acquire(&peer.shm.peer->pulls));
	frame.last = true;
	put_local_frame(frame, 0);
	expect_receive(&server, 1, 1000);
	check_filled(server.buffer.bytes, 1000, 1);
}

TEST(local, a_count_beyond_what_was_sent_completes_no_more)
{
	begin();
	post_send(&server, 0, 8, 1);
	store_release(&peer.shm.own->placed, 1000);
	ring_bell(&peer);
	expect_request(&server, 1, 8);
	expect_quiet(server.request_evd);
}

TEST(local, the_last_count_passes_a_confirmation_that_was_never_answered)
{
	begin();
	post_write(&server, &client.buffer, 0, 0, 1);
	post_send(&server, 0, 8, 2);
	store_release(&peer.shm.own->placed, 1);
	leave_side(&peer);
	expect_request(&server, 1, 0);
	expect_request(&server, 2, 8);
	expect_connection(&server, DAT_CONNECTION_EVENT_DISCONNECTED);
}

TEST(local, a_peer_that_has_shut_its_socket_cannot_write_on)
{
	static uint8_t wire[FRAME_SIZE_MAX];
	size_t written = 0;

	begin();
	CHECK_EQ(shutdown(peer.socket, SHUT_WR), 0);
	while (!count_events(server.connect_evd)) {
		struct peer numbers = peer.numbers;
		size_t size = encode(&numbers, send_frame(&numbers, 8 * KIB), wire);

		if (put_record(&peer, RECORD_FRAMES, wire, size)) {
			peer.numbers = numbers;
			written += size;
		}
	}
	CHECK_AT_MOST(written, 8 * peer.shm.ring_size);
	expect_connection(&server, DAT_CONNECTION_EVENT_DISCONNECTED);
}

TEST(local, invalidating_a_window_recalls_the_response_that_is_lent_from_it)
{
	struct buffer window;
	struct frame invalidation;
	DAT_RMR_HANDLE rmr;

	begin();
	store_release(&peer.shm.own->pulls, true);
	window = new_buffer(&server, MIB, DAT_MEM_PRIV_ALL_FLAG);
	CHECK_OK(dat_rmr_create_for_ep(server.pz, &rmr));
	CHECK_OK(dat_rmr_bind(rmr, window.lmr, LOCAL(window, 0, MIB), DAT_MEM_PRIV_REMOTE_READ_FLAG,
			      DAT_VA_TYPE_VA, server.ep, COOKIE(1), 0, &window.remote_key));
	post_recv(&server, 0, 8, 2);
	put_local_frame(read_frame(&peer.numbers, &window, 0, MIB), 0);
	AWAIT(load_acquire(&peer.shm.peer->loan) == LOAN_OFFERED);
	invalidation = send_frame(&peer.numbers, 8);
	invalidation.opcode = RDMAP_SEND_INVALIDATE;
	invalidation.key = window.remote_key;
	put_local_frame(invalidation, 0);
	expect_status(server.recv_evd, 2, DAT_DTO_SUCCESS);
	CHECK_EQ(load_acquire(&peer.shm.peer->loan), LOAN_RECALLED);
}

TEST(local, scribbling_under_traffic_harms_no_other_connection)
{
	unsigned seed = 1;

	begin();
	for (int round = 0; round < 50; round++) {
		size_t size = 2 * (size_t)peer.shm.ring_size + SHM_WORDS_SIZE;

		note_step("round %d", round);
		for (int i = 0; i < 8; i++)
			post_send(&server, 0, 1 << 2 * i, i);
		for (size_t at = 0; at < size; at += 1 + rand_r(&seed) % 16)
			peer.shm.memory[at] = rand_r(&seed);
		store_release(&((struct record_header *)peer.shm.out)->tag, 1);
		ring_bell(&peer);
		check_connected(&client, &bystander);
		leave_side(&peer);
		expect_connection_end(&server);
		for (int i = 0; i < 8; i++)
			expect_queued(server.request_evd, DAT_DTO_COMPLETION_EVENT);
		CHECK_OK(dat_ep_reset(server.ep));
		join_side(&peer, &server);
	}
	check_zero(server.buffer.bytes, server.buffer.size);
}

static struct peer take_request(void)
{
	struct side stand_in;
	int listener = listen_as(&stand_in);
	struct peer acceptor;

	open_side(&client);
	CHECK_OK(try_connect(&client, &stand_in, DAT_TIMEOUT_INFINITE, 0, NULL));
	acceptor = pick_up(listener);
	expect_greeting(&acceptor, MPA_REQUEST);
	CHECK(acceptor.terms.shm.name);
	return acceptor;
}

static void reply(const struct peer *acceptor, bool joins)
{
	send_greeting(acceptor, MPA_REPLY, &usual_terms);
	expect_connection(&client, DAT_CONNECTION_EVENT_ESTABLISHED);
	CHECK_EQ(count_rings(), joins);
	if (!joins)
		CHECK_EQ(next_frame(acceptor).opcode, RDMAP_WRITE);
}

enum {
	MEMORY_SIZE = 2 * SHM_RING_MIN + SHM_WORDS_SIZE
};

static void call_with(const struct peer *acceptor, int fd)
{
	CHECK_AT_LEAST(fd, 0);
	send_memory(call_name(acceptor->terms.shm.name), acceptor->terms.shm.nonce, fd);
}

TEST(local, memory_that_can_shrink_is_refused)
{
	struct peer acceptor = take_request();
	int fd = (int)syscall(SYS_memfd_create, "redapl-rings", 0);

	CHECK_EQ(ftruncate(fd, MEMORY_SIZE), 0);
	call_with(&acceptor, fd);
	reply(&acceptor, false);
}

TEST(local, memory_of_the_wrong_size_is_refused)
{
	struct peer acceptor = take_request();

	call_with(&acceptor, memfd_sealed("redapl-rings", MEMORY_SIZE - SHM_WORDS_SIZE));
	reply(&acceptor, false);
}

TEST(local, memory_without_the_nonce_is_refused)
{
	struct peer acceptor = take_request();

	acceptor.terms.shm.nonce[1]++;
	call_with(&acceptor, memfd_sealed("redapl-rings", MEMORY_SIZE));
	reply(&acceptor, false);
}

TEST(local, silent_strangers_hold_few_descriptors_and_hide_no_peer)
{
	enum {
		STRANGERS = 100
	};
	struct peer acceptor = take_request();
	int before;

	for (int i = 0; i < STRANGERS; i++)
		call_name(acceptor.terms.shm.name);
	call_with(&acceptor, memfd_sealed("redapl-rings", MEMORY_SIZE));
	before = count_descriptors();
	reply(&acceptor, true);
	CHECK_AT_MOST(count_descriptors() - before, 64);
}
