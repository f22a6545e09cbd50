/* The fixture, and what the conformance tests add to it: exclusions and a few shared objects. */
#ifndef REDAPL_CONFORMANCE_H
#define REDAPL_CONFORMANCE_H

#include "test/conformance/fixture/fixture.h"

#define PRIVATE_DATA_MAX 64

/* Whether tests may make and remove network interfaces. */
extern bool scratch_network;

/* The adapter that these ask about is the client's, which must be open. */
bool on_fabric(const char *fabric);
bool has_feature(const char *attribute);

/* Each excludes the test if the adapter falls short. */
void need_feature(const char *attribute);
void need_waiting_sends(void);
void need_acknowledged_requests(void);

/* Makes this text the process's dat.conf. Call it before any DAT function. */
void use_dat_conf(const char *text);

DAT_CNO_HANDLE new_cno(const struct side *side);
DAT_SRQ_HANDLE new_srq(const struct side *side, DAT_COUNT depth);
/* Replaces the side's endpoint with one that takes its receives from @srq. */
void use_srq(struct side *side, DAT_SRQ_HANDLE srq);
/* Makes @ep the side's endpoint, giving it the side's PZ and EVDs. */
void adopt_ep(struct side *side, DAT_EP_HANDLE ep);
DAT_EVD_PARAM query_evd(DAT_EVD_HANDLE evd);
/* Replaces the side's endpoint with one that has these completion flags. */
void use_completion_flags(struct side *side, unsigned recv_flags, unsigned request_flags);

/* Returns once the client's completed writes are placed, which on iWARP takes a read. */
void await_placement(void);
/* The client's request fails with a remote access error, and the connection ends on both sides. */
void expect_access_refused(uint64_t cookie);

/* A server in a child process, which connects and then makes no further call. */
void idle_server(struct process parent);

#endif
