/*
 * Fuzzes MPA, DDP and RDMAP in the tcp provider itself, from a socket on loopback or through
 * shared memory.
 *
 * An input is a byte of options, a greeting, and then moves: the peer sends bytes or a frame, or
 * the consumer posts. Whatever they are, only granted memory is written or disclosed, all that the
 * provider sends is well formed, and each post and the connection end exactly once.
 */
#include <signal.h>
#include <stdarg.h>

#include "test/fuzz/arena.h"
#include "test/fuzz/target.h"
#include "test/tcp/local_peer.h"

enum option {
	PROVIDER_CONNECTS = 1,
	RAW_GREETING = 2, /* a length and its bytes follow; else the greeting is sound */
	WITH_CRC = 4,
	SHARES_MEMORY =
		0x80, /* overrides those. A second byte follows each move, for local_move(). */
};

enum move {
	SEND_BYTES,
	SEND_FRAME,
	SEND_DAMAGED_FRAME,
	POST,
	MOVES
};

enum post {
	POST_RECEIVE,
	POST_SEND,
	POST_WRITE,
	POST_READ,
	POST_ADD,
	POST_BIND,
	POSTS
};

enum {
	MOVES_MAX = 64, /* a cookie is a bit */
	OUTPUT_MAX = 4 << 20,
};

static struct side stand_in;
static int listener;
static DAT_RMR_HANDLE window;

static struct session {
	struct peer peer;
	struct local_peer local;
	bool established;
	uint32_t sequences[QUEUE_TAGGED + 1];
	uint64_t posted;
	size_t output_size;
} session;

static uint8_t output[OUTPUT_MAX];

/* These three stand in for the fixture's runner: libFuzzer keeps an input only if it aborts. */
unsigned deadline_seconds = 50;

void count_check(void)
{
}

void fail(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fputc('\n', stderr);
	abort();
}

static uint16_t take_short(struct input *input)
{
	uint16_t low = take_byte(input);

	return low | take_byte(input) << 8;
}

static void collect_output(void)
{
	ssize_t got;

	if (session.local.shm.memory)
		return;
	while ((got = recv(session.peer.fd, output + session.output_size,
			   OUTPUT_MAX - session.output_size, MSG_DONTWAIT)) > 0)
		session.output_size += got;
}

/* The query makes the provider read its sockets, so that an input always takes the same path. */
static void deliver(const uint8_t *bytes, size_t size)
{
	if (session.local.shm.memory)
		put_record(&session.local, RECORD_FRAMES, bytes, MIN(size, SHM_RING_MIN));
	else
		send(session.peer.fd, bytes, size, MSG_NOSIGNAL | MSG_DONTWAIT);
	ep_state(server.ep);
	collect_output();
}

static void check_greeting_round_trip(const struct mpa_message *message, enum mpa_kind kind)
{
	uint8_t wire[MPA_SIZE_MAX], wire_again[MPA_SIZE_MAX];
	size_t size = mpa_encode(wire, kind, message);
	struct mpa_message again;

	CHECK_EQ(mpa_decode(wire, size, kind, &again), 0);
	CHECK_EQ(again.size, message->size);
	CHECK_BYTES(again.data, message->data, message->size);
	CHECK_EQ(mpa_encode(wire_again, kind, &again), size);
	CHECK_BYTES(wire_again, wire, size);
}

/* Returns whether the provider may go on with it. */
static bool greet(struct input *input, unsigned options, enum mpa_kind kind)
{
	struct mpa_message message = { .terms = usual_terms };
	uint8_t wire[2 * MPA_SIZE_MAX];
	size_t size;
	bool whole;

	message.terms.crc = options & WITH_CRC;
	size = mpa_encode(wire, kind, &message);
	if (options & RAW_GREETING) {
		size = take_short(input) % sizeof(wire);
		take(input, wire, size);
	}
	put_bytes(&session.peer, wire, size);
	whole = mpa_decode(wire, size, kind, &message) == 0;
	if (whole)
		check_greeting_round_trip(&message, kind);
	else
		shutdown(session.peer.fd, SHUT_WR);
	session.peer.crc = whole && message.terms.crc;
	return whole && !message.terms.markers;
}

/* These two return whether an attempt is still under way. */
static bool let_provider_accept(struct input *input, unsigned options)
{
	session.peer = dial(&server);
	if (greet(input, options, MPA_REQUEST)) {
		CHECK_OK(dat_cr_accept(expect_cr(&server), server.ep, 0, NULL));
		return true;
	}
	while (recv(session.peer.fd, output, MPA_SIZE_MAX, 0) > 0)
		;
	expect_empty(server.cr_evd);
	return false;
}

static bool let_provider_connect(struct input *input, unsigned options)
{
	bool acceptable;

	CHECK_OK(try_connect(&server, &stand_in, DAT_TIMEOUT_INFINITE, 0, NULL));
	session.peer = pick_up(listener);
	expect_greeting(&session.peer, MPA_REQUEST);
	acceptable = greet(input, options, MPA_REPLY);
	session.established =
		next_event(server.connect_evd).event_number == DAT_CONNECTION_EVENT_ESTABLISHED;
	CHECK(acceptable || !session.established);
	return session.established;
}

/* The alarm with which libFuzzer looks for hangs would interrupt these waits. */
static bool shake_hands(struct input *input, unsigned options)
{
	sigset_t alarms;
	bool under_way;

	sigemptyset(&alarms);
	sigaddset(&alarms, SIGALRM);
	pthread_sigmask(SIG_BLOCK, &alarms, NULL);
	if (options & SHARES_MEMORY) {
		join_side(&session.local, &server);
		under_way = session.established = true;
	} else {
		under_way = options & PROVIDER_CONNECTS ? let_provider_connect(input, options)
							: let_provider_accept(input, options);
	}
	pthread_sigmask(SIG_UNBLOCK, &alarms, NULL);
	return under_way;
}

/* Keys and addresses differ from run to run, so an input names an area and a place near it. */
static struct frame invent_frame(struct input *input)
{
	uint8_t opcode = take_byte(input), target = take_byte(input);
	const struct buffer *area = &areas[target % AREAS], *keyed = &areas[target / AREAS % AREAS];
	int16_t place = (int16_t)take_short(input);
	uint16_t length = take_short(input) % FRAME_PAYLOAD_MAX;
	uint64_t address = (uintptr_t)area->bytes + place;
	uint32_t key = (target & 0x40 ? keyed : area)->remote_key;
	struct frame frame = { (opcode & 15) % RDMAP_OPCODES, !(opcode & 16), .key = key };

	frame.sequence = session.sequences[frame_queue(&frame)] + 1;
	session.sequences[frame_queue(&frame)] += frame.last;
	if (frame.opcode == RDMAP_READ_REQUEST) {
		frame.read = (typeof(frame.read)){ 7, key, length, 0, address };
	} else if (frame.opcode == RDMAP_ATOMIC_REQUEST) {
		frame.atomic =
			(typeof(frame.atomic)){ length & 3, 7,	       key,
						address,    length,    -(uint64_t)(length >> 8),
						length,	    UINT64_MAX };
	} else if (frame_header_size(&frame) > FRAME_UNTAGGED_SIZE) {
		frame.original = (typeof(frame.original)){ place, length };
	} else {
		frame.length = length;
		frame.offset = frame.opcode == RDMAP_WRITE ? address : (uint64_t)place;
	}
	if (frame.opcode == RDMAP_READ_RESPONSE)
		frame.key = 1;
	return frame;
}

static void check_frame_round_trip(const uint8_t *wire, size_t size)
{
	uint8_t once[FRAME_HEADER_MAX], twice[FRAME_HEADER_MAX];
	struct frame frame = { 0 }, again = { 0 };
	size_t used, used_again;

	if (frame_decode_header(wire, size, &frame, &used) || !used)
		return;
	CHECK_EQ(frame_size(wire), used + frame.length + frame_trailer_size(&frame));
	CHECK_EQ(frame_encode_header(once, &frame), used);
	CHECK_EQ(frame_decode_header(once, used, &again, &used_again), FAULT_NONE);
	CHECK_EQ(frame_encode_header(twice, &again), used_again);
	CHECK_BYTES(twice, once, used);
}

/* It goes in two parts. The payload is whatever earlier frames left in the buffer. */
static void send_frame_move(struct input *input, bool damaged)
{
	static uint8_t wire[FRAME_SIZE_MAX];
	struct frame frame = invent_frame(input);
	size_t header = frame_encode_header(wire, &frame), size = header + frame.length;
	size_t split = take_byte(input);

	if (frame.opcode == RDMAP_TERMINATE)
		take(input, wire + header, MIN(frame.length, TERMINATE_PAYLOAD_MAX));
	if (damaged) {
		size_t place = take_byte(input) % header;
		size_t count = 1 + take_byte(input) % 8;

		take(input, wire + place, MIN(count, header - place));
	}
	size += frame_encode_trailer(wire + size, &frame, session.peer.crc ? wire : NULL);
	check_frame_round_trip(wire, size);
	split = session.local.shm.memory && split < UINT8_MAX ? 0 : MIN(split, size);
	if (split)
		deliver(wire, split);
	deliver(wire + split, size - split);
}

static void send_bytes_move(struct input *input)
{
	uint8_t bytes[UINT8_MAX], size = take_byte(input);

	take(input, bytes, size);
	check_frame_round_trip(bytes, size);
	deliver(bytes, size);
}

static DAT_RETURN try_post(enum post post, size_t size, uint64_t cookie)
{
	DAT_RMR_TRIPLET remote = { 0x1000, size, 9 };
	DAT_LMR_TRIPLET halves[] = { *LOCAL(areas[RECEIVES], 0, size / 2),
				     *LOCAL(areas[RECEIVES], size / 2, size - size / 2) };

	switch (post) {
	case POST_RECEIVE:
		grant(RECEIVES, size);
		return dat_ep_post_recv(server.ep, 2, halves, COOKIE(cookie), 0);
	case POST_SEND:
		return dat_ep_post_send(server.ep, 1, LOCAL(areas[READABLE], 0, size),
					COOKIE(cookie), 0);
	case POST_WRITE:
		return dat_ep_post_rdma_write(server.ep, 1, LOCAL(areas[READABLE], 0, size),
					      COOKIE(cookie), &remote, 0);
	case POST_READ:
		grant(SINK, size);
		return dat_ep_post_rdma_read(server.ep, 1, LOCAL(areas[SINK], 0, size),
					     COOKIE(cookie), &remote, 0);
	case POST_ADD:
		grant(SINK, 8);
		return dat_ib_post_fetch_and_add(server.ep, 1, LOCAL(areas[SINK], 0, 8),
						 COOKIE(cookie), &remote, 0);
	default:
		grant(WINDOW, size % 64);
		return dat_rmr_bind(window, areas[WINDOW].lmr, LOCAL(areas[WINDOW], 0, size % 64),
				    DAT_MEM_PRIV_REMOTE_WRITE_FLAG, DAT_VA_TYPE_VA, server.ep,
				    COOKIE(cookie), 0, &areas[WINDOW].remote_key);
	}
}

static void post_move(struct input *input, uint64_t cookie)
{
	enum post post = take_byte(input) % POSTS;
	DAT_RETURN status = try_post(post, take_short(input) % areas[SINK].size, cookie);

	if (!status)
		session.posted |= cookie;
	else if (DAT_GET_TYPE(status) != DAT_INVALID_STATE)
		CHECK_ERROR(status, DAT_INSUFFICIENT_RESOURCES);
	collect_output();
}

/* What only a peer with shared memory can do. */
static void local_move(struct input *input)
{
	static const uint8_t lent[FRAME_PAYLOAD_MAX];
	struct local_peer *peer = &session.local;
	struct shm *shm = &peer->shm;
	uint8_t bytes[UINT8_MAX], choice = take_byte(input) % 8, size;
	struct record record;

	if (choice == 1) {
		put_loan(peer, invent_frame(input), lent);
	} else if (choice == 2) {
		size = take_byte(input);
		take(input, bytes, size);
		put_record(peer, size % 4, bytes, size);
	} else if (choice == 3) {
		struct record_header *next = (void *)(shm->out + shm->written % shm->ring_size);

		take(input, &next->size_and_kind, sizeof(*next) - sizeof(next->tag));
		store_release(&next->tag, shm->written + 1);
	} else if (choice == 4) {
		struct shm_words *words = take_byte(input) % 2 ? shm->own : shm->peer;
		uint32_t *all[] = { &words->placed,	&words->consumed,   &words->loan,
				    &words->wants_bell, &words->wants_room, &words->pulls };

		take(input, all[take_byte(input) % COUNT_OF(all)], sizeof(uint32_t));
	} else if (choice == 5 && shm_has_record(shm)) {
		CHECK(shm_peek(shm, &record) != RECORD_CORRUPT);
		shm_consume(shm, &record);
	} else {
		return;
	}
	ring_bell(peer);
	ep_state(server.ep);
}

static void make_moves(struct input *input)
{
	for (int i = 0; i < MOVES_MAX && input->size; i++) {
		enum move move = take_byte(input) % MOVES;

		if (move == POST)
			post_move(input, UINT64_C(1) << i);
		else if (move == SEND_BYTES)
			send_bytes_move(input);
		else
			send_frame_move(input, move == SEND_DAMAGED_FRAME);
		if (session.local.shm.memory)
			local_move(input);
	}
}

static void check_completions(DAT_EVD_HANDLE evd)
{
	DAT_EVENT event;

	while (!dat_evd_dequeue(evd, &event)) {
		uint64_t cookie = event.event_data.dto_completion_event_data.user_cookie.as_64;

		if (event.event_number == DAT_RMR_BIND_COMPLETION_EVENT)
			cookie = event.event_data.rmr_completion_event_data.user_cookie.as_64;
		CHECK(session.posted & cookie);
		session.posted &= ~cookie;
	}
}

static void end_connection(void)
{
	DAT_EVENT event;

	CHECK_OK(dat_ep_disconnect(server.ep, DAT_CLOSE_ABRUPT_FLAG));
	CHECK_OK(dat_evd_dequeue(server.connect_evd, &event));
	if (!session.established && event.event_number == DAT_CONNECTION_EVENT_ESTABLISHED)
		CHECK_OK(dat_evd_dequeue(server.connect_evd, &event));
	CHECK(event.event_number != DAT_CONNECTION_EVENT_ESTABLISHED);
	expect_empty(server.connect_evd);
	check_completions(server.recv_evd);
	check_completions(server.request_evd);
	CHECK_EQ(session.posted, 0);
}

/* The stream may stop within a frame. */
static void check_output(bool begins_with_reply)
{
	const uint8_t *at = output, *end = output + session.output_size;
	struct mpa_message reply;
	struct frame frame;
	size_t header;

	if (begins_with_reply && at < end) {
		CHECK_EQ(mpa_decode(at, end - at, MPA_REPLY, &reply), 0);
		at += MPA_HEADER_SIZE + mpa_decode(at, MPA_HEADER_SIZE, MPA_REPLY, &reply);
	}
	for (; end - at >= 2 && frame_size(at) <= (size_t)(end - at); at += frame_size(at)) {
		CHECK_EQ(frame_decode_header(at, end - at, &frame, &header), FAULT_NONE);
		CHECK(!session.peer.crc || frame_crc_matches(at));
		if (frame.opcode != RDMAP_TERMINATE)
			CHECK_BYTES(at + header, areas[READABLE].bytes, frame.length);
	}
}

static void set_up(void)
{
	setenv("DAPL_DBG_TYPE", "0", false);
	setenv("DAPL_TCP_SPIN_US", "0", false);
	setenv("DAPL_TCP_HOLD_MAX", "200000", false);
	adapter = "tcp-lo";
	open_side(&server);
	atexit(close_pair);
	open_arena(&server);
	CHECK_OK(dat_rmr_create_for_ep(server.pz, &window));
	listener = listen_as(&stand_in);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct input input = { bytes, size };
	unsigned options = take_byte(&input);

	if (!adapter)
		set_up();
	session = (struct session){ 0 };
	if (shake_hands(&input, options)) {
		make_moves(&input);
		end_connection();
		collect_output();
		check_output(!(options & PROVIDER_CONNECTS));
	}
	if (options & SHARES_MEMORY) {
		leave_side(&session.local);
	} else {
		/* A reset leaves no port in TIME_WAIT. */
		setsockopt(session.peer.fd, SOL_SOCKET, SO_LINGER, &(struct linger){ 1, 0 },
			   sizeof(struct linger));
		close(session.peer.fd);
	}
	CHECK_OK(dat_ep_reset(server.ep));
	check_arena();
	return 0;
}
