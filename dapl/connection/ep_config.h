/* An endpoint's PZ, EVDs and attributes. */
#ifndef REDAPL_CONNECTION_EP_CONFIG_H
#define REDAPL_CONNECTION_EP_CONFIG_H

#include "dapl/transfer/ep.h"

/* What a consumer chooses for an endpoint. Each object counts the endpoint among its users. */
struct ep_config {
	struct pz *pz;
	struct evd *receive_evd, *request_evd, *connect_evd;
	DAT_EP_ATTR attr;
};

/* A queue with no EVD takes no work from the consumer, but a device still wants a CQ. */
static inline struct evd *evd_for_cq(const struct ep_config *config, struct evd *evd)
{
	return evd ? evd : config->connect_evd;
}

/* The data path may run meanwhile. */
DAT_RETURN ep_create_qp(struct ep *ep, const struct ep_config *config,
			struct transport_qp **result);

DAT_EP_ATTR ep_default_attr(const struct device *device);
/* Lays the handles and attributes in @param that @mask names over @config. */
DAT_RETURN ep_config_update(const struct ia *ia, struct ep_config *config, DAT_EP_PARAM_MASK mask,
			    const DAT_EP_PARAM *param);
/* All or nothing. Attributes that the device cannot give yield @if_unfit. */
DAT_RETURN ep_configure(struct ep *ep, const struct ep_config *config, DAT_RETURN if_unfit);
struct ep_config ep_config_of(const struct ep *ep);
void ep_count_as_user(struct ep *ep, int change);
/* Its request queue is exactly as deep as the device allows. */
bool ep_lacks_spare_slot(const struct ep *ep, const DAT_EP_ATTR *attr);

#endif
