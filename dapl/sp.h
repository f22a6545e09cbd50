/* Service points of all three kinds, and the connection requests that reach them. */
#ifndef REDAPL_SP_H
#define REDAPL_SP_H

#include "dapl/evd.h"

struct sp {
	struct object object;
	struct evd *evd;
	struct transport_listener *listener;
	DAT_CONN_QUAL qualifier;
	int unanswered;
	bool makes_endpoints;
	struct ep *reserved_ep; /* of an RSP; pinned */
	bool spent;		/* an RSP that has had its request */
	DAT_COMM comm;		/* of a CSP */
	union address address;
};

struct cr {
	struct object object;
	struct sp *sp; /* pinned: a request outlives its service point */
	struct transport_request *request;
	struct request_info info;
	DAT_PORT_QUAL remote_port;
	struct ep *ep; /* reserved, or made for it */
};

struct sp *sp_find(struct ia *ia, DAT_CONN_QUAL qualifier);
void sp_destroy(struct object *object);

DAT_RETURN psp_create(DAT_IA_HANDLE handle, DAT_CONN_QUAL qualifier, DAT_EVD_HANDLE evd,
		      DAT_PSP_FLAGS flags, DAT_PSP_HANDLE *result);
DAT_RETURN psp_create_any(DAT_IA_HANDLE handle, DAT_CONN_QUAL *qualifier, DAT_EVD_HANDLE evd,
			  DAT_PSP_FLAGS flags, DAT_PSP_HANDLE *result);
DAT_RETURN psp_query(DAT_PSP_HANDLE handle, DAT_PSP_PARAM_MASK mask, DAT_PSP_PARAM *param);
DAT_RETURN psp_free(DAT_PSP_HANDLE handle);
DAT_RETURN rsp_create(DAT_IA_HANDLE handle, DAT_CONN_QUAL qualifier, DAT_EP_HANDLE ep_handle,
		      DAT_EVD_HANDLE evd, DAT_RSP_HANDLE *result);
DAT_RETURN rsp_query(DAT_RSP_HANDLE handle, DAT_RSP_PARAM_MASK mask, DAT_RSP_PARAM *param);
DAT_RETURN rsp_free(DAT_RSP_HANDLE handle);
DAT_RETURN csp_create(DAT_IA_HANDLE handle, DAT_COMM *comm, DAT_IA_ADDRESS_PTR address,
		      DAT_EVD_HANDLE evd, DAT_CSP_HANDLE *result);
DAT_RETURN csp_query(DAT_CSP_HANDLE handle, DAT_CSP_PARAM_MASK mask, DAT_CSP_PARAM *param);
DAT_RETURN csp_free(DAT_CSP_HANDLE handle);

/* cr.c. Destroying a request refuses it. */
void cr_destroy(struct object *object);
DAT_RETURN cr_query(DAT_CR_HANDLE handle, DAT_CR_PARAM_MASK mask, DAT_CR_PARAM *param);
DAT_RETURN cr_accept(DAT_CR_HANDLE handle, DAT_EP_HANDLE ep_handle, DAT_COUNT size,
		     DAT_PVOID bytes);
DAT_RETURN cr_reject(DAT_CR_HANDLE handle, DAT_COUNT size, DAT_PVOID bytes);
DAT_RETURN cr_handoff(DAT_CR_HANDLE handle, DAT_CONN_QUAL qualifier);

#endif
