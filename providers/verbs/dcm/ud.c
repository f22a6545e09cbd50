/* The core's calls on a lookup, passed on to the manager. */
#include "providers/verbs/dcm/ud.h"

#include "providers/verbs/dcm/conn.h"

static DAT_RETURN lookup_open(struct transport_qp *qp, struct lookup *owner,
			      const union address *peer, bool active,
			      struct transport_lookup **result)
{
	struct transport_lookup *lookup = calloc(1, sizeof(*lookup));
	DAT_RETURN ret =
		lookup ? dcm_of(qp->transport)->calls->open(qp->transport, active, &lookup->conn)
		       : out_of(MEMORY);

	if (ret) {
		free(lookup);
		return ret;
	}
	lookup->owner = owner;
	memcpy(&lookup->peer.ia_addr, peer, address_size(peer));
	lookup->conn->qp = qp;
	lookup->conn->lookup = lookup;
	*result = lookup;
	return DAT_SUCCESS;
}

static void free_address(struct ibv_ah *ah)
{
	ibv_destroy_ah(ah);
}

static void end_lookup(struct transport_lookup *lookup)
{
	dcm_of(lookup->conn->qp->transport)->calls->close(lookup->conn);
	if (lookup->peer.ah)
		free_address(lookup->peer.ah);
	free(lookup);
}

static DAT_RETURN start_lookup(struct transport_qp *qp, struct lookup *owner,
			       const union address *peer, DAT_CONN_QUAL qualifier,
			       const struct private_data *data, struct transport_lookup **result)
{
	DAT_RETURN ret = lookup_open(qp, owner, peer, true, result);
	struct dcm_message request;

	if (ret)
		return ret;
	request = conn_request((*result)->conn, qualifier, data);
	dcm_of(qp->transport)->calls->connect((*result)->conn, peer, &request);
	return DAT_SUCCESS;
}

static DAT_RETURN answer(struct transport_qp *qp, struct lookup *owner,
			 struct transport_conn_req *request, const struct private_data *data,
			 struct transport_lookup **result)
{
	struct transport_lookup *lookup;
	struct dcm_message reply;
	DAT_RETURN ret = lookup_open(qp, owner, &request->peer, false, &lookup);

	if (ret)
		return ret;
	groups_suspend(qp->transport->control);
	ret = conn_answer(lookup->conn, &request->message, data, &reply);
	groups_resume(qp->transport->control);
	if (ret) {
		end_lookup(lookup);
		return ret;
	}
	*result = lookup;
	dcm_of(qp->transport)->calls->accept(lookup->conn, request, &reply);
	return DAT_SUCCESS;
}

const struct datagram_calls dcm_datagram_calls = { start_lookup, end_lookup, answer, free_address };
