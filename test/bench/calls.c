/* Makes the data-path calls for callgrind, which tells them apart by their counted_ callers. */
#include <err.h>

#include "test/bench/pair.h"

#define MESSAGES 208
#define BATCH	 16 /* a default endpoint's depth in OFA's library */

/* Kept out of line, whole, and unmerged with its twins. */
#define COUNTED static __attribute__((noipa)) void

static struct rig rig;
static struct pair pair;
static const DAT_DTO_COOKIE cookie;
static DAT_EVENT event;
static DAT_RETURN status;

COUNTED counted_post_recv(void)
{
	status = dat_ep_post_recv(pair.receiver, 1, &rig.target, cookie,
				  DAT_COMPLETION_DEFAULT_FLAG);
}

COUNTED counted_post_send(void)
{
	status = dat_ep_post_send(pair.sender, 1, &rig.source, cookie, DAT_COMPLETION_DEFAULT_FLAG);
}

COUNTED counted_dequeue_single(void)
{
	status = dat_evd_dequeue(rig.receives, &event);
}

COUNTED counted_dequeue_batched(void)
{
	status = dat_evd_dequeue(rig.receives, &event);
}

COUNTED counted_dequeue_empty(void)
{
	status = dat_evd_dequeue(rig.receives, &event);
}

/* A send completes once it has been received, so every @dequeue here finds its event. */
static void exchange(int messages, void (*dequeue)(void))
{
	for (int i = 0; i < messages; i++) {
		counted_post_recv();
		must(status, "dat_ep_post_recv");
		counted_post_send();
		must(status, "dat_ep_post_send");
	}
	for (int i = 0; i < messages; i++)
		expect(rig.sends, DAT_DTO_COMPLETION_EVENT);
	for (int i = 0; i < messages; i++) {
		dequeue();
		must(status, "dat_evd_dequeue");
		check_event(&event, DAT_DTO_COMPLETION_EVENT);
	}
	counted_dequeue_empty();
	if (DAT_GET_TYPE(status) != DAT_QUEUE_EMPTY)
		errx(1, "dat_evd_dequeue on an empty EVD returned %#x", status);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "give the name of an adapter");
	rig_open(&rig, argv[1]);
	pair = pair_create(&rig);
	pair_connect(&rig, pair);
	for (int i = 0; i < MESSAGES; i++)
		exchange(1, counted_dequeue_single);
	for (int i = 0; i < MESSAGES / BATCH; i++)
		exchange(BATCH, counted_dequeue_batched);
	MUST(dat_ia_close(rig.ia, DAT_CLOSE_ABRUPT_FLAG));
	return 0;
}
