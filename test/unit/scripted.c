/* The scripted transport. Its objects hold nothing, so all are one address. */
#include "test/unit/scripted.h"

#include "providers/common/ip.h"
#include "test/fixture/fixture.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

struct script script;

const struct transport_identity transport_identity = { "scripted", false };

void dat_provider_init(const DAT_PROVIDER_INFO *info, const char *parameter);

void use_scripted_adapter(void)
{
	adapter = "scripted";
	dat_provider_init(&(DAT_PROVIDER_INFO){ "scripted", 2, 0, DAT_FALSE }, "127.0.0.1");
}

#define GIVE(result) (*(result) = (void *)&script, DAT_SUCCESS)

DAT_RETURN transport_locate(const char *name, const char *parameter, struct device_key *key)
{
	return ip_locate(name, parameter, NETIF_ANY, key);
}

DAT_RETURN transport_peer_address(const struct transport *transport, const struct sockaddr *given,
				  union address *peer)
{
	return ip_peer_address(&(union address){ .any.sa_family = AF_INET }, given, peer);
}

DAT_RETURN transport_open(struct device *device, struct loop *loop, const struct device_key *key,
			  struct transport_info *info, struct transport **result)
{
	script.device = device;
	script.control = loop_control(loop);
	info->address = ip_of_key(key);
	info->fabric = "none";
	info->limits = (DAT_IA_ATTR){ .max_dto_per_ep = 16,
				      .max_evd_qlen = 1024,
				      .max_iov_segments_per_dto = 4,
				      .max_srqs = 1,
				      .max_recv_per_srq = 16 };
	return GIVE(result);
}

DAT_RETURN transport_pd_alloc(struct transport *transport, struct transport_pd **result)
{
	return GIVE(result);
}

/* Every region gets the same key, as on some devices. */
DAT_RETURN transport_mr_register(struct transport_pd *pd, void *address, size_t length,
				 unsigned rights, struct memory_keys *keys,
				 struct transport_mr **result)
{
	*keys = (struct memory_keys){ 7, 7 };
	return GIVE(result);
}

DAT_RETURN transport_cq_create(struct transport *transport, struct evd *evd, int length,
			       struct transport_cq **result)
{
	script.evd = evd;
	return GIVE(result);
}

DAT_RETURN transport_srq_create(struct transport_pd *pd, struct srq *owner, int depth, int segments,
				struct transport_srq **result)
{
	script.srq = owner;
	return GIVE(result);
}

DAT_RETURN transport_qp_create(const struct qp_init_attr *init_attr, struct transport_qp **result)
{
	script.open_qps++;
	return GIVE(result);
}

DAT_RETURN transport_qp_start(struct transport_qp *qp, struct ep *ep, bool active)
{
	script.ep = ep;
	return DAT_SUCCESS;
}

void transport_qp_close(struct transport_qp *qp)
{
	script.open_qps--;
}

struct qp_progress transport_qp_progress(const struct transport_qp *qp)
{
	return (struct qp_progress){ .stage = "following the script",
				     .peer_reached = script.peer_reached,
				     .local_qualifier = 1,
				     .path = "script" };
}

DAT_RETURN transport_post_send(struct transport_qp *qp, struct wqe *wqe,
			       const struct send_wr *request)
{
	if (!script.post_result) {
		script.signalled[script.request_count] = request->signal;
		script.requests[script.request_count++] = wqe;
	}
	return script.post_result;
}

DAT_RETURN transport_post_recv(struct transport_qp *qp, struct wqe *wqe,
			       const DAT_LMR_TRIPLET *segments, int count)
{
	if (!script.post_result)
		script.receives[script.receive_count++] = wqe;
	return script.post_result;
}

DAT_RETURN transport_srq_post(struct transport_srq *srq, struct wqe *wqe,
			      const DAT_LMR_TRIPLET *segments, int count)
{
	return transport_post_recv(NULL, wqe, segments, count);
}

void transport_drain(struct transport_cq *cq)
{
	if (script.unpolled)
		core_succeeded(script.unpolled, 0);
	script.unpolled = NULL;
}

/* clang-format off */
DAT_RETURN transport_mr_deregister(struct transport_mr *mr) { return DAT_SUCCESS; }
struct wqe *transport_poll(struct transport_cq *cq, uint32_t *length) { return NULL; }

DAT_RETURN transport_mw_alloc(struct transport_pd *pd, DAT_RMR_SCOPE scope,
			      struct transport_mw **result) { return not_supported(); }
DAT_RETURN transport_srq_grow(struct transport_srq *srq, int depth) { return not_supported(); }
DAT_RETURN transport_listen(struct transport *transport, struct sp *sp, DAT_CONN_QUAL *qualifier,
			    struct transport_listener **result) { return not_supported(); }

DAT_RETURN transport_group_merge(struct group *into, struct group *from) { return DAT_SUCCESS; }
void transport_group_clear(struct group *group) {}
void transport_mr_free(struct transport_mr *mr) {}
void transport_close(struct transport *transport) {}
void transport_pd_free(struct transport_pd *pd) {}
void transport_mw_free(struct transport_mw *mw) {}
void transport_cq_destroy(struct transport_cq *cq) {}
void transport_cq_notify(struct transport_cq *cq, bool on) {}
void transport_wait_begin(struct group *group, struct transport_wait *wait) {}
void transport_wait_end(struct group *group, struct transport_wait *wait) {}
void transport_srq_destroy(struct transport_srq *srq) {}
void transport_srq_alert(struct transport_srq *srq, int level) {}
void transport_connect(struct transport_qp *qp, const union address *peer,
		       DAT_CONN_QUAL qualifier, const struct private_data *data) {}
void transport_accept(struct transport_qp *qp, struct transport_conn_req *request,
		      const struct private_data *data) {}
void transport_reject(struct transport_conn_req *request, const struct private_data *data) {}
/* clang-format on */
