/* Watching an interface. A netlink message is only the cue to look again, so none is parsed. */
#include "providers/tcp/progress/interface.h"

#include <errno.h>
#include <ifaddrs.h>
#include <linux/rtnetlink.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "providers/tcp/progress/device.h"

/* Also learns the name of the interface that has the address. */
static enum device_event look(struct transport *transport)
{
	struct interface *interface = &transport->interface;
	enum device_event state = DEVICE_ADDRESS_CHANGED;
	struct ifaddrs *all;

	if (interface->index && !if_indextoname(interface->index, (char[IF_NAMESIZE]){ 0 }) &&
	    errno == ENXIO)
		return DEVICE_LOST;
	if (getifaddrs(&all))
		return interface->state;
	for (const struct ifaddrs *one = all; one; one = one->ifa_next) {
		bool running = one->ifa_flags & IFF_RUNNING;

		if (netif_owns(one, &transport->address.any)) {
			snprintf(interface->name, sizeof(interface->name), "%s", one->ifa_name);
			state = running ? DEVICE_PORT_UP : DEVICE_PORT_DOWN;
			break;
		}
		/* IPv6 addresses go when the interface is taken down. */
		if (!running && strcmp(one->ifa_name, interface->name) == 0)
			state = DEVICE_PORT_DOWN;
	}
	freeifaddrs(all);
	return state;
}

static void changed(struct watch *watch, uint32_t epoll_events)
{
	struct transport *transport = container_of(watch, struct transport, interface.watch);
	enum device_event state;
	char message;

	(void)epoll_events;
	while (recv(watch->fd, &message, sizeof(message), 0) > 0)
		;
	state = look(transport);
	if (state != transport->interface.state)
		core_device_event(transport->device, state);
	transport->interface.state = state;
}

DAT_RETURN interface_open(struct transport *transport)
{
	struct sockaddr_nl groups = {
		.nl_family = AF_NETLINK,
		.nl_groups = RTMGRP_LINK | RTMGRP_IPV4_IFADDR | RTMGRP_IPV6_IFADDR,
	};
	struct interface *interface = &transport->interface;
	int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_ROUTE);
	DAT_RETURN ret = DAT_SUCCESS;

	if (fd < 0 && (errno == EMFILE || errno == ENFILE))
		return system_failure(errno, DAT_RESOURCE_DEVICE, "open a netlink socket");
	interface->watch = (struct watch){ fd, changed };
	if (fd >= 0 && (bind(fd, (struct sockaddr *)&groups, sizeof(groups)) ||
			(ret = loop_watch(transport->loop, &interface->watch, EPOLLIN)))) {
		close(fd);
		interface->watch.fd = -1;
	}
	interface->state = DEVICE_PORT_UP;
	interface->state = look(transport);
	interface->index = if_nametoindex(interface->name);
	return ret;
}

void interface_close(struct transport *transport)
{
	struct watch *watch = &transport->interface.watch;

	if (watch->fd < 0)
		return;
	loop_unwatch(transport->loop, watch);
	close(watch->fd);
}
