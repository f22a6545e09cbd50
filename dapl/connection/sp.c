/* Public, reserved and common service points. */
#include "dapl/connection/sp.h"

#include "dapl/connection/connection.h"
#include "dapl/object/ia.h"
#include "dat/common/log.h"

struct sp *sp_find(struct ia *ia, DAT_CONN_QUAL qualifier)
{
	static const DAT_HANDLE_TYPE types[] = { DAT_HANDLE_TYPE_PSP, DAT_HANDLE_TYPE_RSP,
						 DAT_HANDLE_TYPE_CSP };

	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		list_each(node, &ia->objects[types[i]])
			if (object_of(node, struct sp)->qualifier == qualifier)
				return object_of(node, struct sp);
	return NULL;
}

/* With a @qualifier of 0, the transport chooses. */
static DAT_RETURN sp_new(struct ia *ia, DAT_HANDLE_TYPE type, DAT_CONN_QUAL qualifier,
			 DAT_EVD_HANDLE evd_handle, struct sp **result)
{
	struct evd *evd = evd_in(ia, evd_handle, DAT_EVD_CR_FLAG);
	struct sp *sp;
	DAT_RETURN ret;

	if (!evd)
		return bad_handle(EVD_CR);
	sp = object_new(ia->object.device, ia, type, sizeof(*sp));
	if (!sp)
		return out_of(MEMORY);
	ret = transport_listen(ia->object.device->transport, sp, &qualifier, &sp->listener);
	if (ret) {
		object_free(&sp->object);
		return ret;
	}
	sp->qualifier = sp_record(sp)->qualifier = qualifier;
	sp->evd = evd;
	sp_record(sp)->evd = (uintptr_t)evd;
	evd->object.users++;
	ia->counters[DCNT_IA_CM_LISTEN]++;
	log_trace("%s: listening on qualifier %llu", ia->name, (unsigned long long)sp->qualifier);
	*result = sp;
	return DAT_SUCCESS;
}

void sp_destroy(struct object *object)
{
	struct sp *sp = (struct sp *)object;

	transport_unlisten(sp->listener);
	if (sp->reserved_ep) {
		if (!sp->spent)
			connection_advance(sp->reserved_ep, ON_RELEASE);
		object_unpin(&sp->reserved_ep->object);
	}
	sp->evd->object.users--;
	object_free(object);
}

static DAT_RETURN sp_free(DAT_HANDLE handle, DAT_HANDLE_TYPE type, DAT_RETURN if_invalid)
{
	struct sp *sp LOCKED = handle_lock(handle, type);

	if (!sp)
		return if_invalid;
	sp_destroy(&sp->object);
	return DAT_SUCCESS;
}

static DAT_RETURN psp_new(struct ia *ia, DAT_CONN_QUAL *qualifier, DAT_EVD_HANDLE evd,
			  DAT_PSP_FLAGS flags, DAT_PSP_HANDLE *result)
{
	struct sp *sp;
	DAT_RETURN ret;

	if (flags != DAT_PSP_CONSUMER_FLAG && flags != DAT_PSP_PROVIDER_FLAG)
		return bad_argument(4);
	if (!result)
		return bad_argument(5);
	ret = sp_new(ia, DAT_HANDLE_TYPE_PSP, *qualifier, evd, &sp);
	if (ret)
		return ret;
	sp->makes_endpoints = flags == DAT_PSP_PROVIDER_FLAG;
	*qualifier = sp->qualifier;
	*result = sp;
	return DAT_SUCCESS;
}

DAT_RETURN psp_create(DAT_IA_HANDLE handle, DAT_CONN_QUAL qualifier, DAT_EVD_HANDLE evd,
		      DAT_PSP_FLAGS flags, DAT_PSP_HANDLE *result)
{
	struct ia *ia LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_IA);

	if (!ia)
		return bad_handle(IA);
	return qualifier ? psp_new(ia, &qualifier, evd, flags, result) : bad_argument(2);
}

DAT_RETURN psp_create_any(DAT_IA_HANDLE handle, DAT_CONN_QUAL *qualifier, DAT_EVD_HANDLE evd,
			  DAT_PSP_FLAGS flags, DAT_PSP_HANDLE *result)
{
	struct ia *ia LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_IA);
	DAT_CONN_QUAL chosen = 0;
	DAT_RETURN ret;

	if (!ia)
		return bad_handle(IA);
	if (!qualifier)
		return bad_argument(2);
	ret = psp_new(ia, &chosen, evd, flags, result);
	if (ret)
		return ret == DAT_CONN_QUAL_IN_USE
			       ? failure(DAT_CONN_QUAL_UNAVAILABLE, DAT_NO_SUBTYPE)
			       : ret;
	ia->counters[DCNT_IA_PSP_CREATE_ANY]++;
	*qualifier = chosen;
	return DAT_SUCCESS;
}

DAT_RETURN psp_query(DAT_PSP_HANDLE handle, DAT_PSP_PARAM_MASK mask, DAT_PSP_PARAM *param)
{
	struct sp *sp LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_PSP);
	DAT_RETURN ret = check_query(mask, DAT_PSP_FIELD_ALL, param);

	if (!sp)
		return bad_handle(PSP);
	if (!ret && param)
		*param = (DAT_PSP_PARAM){ sp->object.ia, sp->qualifier, sp->evd,
					  sp->makes_endpoints ? DAT_PSP_PROVIDER_FLAG
							      : DAT_PSP_CONSUMER_FLAG };
	return ret;
}

DAT_RETURN psp_free(DAT_PSP_HANDLE handle)
{
	return sp_free(handle, DAT_HANDLE_TYPE_PSP, bad_handle(PSP));
}

DAT_RETURN rsp_create(DAT_IA_HANDLE handle, DAT_CONN_QUAL qualifier, DAT_EP_HANDLE ep_handle,
		      DAT_EVD_HANDLE evd, DAT_RSP_HANDLE *result)
{
	struct ia *ia LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_IA);
	struct ep *ep;
	struct sp *sp;
	DAT_RETURN ret;

	if (!ia)
		return bad_handle(IA);
	if (!qualifier || !result)
		return qualifier ? bad_argument(5) : bad_argument(2);
	ep = object_in(ia, ep_handle, DAT_HANDLE_TYPE_EP);
	if (!ep)
		return bad_handle(EP);
	if (!state_after(ep->state, ON_RESERVE).allowed)
		return ep_state_error(ep);
	ret = sp_new(ia, DAT_HANDLE_TYPE_RSP, qualifier, evd, &sp);
	if (ret)
		return ret;
	sp->reserved_ep = ep;
	ep->object.pins++;
	*result = sp;
	return connection_advance(ep, ON_RESERVE);
}

DAT_RETURN rsp_query(DAT_RSP_HANDLE handle, DAT_RSP_PARAM_MASK mask, DAT_RSP_PARAM *param)
{
	struct sp *sp LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_RSP);
	DAT_RETURN ret = check_query(mask, DAT_RSP_FIELD_ALL, param);

	if (!sp)
		return bad_handle(RSP);
	if (!ret && param)
		*param = (DAT_RSP_PARAM){ sp->object.ia, sp->qualifier, sp->evd, sp->reserved_ep };
	return ret;
}

DAT_RETURN rsp_free(DAT_RSP_HANDLE handle)
{
	return sp_free(handle, DAT_HANDLE_TYPE_RSP, bad_handle(RSP));
}

static DAT_RETURN check_common_address(const struct ia *ia, const DAT_COMM *comm,
				       const struct sockaddr *given, union address *address)
{
	const union address *own = &ia->object.device->info.address;

	if (!comm || !given)
		return comm ? bad_argument(3) : bad_argument(2);
	if (address_is_of_process(own) || comm->domain != own->any.sa_family ||
	    comm->type != SOCK_STREAM || (comm->protocol && comm->protocol != IPPROTO_TCP))
		return failure(DAT_COMM_NOT_SUPPORTED, DAT_NO_SUBTYPE);
	if (!address_copy(address, given) || address->any.sa_family != own->any.sa_family ||
	    !(address_is_wildcard(address) || address_same_host(address, own)))
		return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNSUPPORTED);
	return DAT_SUCCESS;
}

DAT_RETURN csp_create(DAT_IA_HANDLE handle, DAT_COMM *comm, DAT_IA_ADDRESS_PTR address,
		      DAT_EVD_HANDLE evd, DAT_CSP_HANDLE *result)
{
	struct ia *ia LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_IA);
	union address wanted;
	struct sp *sp;
	DAT_RETURN ret;

	if (!ia)
		return bad_handle(IA);
	if (!result)
		return bad_argument(5);
	ret = check_common_address(ia, comm, address, &wanted);
	if (!ret)
		ret = sp_new(ia, DAT_HANDLE_TYPE_CSP, address_port(&wanted), evd, &sp);
	if (ret)
		return ret == DAT_CONN_QUAL_IN_USE ? failure(DAT_PORT_IN_USE, DAT_NO_SUBTYPE) : ret;
	sp->comm = *comm;
	sp->address = ia->object.device->info.address;
	address_set_port(&sp->address, (uint16_t)sp->qualifier);
	*result = sp;
	return DAT_SUCCESS;
}

DAT_RETURN csp_query(DAT_CSP_HANDLE handle, DAT_CSP_PARAM_MASK mask, DAT_CSP_PARAM *param)
{
	struct sp *sp LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_CSP);
	DAT_RETURN ret = check_query(mask, DAT_CSP_FIELD_ALL, param);

	if (!sp)
		return bad_handle(CSP);
	if (!ret && param)
		*param = (DAT_CSP_PARAM){ sp->object.ia, &sp->comm, &sp->address.any, sp->evd };
	return ret;
}

DAT_RETURN csp_free(DAT_CSP_HANDLE handle)
{
	return sp_free(handle, DAT_HANDLE_TYPE_CSP, bad_handle(CSP));
}
