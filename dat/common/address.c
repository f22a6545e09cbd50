/* IPv4 and IPv6 socket addresses. */
#include "dat/common/address.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

static bool is_v6(const union address *address)
{
	return address->any.sa_family == AF_INET6;
}

bool address_copy(union address *to, const struct sockaddr *from)
{
	union address copy;

	memset(&copy, 0, sizeof(copy));
	if (from->sa_family == AF_INET)
		memcpy(&copy, from, sizeof(copy.v4));
	else if (from->sa_family == AF_INET6)
		memcpy(&copy, from, sizeof(copy.v6));
	else
		return false;
	*to = copy;
	return true;
}

socklen_t address_size(const union address *address)
{
	return is_v6(address) ? sizeof(address->v6) : sizeof(address->v4);
}

uint16_t address_port(const union address *address)
{
	return ntohs(is_v6(address) ? address->v6.sin6_port : address->v4.sin_port);
}

void address_set_port(union address *address, uint16_t port)
{
	if (is_v6(address))
		address->v6.sin6_port = htons(port);
	else
		address->v4.sin_port = htons(port);
}

bool address_same_host(const union address *a, const union address *b)
{
	if (a->any.sa_family != b->any.sa_family)
		return false;
	if (is_v6(a))
		return IN6_ARE_ADDR_EQUAL(&a->v6.sin6_addr, &b->v6.sin6_addr);
	return a->v4.sin_addr.s_addr == b->v4.sin_addr.s_addr;
}

bool address_same_local(const union address *a, const union address *b)
{
	return address_same_host(a, b) && (!is_v6(a) || a->v6.sin6_scope_id == b->v6.sin6_scope_id);
}

bool address_is_loopback(const union address *address)
{
	if (is_v6(address))
		return IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
	return ntohl(address->v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

bool address_is_wildcard(const union address *address)
{
	if (is_v6(address))
		return IN6_IS_ADDR_UNSPECIFIED(&address->v6.sin6_addr);
	return address->v4.sin_addr.s_addr == htonl(INADDR_ANY);
}

/* The last byte is a QP's type, UD. */
#define PROCESS_SCOPE htonl(4)

union address address_of_process(uint16_t lid, uint32_t qp_number, const uint8_t gid[16])
{
	union address address = { .v6 = { .sin6_family = AF_INET6,
					  .sin6_port = htons(lid),
					  .sin6_flowinfo = htonl(qp_number),
					  .sin6_scope_id = PROCESS_SCOPE } };

	memcpy(&address.v6.sin6_addr, gid, sizeof(address.v6.sin6_addr));
	return address;
}

bool address_is_of_process(const union address *address)
{
	return is_v6(address) && address->v6.sin6_flowinfo &&
	       address->v6.sin6_scope_id == PROCESS_SCOPE;
}

struct address_text address_format(const union address *address)
{
	struct address_text result;
	char host[INET6_ADDRSTRLEN] = "(no address)";
	uint16_t port = address_port(address);

	if (is_v6(address))
		inet_ntop(AF_INET6, &address->v6.sin6_addr, host, sizeof(host));
	else if (address->any.sa_family == AF_INET)
		inet_ntop(AF_INET, &address->v4.sin_addr, host, sizeof(host));

	if (address_is_of_process(address))
		snprintf(result.text, sizeof(result.text), "lid=%#x,qp=%#x", port,
			 ntohl(address->v6.sin6_flowinfo));
	else if (port)
		snprintf(result.text, sizeof(result.text), is_v6(address) ? "[%s]:%u" : "%s:%u",
			 host, port);
	else
		snprintf(result.text, sizeof(result.text), "%s", host);
	return result;
}
