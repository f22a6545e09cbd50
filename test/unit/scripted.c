/* The scripted transport. Its objects hold nothing, so all are one address. */
#include "test/unit/scripted.h"

#include "test/fixture/fixture.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

struct script script;

const struct transport_identity transport_identity = { "scripted", NETIF_ANY };

void dat_provider_init(const DAT_PROVIDER_INFO *info, const char *parameter);

void use_scripted_adapter(void)
{
	adapter = "scripted";
	dat_provider_init(&(DAT_PROVIDER_INFO){ "scripted", 2, 0, DAT_FALSE }, "127.0.0.1");
}

#define GIVE(result) (*(result) = (void *)&script, DAT_SUCCESS)

DAT_RETURN transport_open(struct device *device, struct loop *loop, const union address *address,
			  struct transport_info *info, struct transport **result)
{
	script.device = device;
	script.lock = loop_lock(loop);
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

DAT_RETURN transport_link_create(struct ep *ep, const struct link_shape *shape,
				 struct transport_link **result)
{
	script.ep = ep;
	script.open_links++;
	return GIVE(result);
}

void transport_link_close(struct transport_link *link)
{
	script.open_links--;
}

struct link_progress transport_link_progress(const struct transport_link *link)
{
	return (struct link_progress){ "following the script", script.peer_reached, 1 };
}

DAT_RETURN transport_post_request(struct transport_link *link, struct work *work,
				  const struct request *request)
{
	if (!script.post_result) {
		script.signalled[script.request_count] = request->signal;
		script.requests[script.request_count++] = work;
	}
	return script.post_result;
}

DAT_RETURN transport_post_receive(struct transport_link *link, struct work *work,
				  const DAT_LMR_TRIPLET *segments, int count)
{
	if (!script.post_result)
		script.receives[script.receive_count++] = work;
	return script.post_result;
}

DAT_RETURN transport_srq_post(struct transport_srq *srq, struct work *work,
			      const DAT_LMR_TRIPLET *segments, int count)
{
	return transport_post_receive(NULL, work, segments, count);
}

void transport_drain(struct transport_cq *cq)
{
	if (script.unpolled)
		core_succeeded(script.unpolled, 0);
	script.unpolled = NULL;
}

/* clang-format off */
DAT_RETURN transport_mr_deregister(struct transport_mr *mr) { return DAT_SUCCESS; }
struct work *transport_poll(struct transport_cq *cq, uint32_t *length) { return NULL; }

DAT_RETURN transport_mw_alloc(struct transport_pd *pd, DAT_RMR_SCOPE scope,
			      struct transport_mw **result) { return not_supported(); }
DAT_RETURN transport_srq_grow(struct transport_srq *srq, int depth) { return not_supported(); }
DAT_RETURN transport_listen(struct transport *transport, struct sp *sp, uint16_t *port,
			    struct transport_listener **result) { return not_supported(); }

void transport_close(struct transport *transport) {}
void transport_pd_free(struct transport_pd *pd) {}
void transport_mw_free(struct transport_mw *mw) {}
void transport_cq_destroy(struct transport_cq *cq) {}
void transport_cq_attend(struct transport_cq *cq, bool on) {}
void transport_sleep_begin(struct transport *transport, struct transport_sleep *sleep) {}
void transport_sleep_end(struct transport *transport, struct transport_sleep *sleep) {}
void transport_srq_destroy(struct transport_srq *srq) {}
void transport_srq_alert(struct transport_srq *srq, int level) {}
void transport_connect(struct transport_link *link, const union address *peer,
		       const struct private_data *data) {}
void transport_unlisten(struct transport_listener *listener) {}
void transport_accept(struct transport_link *link, struct transport_request *request,
		      const struct private_data *data) {}
void transport_reject(struct transport_request *request, const struct private_data *data) {}
/* clang-format on */
