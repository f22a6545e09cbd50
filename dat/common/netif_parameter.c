/* The words of a dat.conf parameter: NAME [PORT] [ipv4|ipv6]. */
#include "dat/common/netif_parameter.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char blanks[] = " \t\r\n";

static bool parse_option(const char *word, size_t length, struct netif_parameter *parameter)
{
	if (length <= 3 && strspn(word, "0123456789") == length)
		parameter->port = (unsigned int)strtoul(word, NULL, 10);
	else if (length == 4 && !strncasecmp(word, "ipv4", length))
		parameter->family = AF_INET;
	else if (length == 4 && !strncasecmp(word, "ipv6", length))
		parameter->family = AF_INET6;
	else
		return false;
	return true;
}

bool netif_parameter_parse(const char *text, struct netif_parameter *parameter)
{
	size_t length;

	*parameter = (struct netif_parameter){ .family = AF_UNSPEC };
	text += strspn(text, blanks);
	length = strcspn(text, blanks);
	if (!length || length >= sizeof(parameter->name))
		return false;
	memcpy(parameter->name, text, length);
	for (text += length; *(text += strspn(text, blanks)); text += length) {
		length = strcspn(text, blanks);
		if (!parse_option(text, length, parameter))
			return false;
	}
	return true;
}

static bool is_in_hosts_file(const char *name)
{
	FILE *hosts = fopen(_PATH_HOSTS, "re");
	bool found = false;
	char word[256];

	if (!hosts)
		return false;
	while (!found && fscanf(hosts, "%255s", word) == 1)
		found = !strcasecmp(word, name);
	fclose(hosts);
	return found;
}

/* Such as node7-ib on node7.example.org. */
static bool has_own_host_name(const char *name)
{
	char host[HOST_NAME_MAX + 1] = "";

	gethostname(host, sizeof(host) - 1);
	host[strcspn(host, ".")] = '\0';
	return host[0] && strcasestr(name, host);
}

static bool is_likely_host_name(const char *name)
{
	const char *dot = strrchr(name, '.');

	/* A VLAN has a number after its dot. */
	if (dot && isalpha((unsigned char)dot[1]))
		return true;
	return !strcasecmp(name, "localhost") || has_own_host_name(name) || is_in_hosts_file(name);
}

struct addrinfo *netif_parameter_addresses(const struct netif_parameter *parameter)
{
	struct addrinfo hints = {
		.ai_flags = AI_NUMERICHOST,
		.ai_family = parameter->family,
		.ai_socktype = SOCK_STREAM,
	};
	struct addrinfo *addresses;

	if (!getaddrinfo(parameter->name, NULL, &hints, &addresses))
		return addresses;
	hints.ai_flags = 0;
	if (is_likely_host_name(parameter->name) &&
	    !getaddrinfo(parameter->name, NULL, &hints, &addresses))
		return addresses;
	return NULL;
}
