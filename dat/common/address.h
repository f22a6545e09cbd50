/* IPv4 and IPv6 socket addresses, and what is dressed as one. */
#ifndef REDAPL_ADDRESS_H
#define REDAPL_ADDRESS_H

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

struct address_text {
	char text[INET6_ADDRSTRLEN + sizeof("[]:65535")];
};

/* Reads no more of @from than its family needs. False for any family but the two. */
bool address_copy(union address *to, const struct sockaddr *from);
socklen_t address_size(const union address *address);
uint16_t address_port(const union address *address);
void address_set_port(union address *address, uint16_t port);
bool address_same_host(const union address *a, const union address *b);
/* For two addresses of this host: VLANs may share a link-local one. */
bool address_same_local(const union address *a, const union address *b);
bool address_is_loopback(const union address *address);
bool address_is_wildcard(const union address *address);

/* ucm's IA address: a sockaddr_in6 with the LID for its port and a QP number for its flow. */
union address address_of_process(uint16_t lid, uint32_t qp_number, const uint8_t gid[16]);
bool address_is_of_process(const union address *address);

/* For log lines: address_format(&peer).text. A port of 0 is left out. */
struct address_text address_format(const union address *address);

#endif
