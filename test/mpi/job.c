/*
 * An MPI job that checks every byte it moves: ring, burst, all-to-all, large and one-sided.
 * With --stop the last rank stops itself half way, and someone must send it SIGCONT.
 */
#include <mpi.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define LARGEST	     (8 << 20)
#define GUARD	     64 /* bytes on each side of a target that must stay untouched */
#define UNTOUCHED    0xa5

static int rank, ranks, left, right;
static const char *phase;
static uint8_t *outgoing, *incoming;
static uint32_t step; /* makes each transfer's bytes differ from those before it */
static unsigned long long bytes_received;

static uint8_t pattern(int from, int to, size_t offset)
{
	uint32_t mixed = ((uint32_t)offset + step * 7919 + from * 131071 + to * 8191) * 2654435761u;

	return (uint8_t)(mixed >> 24 ^ mixed >> 13);
}

static void fill(uint8_t *data, size_t size, int to)
{
	for (size_t i = 0; i < size; i++)
		data[i] = pattern(rank, to, i);
}

static void expect(const uint8_t *data, long offset, uint8_t wanted)
{
	if (data[offset] == wanted)
		return;
	fprintf(stderr, "rank %d, %s, step %u: byte %ld is %#x, not %#x\n", rank, phase, step,
		offset, data[offset], wanted);
	MPI_Abort(MPI_COMM_WORLD, 1);
}

static void verify(const uint8_t *data, size_t size, int from)
{
	for (size_t i = 0; i < size; i++)
		expect(data, (long)i, pattern(from, rank, i));
	if (from != rank)
		bytes_received += size;
}

static void clear(uint8_t *target, size_t size)
{
	memset(target - GUARD, UNTOUCHED, GUARD + size + GUARD);
}

static void verify_guards(const uint8_t *target, size_t size)
{
	for (long i = 0; i < GUARD; i++) {
		expect(target, -1 - i, UNTOUCHED);
		expect(target, (long)size + i, UNTOUCHED);
	}
}

static void pass_right(int size, int misalignment)
{
	uint8_t *source = outgoing + misalignment, *target = incoming + 3 * misalignment;

	step++;
	fill(source, size, right);
	clear(target, size);
	MPI_Sendrecv(source, size, MPI_BYTE, right, 0, target, size, MPI_BYTE, left, 0,
		     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	verify(target, size, left);
	verify_guards(target, size);
}

static void ring(void)
{
	for (int size = 0; size <= 70000; size += 1 + size / 4)
		pass_right(size, size % 5);
}

/* More messages than either MPI has credits for, all sent before any is received. */
static void burst(void)
{
	enum {
		MESSAGES = 300,
		SIZE = 200
	};
	MPI_Request sends[MESSAGES];

	step++;
	fill(outgoing, MESSAGES * SIZE, right);
	clear(incoming, MESSAGES * SIZE);
	for (int i = 0; i < MESSAGES; i++)
		MPI_Isend(outgoing + i * SIZE, SIZE, MPI_BYTE, right, 0, MPI_COMM_WORLD, &sends[i]);
	for (int i = 0; i < MESSAGES; i++)
		MPI_Recv(incoming + i * SIZE, SIZE, MPI_BYTE, left, 0, MPI_COMM_WORLD,
			 MPI_STATUS_IGNORE);
	MPI_Waitall(MESSAGES, sends, MPI_STATUSES_IGNORE);
	verify(incoming, MESSAGES * SIZE, left);
}

static void all_to_all(void)
{
	static const int sizes[] = { 1, 100, 4097, 65536, 300000 };

	for (size_t i = 0; i < COUNT(sizes) && sizes[i] <= LARGEST / ranks; i++) {
		int size = sizes[i];

		step++;
		for (int peer = 0; peer < ranks; peer++)
			fill(outgoing + peer * size, size, peer);
		clear(incoming, ranks * size);
		MPI_Alltoall(outgoing, size, MPI_BYTE, incoming, size, MPI_BYTE, MPI_COMM_WORLD);
		for (int peer = 0; peer < ranks; peer++)
			verify(incoming + peer * size, size, peer);
		verify_guards(incoming, ranks * size);
	}
}

/* Unlike MPI_Wait, leaves the processor to others. */
static void wait_idly(MPI_Request *request)
{
	for (int done = 0; !done; usleep(1000))
		MPI_Test(request, &done, MPI_STATUS_IGNORE);
}

/* The last rank stops, as under a debugger. Each of the others sends to it and awaits a reply. */
static void stopped_rank(void)
{
	enum {
		SIZE = 500
	};
	int last = ranks - 1;

	step++;
	if (rank == last) {
		raise(SIGSTOP);
		for (int peer = 0; peer < last; peer++) {
			MPI_Recv(incoming, SIZE, MPI_BYTE, peer, 0, MPI_COMM_WORLD,
				 MPI_STATUS_IGNORE);
			verify(incoming, SIZE, peer);
			fill(outgoing, SIZE, peer);
			MPI_Send(outgoing, SIZE, MPI_BYTE, peer, 0, MPI_COMM_WORLD);
		}
	} else {
		MPI_Request send, reply;

		sleep(1); /* for the last rank to stop first */
		fill(outgoing, SIZE, last);
		MPI_Irecv(incoming, SIZE, MPI_BYTE, last, 0, MPI_COMM_WORLD, &reply);
		MPI_Isend(outgoing, SIZE, MPI_BYTE, last, 0, MPI_COMM_WORLD, &send);
		wait_idly(&send);
		wait_idly(&reply);
		verify(incoming, SIZE, last);
	}
}

static void large(void)
{
	pass_right((1 << 20) + 13, 7);
	pass_right(LARGEST, 0);
	pass_right(LARGEST - 1, 1);
}

/* Moves bytes to the right neighbour: by our put into its window, or by its get from ours. */
static void through_window(int size, int put)
{
	MPI_Win window;

	step++;
	fill(outgoing, size, right);
	clear(incoming, size);
	MPI_Win_create(put ? incoming : outgoing, size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
	MPI_Win_fence(0, window);
	if (put)
		MPI_Put(outgoing, size, MPI_BYTE, right, 0, size, MPI_BYTE, window);
	else
		MPI_Get(incoming, size, MPI_BYTE, left, 0, size, MPI_BYTE, window);
	MPI_Win_fence(0, window);
	verify(incoming, size, left);
	verify_guards(incoming, size);
	MPI_Win_free(&window);
}

static void one_sided(void)
{
	static const int sizes[] = { 1, 4099, 1 << 20 };

	for (size_t i = 0; i < COUNT(sizes); i++) {
		through_window(sizes[i], 1);
		through_window(sizes[i], 0);
	}
}

static void run(const char *name, void (*transfers)(void))
{
	phase = name;
	transfers();
	MPI_Barrier(MPI_COMM_WORLD);
	if (rank == 0)
		printf("%s: intact\n", name);
}

int main(int argc, char **argv)
{
	static uint8_t memory[2][LARGEST + 4 * GUARD];
	unsigned long long total;

	setlinebuf(stdout); /* a job that hangs shows how far it came */
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	left = (rank + ranks - 1) % ranks;
	right = (rank + 1) % ranks;
	outgoing = memory[0];
	incoming = memory[1] + GUARD;

	run("ring", ring);
	run("burst", burst);
	run("all-to-all", all_to_all);
	if (argc > 1 && !strcmp(argv[1], "--stop"))
		run("stopped rank", stopped_rank);
	run("large", large);
	run("one-sided", one_sided);

	MPI_Reduce(&bytes_received, &total, 1, MPI_UNSIGNED_LONG_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
	if (rank == 0)
		printf("verified: %llu bytes\n", total);
	MPI_Finalize();
	return EXIT_SUCCESS;
}
