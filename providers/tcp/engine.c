/* Finding the sockets that need attention. */
#include "providers/tcp/engine.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "dat/common/settings.h"
#include "providers/tcp/device.h"
#include "providers/tcp/link.h"
#include "providers/tcp/socket.h"

enum {
	EVENTS_PER_RUN = 64,
	HOT_TURNS = 15,
	/* Until one link has had the set to itself this often, every poll looks at the set. */
	CALM_RUNS = 32,
	POLLS_BEFORE_WITHDRAWAL = 1024,
};

static int control(struct transport_link *link, int operation, uint32_t epoll_events)
{
	struct epoll_event event = { .events = epoll_events, .data.ptr = link };
	int result = epoll_ctl(link->transport->engine.watch.fd, operation, link->fd, &event);

	if (!result)
		link->epoll_events = epoll_events;
	return result;
}

bool engine_add(struct transport_link *link)
{
	if (!control(link, EPOLL_CTL_ADD, EPOLLIN))
		return true;
	system_failure(errno, DAT_RESOURCE_MEMORY, "watch a socket");
	link_end(link, LINK_FAILURE, "the socket cannot be watched", NULL);
	return false;
}

void engine_remove(struct transport_link *link)
{
	struct engine *engine = &link->transport->engine;

	control(link, EPOLL_CTL_DEL, 0);
	link->epoll_events = 0;
	if (engine->hot == link)
		engine->hot = NULL;
	if (engine->withdrawn == link)
		engine->withdrawn = NULL;
}

void engine_restore(struct transport *transport)
{
	struct transport_link *link = transport->engine.withdrawn;

	transport->engine.polls = 0;
	transport->engine.withdrawn = NULL;
	if (link)
		engine_add(link);
}

void engine_update(struct transport_link *link)
{
	uint32_t wanted = (hold_stops_reading(link) ? EPOLLRDHUP : EPOLLIN) |
			  (link->tx.blocked ? EPOLLOUT : 0);

	if (likely(wanted == link->epoll_events))
		return;
	if (link == link->transport->engine.withdrawn)
		engine_restore(link->transport);
	if (link_is_live(link) && control(link, EPOLL_CTL_MOD, wanted))
		link_lost(link, errno);
}

static void serve(struct engine *engine, struct transport_link *link, uint32_t epoll_events)
{
	if (link != engine->hot)
		engine->calm = 0;
	if (epoll_events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR))
		link->rx.peer_closed = true;
	if (epoll_events & ~(uint32_t)EPOLLOUT) {
		engine->hot = link;
		input_read(link);
	}
	if (epoll_events & EPOLLOUT && link_is_live(link))
		transmit_unblocked(link);
}

/* Amid long frames a read is likely to find something, so nothing is saved by asking first. */
static bool look_at(struct transport_link *link)
{
	return (link->rx.bulk || socket_has_news(link->fd)) && input_read(link);
}

bool engine_run(struct transport *transport)
{
	struct engine *engine = &transport->engine;
	struct epoll_event events[EVENTS_PER_RUN];
	long count = syscall(SYS_epoll_pwait, engine->watch.fd, events, EVENTS_PER_RUN, 0, NULL, 0);
	bool any;

	engine->calm += engine->calm < CALM_RUNS;
	for (long i = 0; i < count; i++)
		serve(engine, events[i].data.ptr, events[i].events);
	any = (engine->withdrawn && look_at(engine->withdrawn)) || count > 0;
	if (engine->calm < CALM_RUNS)
		engine_restore(transport);
	engine->hot_turns = engine->calm == CALM_RUNS ? HOT_TURNS : 0;
	return any;
}

static bool take_hot_turn(struct engine *engine)
{
	if (!engine->hot || !engine->hot_turns || engine->hot->epoll_events != EPOLLIN)
		return false;
	engine->hot_turns--;
	return true;
}

void engine_run_woken(struct transport *transport)
{
	struct engine *engine = &transport->engine;

	if (!take_hot_turn(engine) || !input_read(engine->hot))
		engine_run(transport);
}

void engine_poll_in_set(struct transport *transport)
{
	if (take_hot_turn(&transport->engine))
		look_at(transport->engine.hot);
	else
		engine_run(transport);
}

void engine_poll(struct transport *transport)
{
	struct engine *engine = &transport->engine;
	struct transport_link *hot = engine->hot;

	if (unlikely(!engine->withdrawn) && ++engine->polls >= POLLS_BEFORE_WITHDRAWAL && hot &&
	    hot->epoll_events == EPOLLIN && !control(hot, EPOLL_CTL_DEL, EPOLLIN))
		engine->withdrawn = hot;
	engine_poll_in_set(transport);
}

/* The loop does not sleep while a timer is due. */
static void spin(struct timer *timer)
{
	struct transport *transport = container_of(timer, struct transport, engine.spin_timer);
	uint64_t now = time_now();

	if (now < transport->engine.spin_until && !transport->lease.out)
		loop_arm(transport->loop, timer, now);
}

static void ready(struct watch *watch, uint32_t epoll_events)
{
	struct transport *transport = container_of(watch, struct transport, engine.watch);
	uint64_t spin_time = (uint64_t)setting(SETTING_TCP_SPIN_US) * MICROSECOND;

	(void)epoll_events;
	if (engine_run(transport) && spin_time) {
		transport->engine.spin_until = time_now() + spin_time;
		spin(&transport->engine.spin_timer);
	}
}

DAT_RETURN engine_open(struct transport *transport)
{
	struct engine *engine = &transport->engine;
	DAT_RETURN ret;

	engine->spin_timer.expired = spin;
	engine->watch = (struct watch){ epoll_create1(EPOLL_CLOEXEC), ready };
	if (engine->watch.fd < 0)
		return system_failure(errno, DAT_RESOURCE_MEMORY, "create an epoll descriptor");
	ret = loop_watch(transport->loop, &engine->watch, EPOLLIN);
	if (ret)
		close(engine->watch.fd);
	return ret;
}

void engine_close(struct transport *transport)
{
	loop_disarm(transport->loop, &transport->engine.spin_timer);
	loop_unwatch(transport->loop, &transport->engine.watch);
	close(transport->engine.watch.fd);
}
