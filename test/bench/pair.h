/* Connected endpoints within one process, on DAT 2.0 or, with USE_DAT1, on DAT 1.2. */
#ifndef BENCH_PAIR_H
#define BENCH_PAIR_H

#ifdef USE_DAT1
#include <dat/udat.h>
#else
#include <dat2/udat.h>
#endif

#include <stddef.h>

#define MESSAGE_SIZE 64
#define EVD_LENGTH   1024

#define MUST(call) must(call, #call)
void must(DAT_RETURN status, const char *call);

/* What all the endpoints share. */
struct rig {
	DAT_IA_HANDLE ia;
	DAT_PZ_HANDLE pz;
	DAT_EVD_HANDLE requests, connections, sends, receives;
	DAT_IA_ATTR attributes;
	DAT_CONN_QUAL port;
	char memory[2][MESSAGE_SIZE];
	DAT_LMR_TRIPLET source, target;
};

struct pair {
	DAT_EP_HANDLE sender, receiver;
};

void rig_open(struct rig *rig, char *adapter);
DAT_EVD_HANDLE rig_create_evd(const struct rig *rig, DAT_EVD_FLAGS flags);
DAT_LMR_HANDLE rig_register(const struct rig *rig, void *bytes, size_t size, DAT_LMR_CONTEXT *key);

/* Both use the default attributes. */
DAT_EP_HANDLE rig_create_ep(const struct rig *rig);
struct pair pair_create(const struct rig *rig);
void pair_connect(const struct rig *rig, struct pair pair);

/* Sends one message, and waits for both of its completions. */
void pair_exchange(struct rig *rig, struct pair pair);

/* Sleeps until @evd has an event, which must be @number and a success. */
DAT_EVENT expect(DAT_EVD_HANDLE evd, DAT_EVENT_NUMBER number);
void check_event(const DAT_EVENT *event, DAT_EVENT_NUMBER number);

#endif
