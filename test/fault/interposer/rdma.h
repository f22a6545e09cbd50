/*
 * Makes the RDMA device misbehave, and shows what it was asked. Include it before the fixture,
 * whose macros share names with verbs.
 */
#ifndef REDAPL_INTERPOSER_RDMA_H
#define REDAPL_INTERPOSER_RDMA_H

#include <rdma/rdma_cma.h>

#include "test/fault/interposer/interposer.h"

extern struct quirks {
	/* CQs hold one entry, whatever they claim. */
	bool cqs_overflow;
	uint32_t deepest_qp; /* unless 0, whatever the device advertises */
	_Atomic bool polls_fail;
	/* Of a list of requests, only the first is taken. */
	bool lists_are_cut;
	bool binds_are_refused; /* with the whole of their list */
	/* A registration gives the newest region again, and so its keys. */
	bool regions_are_shared;
	/* Unless 0, what the connection manager's rejections are turned into. */
	enum rdma_cm_event_type reject_event;
	int reject_status;
} quirks;

extern struct sightings {
	int inline_posts;
	struct ibv_ah_attr path; /* of the last QP that was given one */
} sightings;

/* Call it before opening the one device that is to get injected events. */
void allow_injection(void);
/* As in the kernel, an object that is destroyed takes its unread events with it. */
void inject_object_event(enum ibv_event_type type, void *object);
void inject_port_event(enum ibv_event_type type, int port);
void inject_cm_event(enum rdma_cm_event_type type, struct rdma_cm_id *id);

/* For the wrappers: takes @object off the list of holdings, with its events. */
void retire(const void *object);

#endif
