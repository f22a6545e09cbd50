/* Posted receives: a link's own, or those of a shared queue. */
#ifndef REDAPL_TCP_RECEIVES_H
#define REDAPL_TCP_RECEIVES_H

#include "providers/tcp/keys.h"

bool receives_init(struct transport_link *link, const struct link_shape *shape);

/* Whether the link has a receive, or could take one. If not, a later post releases its hold. */
bool receives_claim(struct transport_link *link);
/* These two follow a successful claim. */
const struct buffer *receives_buffer(const struct transport_link *link);
void receives_complete(struct transport_link *link, struct completion *completion);

/* Flushes a buffer that the link has taken from its SRQ. */
void receives_return_shared(struct transport_link *link);

#endif
