/* What a program pays before any data moves: connections and memory registration. */
#include "dat/tools/perf/fail.h"
#include "dat/tools/perf/link.h"
#include "dat/tools/perf/tests.h"

static void connect_once(struct link *link)
{
	extra_close(link, extra_connect(link, PURPOSE_EXTRA));
}

void connect_run(struct link *link, struct round *round)
{
	time_each(link, round, connect_once);
}

/* Two endpoints' events have no order, so the link stays until the server has seen this one end. */
void connect_finish(struct link *link)
{
	extra_close(link, extra_connect(link, PURPOSE_LAST_EXTRA));
	target_finish(link);
}

void connect_serve(struct link *link)
{
	enum purpose purpose;

	do
		extra_close(link, extra_accept(link, &purpose));
	while (purpose != PURPOSE_LAST_EXTRA);
	target_serve(link);
}

static void register_once(struct link *link)
{
	struct region region =
		adapter_register(link->adapter, link->memory + link->out, link->plan.size);

	must(dat_lmr_free(region.lmr), "free a memory region");
}

void register_run(struct link *link, struct round *round)
{
	time_each(link, round, register_once);
}
