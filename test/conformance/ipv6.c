/* The adapter's provider on an IPv6 address of the same interface. */
#include <arpa/inet.h>
#include <ifaddrs.h>
#include <stdio.h>
#include <string.h>

#include "test/conformance/conformance.h"

struct ipv4_adapter {
	struct in_addr address;
	bool tcp, has_ipv6;
};

/* In a child, since the registry reads dat.conf only once. */
static void describe_adapter(struct process parent)
{
	struct ipv4_adapter found = { 0 };

	open_bare(&client);
	found.address = client.address.v4.sin_addr;
	found.tcp = on_tcp(&client);
	found.has_ipv6 = !on_scm(&client) && !on_ucm(&client);
	tell(parent, &found, sizeof(found));
	close_side(&client);
}

static bool has_family(const struct ifaddrs *entry, int family)
{
	return entry->ifa_addr && entry->ifa_addr->sa_family == family;
}

static bool find_ipv6_beside(struct in_addr ipv4, struct in6_addr *ipv6)
{
	const char *interface = "";
	struct ifaddrs *list;
	bool found = false;

	CHECK_EQ(getifaddrs(&list), 0);
	for (const struct ifaddrs *entry = list; entry; entry = entry->ifa_next)
		if (has_family(entry, AF_INET) &&
		    ((struct sockaddr_in *)entry->ifa_addr)->sin_addr.s_addr == ipv4.s_addr)
			interface = entry->ifa_name;
	for (const struct ifaddrs *entry = list; entry && !found; entry = entry->ifa_next) {
		if (has_family(entry, AF_INET6) && !strcmp(entry->ifa_name, interface)) {
			*ipv6 = ((struct sockaddr_in6 *)entry->ifa_addr)->sin6_addr;
			found = !IN6_IS_ADDR_LINKLOCAL(ipv6);
		}
	}
	freeifaddrs(list);
	return found;
}

static void open_ipv6_pair(void)
{
	struct process child = start_process(describe_adapter);
	union ia_address address = { .v6.sin6_family = AF_INET6 };
	char text[INET6_ADDRSTRLEN], line[256];
	struct ipv4_adapter ipv4;

	hear(child, &ipv4, sizeof(ipv4));
	join_process(child);
	if (!ipv4.has_ipv6)
		exclude("scm and ucm have no IPv6 addresses");
	if (!find_ipv6_beside(ipv4.address, &address.v6.sin6_addr))
		skip("the adapter's interface has no IPv6 address");
	snprintf(line, sizeof(line), "six u2.0 nonthreadsafe default %s dapl.2.0 \"%s 0\" \"\"\n",
		 ipv4.tcp ? "libdapltcp.so.2" : "libdaplofa.so.2",
		 inet_ntop(AF_INET6, &address.v6.sin6_addr, text, sizeof(text)));
	use_dat_conf(line);
	adapter = "six";
	open_pair();
	check_same_host(client.limits.ia_address_ptr, &address);
}

TEST(ipv6, connects_and_carries_data)
{
	DAT_CR_HANDLE cr;

	open_ipv6_pair();
	cr = request_connection(&client, &server);
	check_same_host(query_cr(cr).remote_ia_address_ptr, &client.address);
	accept_connection(cr, &client, &server);
	check_same_host(query_ep(client.ep).remote_ia_address_ptr, &server.address);
	check_same_host(query_ep(server.ep).remote_ia_address_ptr, &client.address);
	transfer(&client, &server, 50000);
	post_read(&client, &server.buffer, 0, 50000, 1);
	expect_request(&client, 1, 50000);
	disconnect_sides(&client, &server, DAT_CLOSE_GRACEFUL_FLAG);
}

TEST(ipv6, carries_the_longest_private_data)
{
	DAT_CR_PARAM param;

	open_ipv6_pair();
	start_listening(&server);
	fill(client.buffer.bytes, PRIVATE_DATA_MAX, 1);
	CHECK_OK(try_connect(&client, &server, 0, PRIVATE_DATA_MAX, client.buffer.bytes));
	param = query_cr(expect_cr(&server));
	CHECK_EQ(param.private_data_size, PRIVATE_DATA_MAX);
	check_filled(param.private_data, PRIVATE_DATA_MAX, 1);
	check_same_host(param.remote_ia_address_ptr, &client.address);
}

TEST(ipv6, refuses_ipv4_and_wildcard_peers)
{
	struct side peer = { .qualifier = 1 };

	open_ipv6_pair();
	peer.address.v6.sin6_family = AF_INET6;
	CHECK_ERROR(try_connect(&client, &peer, 0, 0, NULL), DAT_INVALID_ADDRESS);
	peer.address.v4 =
		(struct sockaddr_in){ AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	CHECK_ERROR(try_connect(&client, &peer, 0, 0, NULL), DAT_INVALID_ADDRESS);
}
