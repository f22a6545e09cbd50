/* Packets wait on a wheel, which has a list for each step and receiver. */
#include "test/dcm/fabric.h"

#include "test/dcm/heap.h"
#include "test/fuzz/target.h"

enum {
	LOST_IN_1000 = 100,
	DUPLICATED_IN_1000 = 10,
	STRAGGLERS_IN_1000 = 1, /* which may come after their own repeat */
	DELAY_STEPS = 4,
	STRAGGLER_STEPS = 255,
	WHEEL_SIZE = STRAGGLER_STEPS + 1,
};

struct queue {
	struct packet *first, *last;
	unsigned length;
};

struct fabric_counts fabric_counts;

static struct {
	unsigned ranks, queue_size, step;
	uint64_t random;
	struct packet **wheel, *spare, *being_read;
	struct queue *queues;
} fabric;

static unsigned random_below(unsigned limit)
{
	fabric.random = fabric.random * 6364136223846793005U + 1442695040888963407U;
	return (unsigned)((fabric.random >> 32) * limit >> 32);
}

static void push(struct packet **list, struct packet *packet)
{
	packet->next = *list;
	*list = packet;
}

static struct packet *pop(struct packet **list)
{
	struct packet *packet = *list;

	if (packet)
		*list = packet->next;
	return packet;
}

static struct packet **arrivals(unsigned step, unsigned rank)
{
	return &fabric.wheel[step % WHEEL_SIZE * fabric.ranks + rank];
}

void fabric_open(unsigned ranks, unsigned queue_size, uint64_t seed)
{
	fabric.ranks = ranks;
	fabric.queue_size = queue_size;
	fabric.random = seed;
	fabric.wheel = calloc((size_t)WHEEL_SIZE * ranks, sizeof(*fabric.wheel));
	fabric.queues = calloc(ranks, sizeof(*fabric.queues));
	REQUIRE(fabric.wheel && fabric.queues);
}

void fabric_close(void)
{
	while (fabric.spare)
		free(pop(&fabric.spare));
	free(fabric.being_read);
	free(fabric.wheel);
	free(fabric.queues);
}

static struct packet *new_packet(void)
{
	struct heap_account *sender = heap_account;
	struct packet *packet;

	heap_account = NULL;
	packet = fabric.spare ? pop(&fabric.spare) : malloc(sizeof(*packet));
	heap_account = sender;
	REQUIRE(packet);
	fabric_counts.held++;
	return packet;
}

static void carry(unsigned rank, const uint8_t *wire, size_t size)
{
	unsigned most = random_below(1000) < STRAGGLERS_IN_1000 ? STRAGGLER_STEPS : DELAY_STEPS;
	struct packet *packet = new_packet();

	packet->size = (uint8_t)size;
	memcpy(packet->wire, wire, size);
	push(arrivals(fabric.step + 1 + random_below(most), rank), packet);
}

void fabric_send(unsigned rank, const uint8_t *wire, size_t size)
{
	unsigned fate = random_below(1000);

	REQUIRE(rank < fabric.ranks && size <= DCM_SENT_MAX);
	fabric_counts.sent++;
	if (fate >= LOST_IN_1000)
		carry(rank, wire, size);
	if (fate >= 1000 - DUPLICATED_IN_1000)
		carry(rank, wire, size);
}

static void enqueue(struct queue *queue, struct packet *packet)
{
	if (queue->length == fabric.queue_size) {
		fabric_counts.overflowed++;
		fabric_counts.held--;
		push(&fabric.spare, packet);
		return;
	}
	packet->next = NULL;
	*(queue->length++ ? &queue->last->next : &queue->first) = packet;
	queue->last = packet;
}

void fabric_step(void)
{
	fabric.step++;
	for (unsigned rank = 0; rank < fabric.ranks; rank++)
		for (struct packet **list = arrivals(fabric.step, rank); *list;)
			enqueue(&fabric.queues[rank], pop(list));
}

const struct packet *fabric_receive(unsigned rank)
{
	struct queue *queue = &fabric.queues[rank];

	if (fabric.being_read)
		push(&fabric.spare, fabric.being_read);
	fabric.being_read = pop(&queue->first);
	if (fabric.being_read) {
		queue->length--;
		fabric_counts.held--;
	}
	return fabric.being_read;
}
