/* Opening and closing an adapter. Its IA address names one QP of one process. */
#include <errno.h>
#include <stddef.h>

#include "dat/common/log.h"
#include "dat/common/provider_name.h"
#include "providers/verbs/dcm/ud.h"
#include "providers/verbs/device.h"
#include "providers/verbs/ucm/conn.h"

#define GOODBYE_PAUSE (25 * MILLISECOND)

enum {
	SILENT_ROUNDS_MAX = 8
};

const struct transport_identity transport_identity = { "redapl ucm", true };

/*
 * Programs pass on only a LID, so a port that needs a GID to reach its peers stays with rdma_cm.
 * That is any on Ethernet, though irdma gives each the LID 1.
 */
int redapl_examine(const char *parameter)
{
	struct ibv_port_attr port;
	int error = dcm_examine(parameter, &port);

	if (error)
		return error;
	return port.link_layer == IBV_LINK_LAYER_ETHERNET || (port.flags & IBV_QPF_GRH_REQUIRED)
		       ? ENOTSUP
		       : 0;
}

/* As on OFA, each name has qualifiers of its own. The registry never moves a name. */
DAT_RETURN transport_locate(const char *name, const char *parameter, struct device_key *key)
{
	return dcm_locate(name, parameter, name, key);
}

/* Programs keep as little as the first 8 bytes of an address, and may lose its family. */
DAT_RETURN transport_peer_address(const struct transport *transport, const struct sockaddr *given,
				  union address *peer)
{
	static const uint8_t no_gid[DCM_GID_SIZE];
	struct sockaddr_in6 start = { 0 };
	uint32_t qp_number;

	(void)transport;
	if (given->sa_family != AF_INET6 && given->sa_family != AF_UNSPEC) {
		log_once(LOG_CLASS_WARNING,
			 "a ucm adapter reaches a peer by its IA address, and not by "
			 "an IP address; use an scm or libdaplofa line for this program");
		return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNSUPPORTED);
	}
	memcpy(&start, given, offsetof(struct sockaddr_in6, sin6_addr));
	qp_number = ntohl(start.sin6_flowinfo);
	if (!start.sin6_port || !qp_number || qp_number >> 24)
		return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_MALFORMED);
	*peer = address_of_process(ntohs(start.sin6_port), qp_number, no_gid);
	return DAT_SUCCESS;
}

static void received(struct channel *channel, const uint8_t *wire, size_t size)
{
	ucm_receive(&container_of(channel, struct ucm_port, channel)->node, wire, size);
}

static void received_leaving(struct channel *channel, const uint8_t *wire, size_t size)
{
	ucm_receive_leaving(&container_of(channel, struct ucm_port, channel)->node, wire, size);
}

/*
 * No kernel disconnects for us, nor repeats a DREQ once we are gone. Left to their probes, the
 * peers would report BROKEN, and late.
 */
static void leave(struct exit_hook *hook)
{
	struct ucm_port *ucm = container_of(hook, struct ucm_port, exit_hook);
	const unsigned *unanswered = &ucm->node.unanswered_goodbyes;
	int silent_rounds = 0;

	ucm->channel.received = received_leaving;
	do {
		unsigned before;

		ucm_node_leave(&ucm->node);
		before = *unanswered;
		channel_flush(&ucm->channel);
		for (uint64_t end = time_now() + GOODBYE_PAUSE; *unanswered && time_now() < end;)
			channel_await(&ucm->channel, end);
		silent_rounds = *unanswered == before ? silent_rounds + 1 : 0;
	} while (*unanswered && silent_rounds < SILENT_ROUNDS_MAX && !ucm->dcm.transport.lost);
	channel_flush(&ucm->channel);
	ucm->channel.received = received;
}

static void port_changed(struct transport *transport)
{
	struct ucm_port *ucm = ucm_of(transport);

	channel_check(&ucm->channel);
	if (ucm->node.lid != transport->port.lid && transport->port.lid) {
		ucm->node.lid = transport->port.lid;
		core_device_event(transport->device, DEVICE_ADDRESS_CHANGED);
	}
}

static void free_port(struct transport *transport)
{
	free(ucm_of(transport));
}

static void describe_ucm(const struct ucm_port *ucm, struct transport_info *info)
{
	const struct repeat_policy *policy = &ucm->node.policies[EXCHANGE_REPLIED];

	info->address = address_of_process(ucm->node.lid, ucm->node.cm_qp, ucm->dcm.gid);
	info->datagrams = &dcm_datagram_calls;
	if (setting(SETTING_UCM_RTU_TIME) > setting_table[SETTING_UCM_RTU_TIME].fallback ||
	    setting(SETTING_UCM_RETRY) > setting_table[SETTING_UCM_RETRY].fallback)
		info->accept_timeout_min = policy->patience_ms * MILLISECOND;
}

DAT_RETURN transport_open(struct device *device, struct loop *loop, const struct device_key *key,
			  struct transport_info *info, struct transport **result)
{
	struct ucm_port *ucm = calloc(1, sizeof(*ucm));
	struct transport *transport;
	DAT_RETURN ret;

	if (!ucm)
		return out_of(MEMORY);
	transport = &ucm->dcm.transport;
	verbs_init(transport, device, loop);
	transport->free = free_port;
	transport->port_changed = port_changed;
	ucm->dcm.calls = &ucm_conn_calls;
	ucm->channel = (struct channel){ .transport = transport, .received = received };
	ucm->node.calls = &ucm_node_calls;
	ucm_node_init(&ucm->node, (uint32_t)time_now());
	ucm->exit_hook = (struct exit_hook){ .control = transport->control, .run = leave };
	exit_hook_add(&ucm->exit_hook);

	ret = dcm_open(&ucm->dcm, key, info);
	if (!ret)
		ret = channel_open(&ucm->channel);
	if (ret) {
		transport_close(transport);
		return ret;
	}
	ucm->node.cm_qp = ucm->channel.qp->qp_num;
	ucm->node.lid = transport->port.lid;
	memcpy(ucm->node.gid, ucm->dcm.gid, DCM_GID_SIZE);
	describe_ucm(ucm, info);
	*result = transport;
	return DAT_SUCCESS;
}

void transport_close(struct transport *transport)
{
	struct ucm_port *ucm = ucm_of(transport);

	exit_hook_remove(&ucm->exit_hook);
	leave(&ucm->exit_hook);
	ucm_node_clear(&ucm->node);
	channel_close(&ucm->channel);
	verbs_close(transport);
}
