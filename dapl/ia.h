/* Interface adapters. */
#ifndef REDAPL_IA_H
#define REDAPL_IA_H

#include "dapl/counters.h"
#include "dapl/object.h"

enum {
	NAMED_ATTRIBUTES_MAX = 16
};

struct ia {
	struct object object;
	char name[DAT_NAME_MAX_LENGTH];
	/* A copy for the consumer, who may write a port into it. */
	union address address;
	struct evd *async_evd;
	struct list objects[OBJECT_TYPES];
	DAT_NAMED_ATTR attributes[NAMED_ATTRIBUTES_MAX];
	int attribute_count;
	char mtu_text[sizeof("4294967295")];
	uint64_t counters[DCNT_IA_ALL_COUNTERS];
};

#define object_of(node, type) ((type *)container_of(node, struct object, siblings))

DAT_RETURN ia_open(DAT_NAME_PTR name, DAT_COUNT async_length, DAT_EVD_HANDLE *async_evd,
		   DAT_IA_HANDLE *result);
DAT_RETURN ia_close(DAT_IA_HANDLE handle, DAT_CLOSE_FLAGS flags);

/* attributes.c */
void ia_name_attributes(struct ia *ia);
DAT_RETURN ia_query(DAT_IA_HANDLE handle, DAT_EVD_HANDLE *async_evd, DAT_IA_ATTR_MASK ia_mask,
		    DAT_IA_ATTR *ia_attr, DAT_PROVIDER_ATTR_MASK provider_mask,
		    DAT_PROVIDER_ATTR *provider_attr);
DAT_RETURN ia_related(DAT_IA_HANDLE handle, DAT_NAME_PTR other, DAT_BOOLEAN *related);

/* async.c: queues an event about @subject on its IA's asynchronous EVD. */
void async_report(struct object *subject, DAT_EVENT_NUMBER number, int reason);

#endif
