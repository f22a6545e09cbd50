/* Two ends belong together if each has the other's address and qualifier for its peer's. */
#include "dat/tools/info/pairing.h"

#include <stdlib.h>
#include <sys/param.h>

static int compare_numbers(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

/* The same from either end. */
static int compare_qualifiers(const void *first, const void *second)
{
	const struct ep_record *a = (*(struct endpoint *const *)first)->record;
	const struct ep_record *b = (*(struct endpoint *const *)second)->record;
	int lower = compare_numbers(MIN(a->local_qualifier, a->remote_qualifier),
				    MIN(b->local_qualifier, b->remote_qualifier));

	return lower ? lower
		     : compare_numbers(MAX(a->local_qualifier, a->remote_qualifier),
				       MAX(b->local_qualifier, b->remote_qualifier));
}

static bool is_address_of(const union address *peer, const union address *own)
{
	if (address_is_of_process(peer) || address_is_of_process(own))
		return peer->v6.sin6_flowinfo == own->v6.sin6_flowinfo &&
		       peer->v6.sin6_port == own->v6.sin6_port;
	return own->any.sa_family && address_same_host(peer, own);
}

static bool leads_to(const struct endpoint *from, const struct endpoint *to)
{
	const union address *peer = &from->record->peer;

	if (address_is_loopback(peer) && from->process->now->network != to->process->now->network)
		return false;
	return from->record->remote_qualifier == to->record->local_qualifier &&
	       (is_address_of(peer, &to->ia->address) ||
		is_address_of(peer, &to->ia->second_address));
}

/* Few connections have the same two qualifiers, unless the records are invented. */
static void find_peer(struct endpoint **ends, size_t count)
{
	enum {
		CANDIDATES_MAX = 256
	};

	for (size_t i = 1; i < MIN(count, CANDIDATES_MAX) && !ends[0]->peer &&
			   !compare_qualifiers(ends, ends + i);
	     i++) {
		if (ends[i]->peer || !leads_to(ends[0], ends[i]) || !leads_to(ends[i], ends[0]))
			continue;
		ends[0]->peer = ends[i];
		ends[i]->peer = ends[0];
	}
}

void pair_endpoints(struct processes *processes)
{
	struct endpoint **ends;
	size_t count = 0;

	for (size_t i = 0; i < processes->count; i++)
		count += processes->at[i].endpoint_count;
	ends = new_array(count, sizeof(struct endpoint *));
	count = 0;
	for (size_t i = 0; i < processes->count; i++) {
		for (size_t j = 0; j < processes->at[i].endpoint_count; j++) {
			struct endpoint *end = &processes->at[i].endpoints[j];

			if (endpoint_is_connected(end) && !(end->record->flags & RECORD_DATAGRAM))
				ends[count++] = end;
		}
	}
	qsort(ends, count, sizeof(struct endpoint *), compare_qualifiers);
	for (size_t i = 0; i < count; i++)
		find_peer(ends + i, count - i);
	free(ends);
}
