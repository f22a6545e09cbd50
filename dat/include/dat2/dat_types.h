/* Handles, and the other types that all objects share. */
#ifndef REDAPL_DAT2_DAT_TYPES_H
#define REDAPL_DAT2_DAT_TYPES_H

#include <dat2/dat_error.h>

DAT_BEGIN_DECLS

/* Every object is named by an opaque handle. */
typedef DAT_PVOID DAT_HANDLE;
typedef DAT_HANDLE DAT_IA_HANDLE;  /* interface adapter: owns all the others */
typedef DAT_HANDLE DAT_PZ_HANDLE;  /* protection zone */
typedef DAT_HANDLE DAT_LMR_HANDLE; /* local memory region */
typedef DAT_HANDLE DAT_RMR_HANDLE; /* remote memory region: a window on an LMR */
typedef DAT_HANDLE DAT_EVD_HANDLE; /* event dispatcher: a queue of events */
typedef DAT_HANDLE DAT_CNO_HANDLE; /* consumer notification object: watches EVDs */
typedef DAT_HANDLE DAT_EP_HANDLE;  /* endpoint: one end of a connection */
typedef DAT_HANDLE DAT_SRQ_HANDLE; /* shared receive queue */
typedef DAT_HANDLE DAT_PSP_HANDLE; /* public service point: a listener */
typedef DAT_HANDLE DAT_RSP_HANDLE; /* reserved service point: listens for one EP */
typedef DAT_HANDLE DAT_CR_HANDLE;  /* connection request */
#if DAT_VERSION_MAJOR >= 2
typedef DAT_HANDLE DAT_CSP_HANDLE; /* common service point: listens on a socket address */
#endif

#define DAT_HANDLE_NULL ((DAT_HANDLE)NULL)

typedef enum dat_handle_type {
	DAT_HANDLE_TYPE_CR,
	DAT_HANDLE_TYPE_EP,
	DAT_HANDLE_TYPE_EVD,
	DAT_HANDLE_TYPE_IA,
	DAT_HANDLE_TYPE_LMR,
	DAT_HANDLE_TYPE_PSP,
	DAT_HANDLE_TYPE_PZ,
	DAT_HANDLE_TYPE_RMR,
	DAT_HANDLE_TYPE_RSP,
	DAT_HANDLE_TYPE_CNO,
	DAT_HANDLE_TYPE_SRQ,
#if DAT_VERSION_MAJOR >= 2
	DAT_HANDLE_TYPE_CSP,
	DAT_HANDLE_TYPE_EXTENSION_BASE
#endif
} DAT_HANDLE_TYPE;

/* Eight bytes of the program's own, handed back untouched. */
typedef union dat_context {
	DAT_PVOID as_ptr;
	DAT_UINT64 as_64;
	DAT_UVERYLONG as_index;
} DAT_CONTEXT;

typedef DAT_CONTEXT DAT_DTO_COOKIE;
typedef DAT_CONTEXT DAT_RMR_COOKIE;

DAT_RETURN dat_get_handle_type(DAT_HANDLE handle, DAT_HANDLE_TYPE *type);

/* Any object can carry one context. */
DAT_RETURN dat_set_consumer_context(DAT_HANDLE handle, DAT_CONTEXT context);
DAT_RETURN dat_get_consumer_context(DAT_HANDLE handle, DAT_CONTEXT *context);

typedef enum dat_boolean {
	DAT_FALSE,
	DAT_TRUE
} DAT_BOOLEAN;

typedef char *DAT_NAME_PTR;
#define DAT_NAME_MAX_LENGTH 256 /* with the terminating zero */

typedef struct dat_named_attr {
	const char *name;
	const char *value;
} DAT_NAMED_ATTR;

/* In microseconds. */
typedef DAT_UINT32 DAT_TIMEOUT;
#define DAT_TIMEOUT_INFINITE ((DAT_TIMEOUT)0xffffffff)

/* A count that the provider cannot tell. */
#define DAT_VALUE_UNKNOWN ((DAT_COUNT)-2)

typedef DAT_UINT64 DAT_VADDR;
typedef DAT_UINT64 DAT_VLEN;
typedef DAT_V2_V1(DAT_UINT32, DAT_UINT64) DAT_SEG_LENGTH;

/* The keys that name registered memory, to this side and to the peer. */
typedef DAT_UINT32 DAT_LMR_CONTEXT;
typedef DAT_UINT32 DAT_RMR_CONTEXT;

/* A service is an adapter's IP address and a qualifier, which plays the part of a port. */
typedef DAT_SOCK_ADDR *DAT_IA_ADDRESS_PTR;
typedef DAT_UINT64 DAT_CONN_QUAL;
typedef DAT_UINT64 DAT_PORT_QUAL;

typedef enum dat_qos {
	DAT_QOS_BEST_EFFORT = 0x0,
	DAT_QOS_HIGH_THROUGHPUT = 0x1,
	DAT_QOS_LOW_LATENCY = 0x2,
	DAT_QOS_ECONOMY = 0x4,
	DAT_QOS_PREMIUM = 0x8
} DAT_QOS;

/* For dat_ia_close() and dat_ep_disconnect(). */
typedef enum dat_close_flags {
	DAT_CLOSE_ABRUPT_FLAG,
	DAT_CLOSE_GRACEFUL_FLAG
} DAT_CLOSE_FLAGS;

#define DAT_CLOSE_DEFAULT DAT_CLOSE_ABRUPT_FLAG

/* How a posted operation reports its end. */
typedef enum dat_completion_flags {
	DAT_COMPLETION_DEFAULT_FLAG = 0x00,
	DAT_COMPLETION_SUPPRESS_FLAG = 0x01,	   /* an event only if it fails */
	DAT_COMPLETION_SOLICITED_WAIT_FLAG = 0x02, /* wakes a peer that waits for such sends */
	DAT_COMPLETION_UNSIGNALLED_FLAG = 0x04,	   /* its event need not wake a waiter */
	DAT_COMPLETION_BARRIER_FENCE_FLAG = 0x08,  /* starts after earlier RDMA reads end */
	DAT_COMPLETION_EVD_THRESHOLD_FLAG = 0x10,  /* in EP attributes: waits may use thresholds */
#if DAT_VERSION_MAJOR >= 2
	DAT_COMPLETION_LMR_INVALIDATE_FENCE_FLAG = 0x20
#endif
} DAT_COMPLETION_FLAGS;

DAT_END_DECLS

#endif
