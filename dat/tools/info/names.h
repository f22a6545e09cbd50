/* The words for what records hold, the same in text, in JSON and in findings. */
#ifndef REDAPL_INFO_NAMES_H
#define REDAPL_INFO_NAMES_H

#include "dat/tools/info/process.h"

struct name {
	char text[128];
};

const char *activity_name(enum activity activity);
const char *activity_words(enum activity activity);
const char *state_name(const struct ep_record *ep);
/* Of a disconnected endpoint. NULL if nothing went wrong. */
const char *failure_words(const struct ep_record *ep);

struct name handle_name(uint64_t handle);
struct name evd_streams_name(const struct evd_record *evd);
/* With no port. */
struct name host_name(const union address *address);
/* "ADDRESS:QUALIFIER", then its pid if that is known; or "-". */
struct name peer_name(const struct endpoint *endpoint);
struct name duration_name(int64_t ms);
struct name bytes_name(uint64_t bytes);

#endif
