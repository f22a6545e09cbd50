/* Events other than completions: requests, connection events, errors and software events. */
#ifndef REDAPL_NOTICE_H
#define REDAPL_NOTICE_H

#include "dapl/work.h"

struct notice {
	struct work entry; /* its place on the EVD */
	struct evd *evd;
	struct object *subject;
	struct notice *next, **link; /* among its subject's; @next also chains the spares */
	DAT_EVENT event;
};

/* Zeroed. An event that must not be lost takes its notice before the operation starts. */
struct notice *notice_new(struct device *device);
/* Of a notice that is on no EVD. NULL is harmless. */
void notice_free(struct device *device, struct notice *notice);
void notices_free_spares(struct device *device);

void notice_post(struct notice *notice, struct evd *evd, struct object *subject);
/* So that no event names a freed object. */
void notices_withdraw(struct object *subject);

#endif
