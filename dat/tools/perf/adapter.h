/* Choosing and opening the adapter, and the objects that are made on it. */
#ifndef PERF_ADAPTER_H
#define PERF_ADAPTER_H

#include <dat2/udat.h>
#include <netdb.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct adapter {
	char name[DAT_NAME_MAX_LENGTH];
	char provider[DAT_NAME_MAX_LENGTH];
	char address[NI_MAXHOST];
	DAT_IA_HANDLE ia;
	DAT_PZ_HANDLE pz;
	DAT_IA_ATTR limits;
	DAT_EVD_HANDLE cr_evd; /* on a server */
	uint64_t timeout;      /* for any one wait */
};

struct region {
	DAT_LMR_HANDLE lmr;
	DAT_LMR_CONTEXT lkey;
	DAT_RMR_CONTEXT rkey;
};

/* With no @name: the first RDMA adapter that opens, else tcp-lo. */
void adapter_open(struct adapter *adapter, const char *name, uint64_t timeout);
void adapter_print(const struct adapter *adapter);
void adapter_close(struct adapter *adapter);

/* Returns the port; with a @port of 0 the provider chooses. */
DAT_CONN_QUAL adapter_listen(struct adapter *adapter, DAT_CONN_QUAL port);

DAT_EVD_HANDLE adapter_create_evd(const struct adapter *adapter, uint32_t length,
				  DAT_EVD_FLAGS flags);
struct region adapter_register(const struct adapter *adapter, void *memory, size_t size);

/* Sleeps until @evd has an event. Fails the program after the timeout, unless @forever. */
void adapter_wait(const struct adapter *adapter, DAT_EVD_HANDLE evd, bool forever,
		  DAT_EVENT *event);
_Noreturn void adapter_time_out(const struct adapter *adapter);

#endif
