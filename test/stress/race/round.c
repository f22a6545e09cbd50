/* Sets a round up, lets the workers loose, and then settles the accounts. */
#include "test/stress/race/round.h"

#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

enum {
	STEPS_MAX = 12000 /* of all the workers together */
};

struct world world;
struct totals totals;

static const struct step {
	void (*take)(struct host *host);
	unsigned weight;
	bool disrupts;
} steps[] = {
	{ step_request, 300, false },
	{ step_receive, 200, false },
	{ step_dequeue, 300, false },
	{ step_wait, 30, false },
	{ step_wait_on_cno, 15, false },
	{ step_change_cno, 10, false },
	{ step_resize, 10, false },
	{ step_software_event, 10, false },
	{ step_spare_evd, 10, false },
	{ step_bind, 15, false },
	{ step_replace_window, 5, false },
	{ step_inspect_endpoint, 10, false },
	{ step_connect, 40, false },
	{ step_disconnect, 15, true },
	{ step_replace_endpoint, 5, true },
	{ step_relisten, 2, true },
	{ step_join, 1, false },
	{ step_restock, 10, false },
};

static struct {
	unsigned weights[COUNT_OF(steps)], total_weight;
	unsigned length; /* in steps of one worker */
	struct thread workers[WORKERS_MAX], sleepers[2];
} script;

/* Some rounds are calm, so that connections last; in others they hardly form. */
static void write_script(const struct plan *plan)
{
	bool calm = one_in(2);

	script.total_weight = 0;
	for (int i = 0; i < COUNT_OF(steps); i++) {
		unsigned weight = steps[i].weight * (1 + below(4));

		if (steps[i].take == step_relisten && !plan->scratch_network)
			weight = 0; /* another program could take the port */
		script.weights[i] = calm && steps[i].disrupts ? weight / 8 : weight;
		script.total_weight += script.weights[i];
	}
	script.length = 1 + below(STEPS_MAX / plan->workers);
}

static void take_step(void)
{
	unsigned choice = below(script.total_weight);
	int i = 0;

	while (choice >= script.weights[i])
		choice -= script.weights[i++];
	steps[i].take(&world.hosts[below(2)]);
}

static void close_abruptly(void)
{
	unsigned first = below(2);

	world.closing = true;
	CALL(dat_ia_close(world.hosts[first].side.ia, DAT_CLOSE_ABRUPT_FLAG), 0);
	CHECK_OK(last_status);
	CALL(dat_ia_close(world.hosts[!first].side.ia, DAT_CLOSE_ABRUPT_FLAG), 0);
	CHECK_OK(last_status);
}

static void work(void *thread)
{
	unsigned number = (struct thread *)thread - script.workers;

	take_seat(number);
	for (unsigned i = 0; i < script.length; i++) {
		if (world.ends_abruptly && !number && i == script.length * 3 / 4)
			close_abruptly();
		take_step();
	}
	totals.steps += script.length;
}

static void open_queues(struct host *host)
{
	const DAT_EVD_FLAGS control = DAT_EVD_CR_FLAG | DAT_EVD_CONNECTION_FLAG;
	const DAT_EVD_FLAGS completions = DAT_EVD_DTO_FLAG | DAT_EVD_RMR_BIND_FLAG;
	const DAT_EVD_FLAGS everything = control | completions | DAT_EVD_SOFTWARE_FLAG;
	const struct side *side = &host->side;
	DAT_FD fd;

	if (one_in(2))
		CALL(dat_cno_fd_create(side->ia, &fd, &host->cno), 0);
	else
		CALL(dat_cno_create(side->ia, DAT_OS_WAIT_PROXY_AGENT_NULL, &host->cno), 0);
	for (int i = 0; i < QUEUES; i++) {
		DAT_EVD_FLAGS flags = i == MERGED_QUEUE	   ? everything
				      : i == CONTROL_QUEUE ? control
							   : completions;

		host->queues[i].evd = new_evd(side, 2 + (int)below(200), flags);
		host->queues[i].ordered = flags & control;
	}
	host->spare_evd = new_evd(side, 2, DAT_EVD_SOFTWARE_FLAG);
}

static void open_host(struct host *host)
{
	DAT_SRQ_ATTR srq = { .max_recv_dtos = 16, .max_recv_iov = SEGMENTS };
	struct side *side = &host->side;
	DAT_PSP_HANDLE psp;

	host->peer = &world.hosts[host == world.hosts];
	host->has_sleeper = one_in(2);
	open_bare(side);
	side->pz = new_pz(side);
	side->buffer = new_buffer(side, world.cells * world.cell_size,
				  DAT_MEM_PRIV_ALL_FLAG | DAT_IB_MEM_PRIV_REMOTE_ATOMIC);
	open_queues(host);
	plan_groups(host);
	if (side->limits.max_srqs)
		CALL(dat_srq_create(side->ia, side->pz, &srq, &host->srq), 0);
	for (int i = 0; i < ENDPOINTS; i++)
		host->endpoints[i] = make_endpoint(host, choose_data_path(host));
	CALL(dat_psp_create_any(side->ia, &side->qualifier, host->queues[below(2)].evd,
				DAT_PSP_CONSUMER_FLAG, &psp),
	     0);
	host->psp = psp;
}

static void open_world(void)
{
	/* The largest takes more than one frame on tcp, and many packets on any fabric. */
	static const size_t cell_sizes[] = { 64, 64, 512, 512, 5000, 5000, 5000, 70000 };

	world = (struct world){ .cell_size = cell_sizes[below(COUNT_OF(cell_sizes))],
				.hazards = one_in(3),
				.fences = true,
				.ends_abruptly = one_in(4),
				.evds_made = 2 * (QUEUES + 2) };
	world.cells = MIN(OPERATIONS_MAX, 16 * MIB / world.cell_size);
	forget_operations();
	open_host(&world.hosts[0]);
	open_host(&world.hosts[1]);
	world.atomics = provider_attribute(&world.hosts[0].side, "DAT_IB_FETCH_AND_ADD");
	world.immediates = provider_attribute(&world.hosts[0].side, "DAT_IB_IMMED_DATA");
	world.unbreakable = !world.hazards && on_tcp(&world.hosts[0].side);
	/* See run-guest. */
	if (on_soft_roce(&world.hosts[0].side))
		world.fences = world.hazards = false;
}

static void read_everything(void)
{
	for (struct host *host = world.hosts; host < world.hosts + 2; host++) {
		for (int i = 0; i < QUEUES; i++)
			while (read_queue(host, &host->queues[i]))
				;
		read_async_events(host);
	}
}

/* Given answers and receives, every attempt and every request must end with no other help. */
static bool serve_until_settled(void)
{
	read_everything();
	for (int i = 0; i < 2 * ENDPOINTS; i++)
		step_receive(&world.hosts[i % 2]);
	return !attempts_pending(&world.hosts[0]) && !attempts_pending(&world.hosts[1]) &&
	       !requests_pending();
}

static void await_settlement(void)
{
	for (int64_t began = now_us(); !serve_until_settled(); usleep(100)) {
		if (now_us() - began < DEADLINE_US)
			continue;
		show_endpoints(&world.hosts[0]);
		show_endpoints(&world.hosts[1]);
		show_pending_requests();
		fail("an attempt or a request has not ended in %u s%s", deadline_seconds,
		     world.hazards ? ", in a round with hazards" : "");
	}
}

static void dismiss_sleepers(void)
{
	for (int i = 0; i < 2; i++) {
		if (!world.hosts[i].has_sleeper)
			continue;
		if (!world.closing)
			CALL(dat_evd_set_unwaitable(world.hosts[i].queues[SLEPT_QUEUE].evd), 0);
		join_thread(&script.sleepers[i]);
	}
}

static void end_connections(struct host *host)
{
	if (host->psp)
		CALL(dat_psp_free(host->psp), 0);
	read_everything();
	for (int i = 0; i < ENDPOINTS; i++)
		CALL(dat_ep_disconnect(host->endpoints[i]->handle, DAT_CLOSE_ABRUPT_FLAG),
		     MAY(DAT_INVALID_STATE));
	read_everything();
	for (int i = 0; i < ENDPOINTS; i++) {
		CHECK_EQ(host->endpoints[i]->ends, host->endpoints[i]->attempts);
		free_endpoint(host->endpoints[i]);
	}
}

/* A graceful close succeeds only if nothing is left. */
static void close_gracefully(struct host *host)
{
	CHECK_EQ(host->software_events, 0);
	for (int i = 0; i < WINDOWS; i++)
		if (host->windows[i])
			CALL(dat_rmr_free(host->windows[i]), 0);
	if (host->srq)
		CALL(dat_srq_free(host->srq), 0);
	for (int i = 0; i < QUEUES; i++)
		CALL(dat_evd_free(host->queues[i].evd), 0);
	CALL(dat_evd_free(host->spare_evd), 0);
	CALL(dat_cno_free(host->cno), 0);
	free_stock(host);
	CALL(dat_lmr_free(host->side.buffer.lmr), 0);
	CALL(dat_pz_free(host->side.pz), 0);
	CALL(dat_ia_close(host->side.ia, DAT_CLOSE_GRACEFUL_FLAG), 0);
}

static void settle(void)
{
	world.settling = true;
	await_settlement();
	dismiss_sleepers();
	for (int i = 0; i < 2; i++)
		end_connections(&world.hosts[i]);
	read_everything();
	audit_operations();
	for (int i = 0; i < 2; i++)
		close_gracefully(&world.hosts[i]);
}

void play_round(const struct plan *plan)
{
	take_seat(MAIN_SEAT);
	write_script(plan);
	open_world();
	allow_agents(true);
	for (int i = 0; i < 2; i++)
		if (world.hosts[i].has_sleeper)
			start_thread(&script.sleepers[i], sleep_until_dismissed, &world.hosts[i]);
	for (unsigned i = 0; i < plan->workers; i++)
		start_thread(&script.workers[i], work, &script.workers[i]);
	for (unsigned i = 0; i < plan->workers; i++)
		CHECK_EQ(pthread_join(script.workers[i].id, NULL), 0);
	allow_agents(false);
	if (world.ends_abruptly)
		dismiss_sleepers();
	else
		settle();
	for (int i = 0; i < 2; i++)
		munmap(world.hosts[i].side.buffer.bytes, world.hosts[i].side.buffer.size);
}
