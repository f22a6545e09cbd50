/* The words of a dat.conf parameter: NAME [PORT] [ipv4|ipv6]. */
#ifndef REDAPL_NETIF_PARAMETER_H
#define REDAPL_NETIF_PARAMETER_H

#include <netdb.h>
#include <stdbool.h>

struct netif_parameter {
	char name[256];
	unsigned int port; /* 0 is any */
	int family;	   /* AF_UNSPEC unless a word chose one */
};

bool netif_parameter_parse(const char *text, struct netif_parameter *parameter);

/*
 * What the name stands for as an address or a host name, or NULL. Free it with freeaddrinfo().
 * Only a likely host name reaches the resolver, so that an absent interface fails at once.
 */
struct addrinfo *netif_parameter_addresses(const struct netif_parameter *parameter);

#endif
