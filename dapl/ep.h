/* Endpoints. */
#ifndef REDAPL_EP_H
#define REDAPL_EP_H

#include "dapl/counters.h"
#include "dapl/evd.h"

enum {
	FENCE_FLAGS = DAT_COMPLETION_BARRIER_FENCE_FLAG | DAT_COMPLETION_LMR_INVALIDATE_FENCE_FLAG,
	ALL_COMPLETION_FLAGS = DAT_COMPLETION_SUPPRESS_FLAG | DAT_COMPLETION_SOLICITED_WAIT_FLAG |
			       DAT_COMPLETION_UNSIGNALLED_FLAG | DAT_COMPLETION_BARRIER_FENCE_FLAG |
			       DAT_COMPLETION_EVD_THRESHOLD_FLAG |
			       DAT_COMPLETION_LMR_INVALIDATE_FENCE_FLAG,
};

/* What a consumer chooses for an endpoint. Each object counts the endpoint among its users. */
struct ep_config {
	struct pz *pz;
	struct evd *receive_evd, *request_evd, *connect_evd;
	DAT_EP_ATTR attr;
};

struct ep {
	struct object object;
	DAT_EP_STATE state;
	int unsignalled; /* requests since the last one that the device will report */
	int unsignalled_max;
	struct transport_link *link;   /* during an attempt or a connection */
	struct connection *connection; /* from the first attempt on */
	struct queue requests, receives;
	struct pz *pz;
	struct srq *srq;
	struct evd *connect_evd;
	DAT_EP_ATTR attr; /* srq_soft_hw is the armed soft watermark */
	DAT_COUNT hard_watermark;
	union {
		int shared_buffers; /* with an SRQ: taken, and not yet dequeued */
		int early_count;    /* without: segments in @early */
	};
	DAT_LMR_TRIPLET *early; /* of the receives posted before there is a link */
	struct tally receives_posted, sends_arrived; /* the fast paths' share of the counters */
};

static inline bool ep_is_datagram(const struct ep *ep)
{
	return ep->attr.service_type == (DAT_SERVICE_TYPE)DAT_IB_SERVICE_TYPE_UD;
}

/* With default attributes, and no PZ or EVDs. */
struct ep *ep_new(struct ia *ia);
void ep_destroy(struct object *object);
/* After any change of state, link or limits: works out what the fast paths may skip. */
void ep_refresh(struct ep *ep);
DAT_RETURN ep_state_error(const struct ep *ep);

DAT_RETURN ep_create(DAT_IA_HANDLE handle, DAT_PZ_HANDLE pz, DAT_EVD_HANDLE receive_evd,
		     DAT_EVD_HANDLE request_evd, DAT_EVD_HANDLE connect_evd,
		     const DAT_EP_ATTR *attr, DAT_EP_HANDLE *result);
DAT_RETURN ep_create_with_srq(DAT_IA_HANDLE handle, DAT_PZ_HANDLE pz, DAT_EVD_HANDLE receive_evd,
			      DAT_EVD_HANDLE request_evd, DAT_EVD_HANDLE connect_evd,
			      DAT_SRQ_HANDLE srq_handle, const DAT_EP_ATTR *attr,
			      DAT_EP_HANDLE *result);
DAT_RETURN ep_query(DAT_EP_HANDLE handle, DAT_EP_PARAM_MASK mask, DAT_EP_PARAM *param);
DAT_RETURN ep_get_status(DAT_EP_HANDLE handle, DAT_EP_STATE *state, DAT_BOOLEAN *receives_idle,
			 DAT_BOOLEAN *requests_idle);
DAT_RETURN ep_reset(DAT_EP_HANDLE handle);
DAT_RETURN ep_free(DAT_EP_HANDLE handle);

/* ep_config.c */
DAT_EP_ATTR ep_default_attr(const struct device *device);
/* Lays the handles and attributes in @param that @mask names over @config. */
DAT_RETURN ep_config_update(const struct ia *ia, struct ep_config *config, DAT_EP_PARAM_MASK mask,
			    const DAT_EP_PARAM *param);
/* All or nothing. Attributes that the device cannot give yield @if_unfit. */
DAT_RETURN ep_configure(struct ep *ep, const struct ep_config *config, DAT_RETURN if_unfit);
struct ep_config ep_config_of(const struct ep *ep);
void ep_count_as_user(struct ep *ep, int change);
DAT_RETURN ep_modify(DAT_EP_HANDLE handle, DAT_EP_PARAM_MASK mask, const DAT_EP_PARAM *param);

/* watermark.c */
void ep_check_watermarks(struct ep *ep);
DAT_RETURN ep_set_watermark(DAT_EP_HANDLE handle, DAT_COUNT soft, DAT_COUNT hard);
DAT_RETURN ep_recv_query(DAT_EP_HANDLE handle, DAT_COUNT *buffers, DAT_COUNT *span);

#endif
