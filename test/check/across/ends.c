/* Starts the two ends of a check, and keeps them in step. */
#include "test/check/across/ends.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "dat/common/address.h"
#include "dat/common/provider_name.h"
#include "test/check/channel.h"

#define END_GONE "the other end has gone"

/* The IA address in @side crosses whole. Only its provider knows what the bytes mean. */
struct introduction {
	struct side side;
	struct terms terms;
	char provider[64], fabric[32];
};

/* The fixture asks the client what the adapter can do. */
struct side *const own = &client;
struct side peer;
struct terms shared;

static int channel = -1;
static bool is_near = true, near_is_leader;
static void (*check_body)(bool leads);
static struct introduction ours, theirs;
static atomic_bool parting;

void use_channel(int connection, bool near)
{
	channel = connection;
	is_near = near;
}

bool failed_by_itself(const struct result *end)
{
	return end->outcome == FAILED && strncmp(end->reason, END_GONE, strlen(END_GONE));
}

void exchange(const void *mine, void *yours, size_t size)
{
	if (!channel_send(channel, mine, size) || !channel_receive(channel, yours, size, -1))
		fail(END_GONE);
}

void keep_step(void)
{
	char token = 0;

	exchange(&token, &token, 1);
}

/* Or else this end would wait out the deadline for something that is not coming. */
static void *watch_other_end(void *unused)
{
	struct pollfd hangup = { .fd = channel, .events = POLLRDHUP };

	if (poll(&hangup, 1, -1) == 1 && !parting)
		fail(END_GONE);
	return unused;
}

static void part(void)
{
	parting = true;
	keep_step();
}

void need(bool offered, const char *reason)
{
	if (offered)
		return;
	part();
	exclude(reason);
}

static struct terms own_terms(void)
{
	const DAT_IA_ATTR *limits = &own->limits;
	DAT_PROVIDER_ATTR attr;

	CHECK_OK(dat_ia_query(own->ia, NULL, 0, NULL, DAT_PROVIDER_FIELD_ALL, &attr));
	return (struct terms){
		.private_data_max = attr.max_private_data_size,
		.segments = MIN(SEGMENTS_TRIED, MIN(limits->max_iov_segments_per_dto,
						    limits->max_iov_segments_per_rdma_write)),
		.read_segments = MIN(SEGMENTS_TRIED, limits->max_iov_segments_per_rdma_read),
		.immediates = has_feature(DAT_IB_ATTR_IMMED_DATA),
		.atomics = has_feature(DAT_IB_ATTR_FETCH_AND_ADD),
		.datagrams = has_feature(DAT_IB_ATTR_UD),
		.srqs = attr.srq_supported,
		.pz_windows = limits->max_rmrs && attr.rmr_scope_supported != DAT_RMR_SCOPE_EP,
		.ep_windows = limits->max_rmrs && attr.rmr_scope_supported != DAT_RMR_SCOPE_PZ,
		.waiting_sends = !on_fabric("iWARP"),
	};
}

static struct terms lesser(const struct terms *a, const struct terms *b)
{
	return (struct terms){
		.private_data_max = MIN(a->private_data_max, b->private_data_max),
		.segments = MIN(a->segments, b->segments),
		.read_segments = MIN(a->read_segments, b->read_segments),
		.immediates = a->immediates && b->immediates,
		.atomics = a->atomics && b->atomics,
		.datagrams = a->datagrams && b->datagrams,
		.srqs = a->srqs && b->srqs,
		.pz_windows = a->pz_windows && b->pz_windows,
		.ep_windows = a->ep_windows && b->ep_windows,
		.waiting_sends = a->waiting_sends && b->waiting_sends,
	};
}

static void introduce(void)
{
	open_side(own);
	if (!is_near)
		start_listening(own);
	ours.side = *own;
	ours.terms = own_terms();
	snprintf(ours.provider, sizeof(ours.provider), "%s",
		 provider_attribute(own, PROVIDER_ATTRIBUTE) ?: "another provider");
	snprintf(ours.fabric, sizeof(ours.fabric), "%s",
		 provider_attribute(own, "REDAPL_FABRIC") ?: "an unknown fabric");
	exchange(&ours, &theirs, sizeof(theirs));
	channel_make_printable(theirs.provider, sizeof(theirs.provider));
	channel_make_printable(theirs.fabric, sizeof(theirs.fabric));
	peer = theirs.side;
	shared = lesser(&ours.terms, &theirs.terms);
}

static void play(void)
{
	pthread_t watcher;

	CHECK_EQ(pthread_create(&watcher, NULL, watch_other_end, NULL), 0);
	pthread_detach(watcher);
	introduce();
	check_body(is_near == near_is_leader);
	part();
	close_side(own);
}

static void play_far_end(struct process parent)
{
	use_channel(parent.channel, false);
	play();
}

void run_both_ends(void (*body)(bool leads), bool near_leads)
{
	struct process child = { 0 };

	check_body = body;
	near_is_leader = near_leads;
	if (channel < 0) {
		child = start_process(play_far_end);
		use_channel(child.channel, true);
	}
	play();
	if (child.pid)
		join_process(child);
}

static bool speaks_iwarp(const struct introduction *end)
{
	return !strcmp(end->fabric, "tcp") || !strcmp(end->fabric, "iWARP");
}

static bool is_on_loopback(const struct introduction *end)
{
	union address address;

	return address_copy(&address, &end->side.address.any) && address_is_loopback(&address);
}

static void compare_adapters(bool leads)
{
	bool local = channel_is_local(channel), local_there;
	char reason[256];

	(void)leads;
	snprintf(reason, sizeof(reason), "this is %s on %s, and the other is %s on %s",
		 ours.provider, ours.fabric, theirs.provider, theirs.fabric);
	need((!strcmp(ours.provider, theirs.provider) && !strcmp(ours.fabric, theirs.fabric)) ||
		     (speaks_iwarp(&ours) && speaks_iwarp(&theirs)),
	     reason);
	need(own->address.any.sa_family == peer.address.any.sa_family,
	     "their addresses are of different families");
	exchange(&local, &local_there, sizeof(local));
	need(local || local_there || !(is_on_loopback(&ours) || is_on_loopback(&theirs)),
	     "a loopback adapter reaches no other host");
}

void match_adapters(void)
{
	run_both_ends(compare_adapters, true);
}

void offer_buffer(const struct buffer *buffer)
{
	exchange(buffer, &peer.buffer, sizeof(*buffer));
}

void ask_peer(const struct side *side, int size, const void *data)
{
	CHECK_OK(try_connect(side, &peer, DEADLINE_US / 4 * 3, size, data));
}

void connect_ends(const struct side *side)
{
	if (is_near)
		ask_peer(side, 0, NULL);
	else
		CHECK_OK(dat_cr_accept(expect_cr(own), side->ep, 0, NULL));
	expect_connection(side, DAT_CONNECTION_EVENT_ESTABLISHED);
	keep_step();
}
