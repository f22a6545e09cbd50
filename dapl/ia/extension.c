/* Unpacking the arguments of each extension, in the order of its macro in dat_ib_extensions.h. */

#include "dapl/connection/lookup.h"
#include "dapl/ia/counters.h"
#include "dapl/transfer/send.h"

static DAT_RETURN post_atomic(struct ep *ep, enum opcode opcode, va_list *arguments)
{
	struct send_wr request = { .opcode = opcode, .count = 1 };
	const DAT_RMR_TRIPLET *remote;
	DAT_DTO_COOKIE cookie;

	if (!ep->object.device->info.atomics)
		return not_supported();
	request.compare_or_add = va_arg(*arguments, DAT_UINT64);
	if (opcode == OP_COMPARE_SWAP)
		request.swap = va_arg(*arguments, DAT_UINT64);
	request.segments = va_arg(*arguments, DAT_LMR_TRIPLET *);
	cookie = va_arg(*arguments, DAT_DTO_COOKIE);
	remote = va_arg(*arguments, DAT_RMR_TRIPLET *);
	return post_transfer(ep, &request, remote, cookie,
			     va_arg(*arguments, DAT_COMPLETION_FLAGS));
}

static DAT_RETURN post_write_immediate(struct ep *ep, va_list *arguments)
{
	struct send_wr request = { .opcode = OP_WRITE_IMMEDIATE };
	const DAT_RMR_TRIPLET *remote;
	DAT_DTO_COOKIE cookie;

	if (!ep->object.device->info.immediate_data)
		return not_supported();
	request.count = va_arg(*arguments, DAT_COUNT);
	request.segments = va_arg(*arguments, DAT_LMR_TRIPLET *);
	cookie = va_arg(*arguments, DAT_DTO_COOKIE);
	remote = va_arg(*arguments, DAT_RMR_TRIPLET *);
	request.immediate = va_arg(*arguments, DAT_UINT32);
	return post_transfer(ep, &request, remote, cookie,
			     va_arg(*arguments, DAT_COMPLETION_FLAGS));
}

static DAT_RETURN post_datagram(struct ep *ep, va_list *arguments)
{
	struct send_wr request = { .opcode = OP_SEND_DATAGRAM };
	DAT_DTO_COOKIE cookie;

	if (!ep_is_datagram(ep))
		return not_supported();
	request.count = va_arg(*arguments, DAT_COUNT);
	request.segments = va_arg(*arguments, DAT_LMR_TRIPLET *);
	request.destination = va_arg(*arguments, DAT_IB_ADDR_HANDLE *);
	cookie = va_arg(*arguments, DAT_DTO_COOKIE);
	if (!request.destination || !request.destination->ah)
		return bad_argument(4);
	return post_transfer(ep, &request, NULL, cookie, va_arg(*arguments, DAT_COMPLETION_FLAGS));
}

static DAT_RETURN post(DAT_EP_HANDLE handle, DAT_EXTENDED_OP operation, va_list *arguments)
{
	struct ep *ep LOCKED_FAST = handle_lock_fast(handle, DAT_HANDLE_TYPE_EP);

	if (!ep)
		return bad_handle(EP);
	if (operation == DAT_IB_RDMA_WRITE_IMMED_OP)
		return post_write_immediate(ep, arguments);
	if (operation == DAT_IB_UD_SEND_OP)
		return post_datagram(ep, arguments);
	return post_atomic(ep, operation == DAT_IB_CMP_AND_SWAP_OP ? OP_COMPARE_SWAP : OP_FETCH_ADD,
			   arguments);
}

static DAT_RETURN free_peer(DAT_EP_HANDLE handle, DAT_EXTENDED_OP operation, va_list *arguments)
{
	struct ep *ep LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_EP);

	if (!ep)
		return bad_handle(EP);
	if (!ep_is_datagram(ep))
		return not_supported();
	if (operation == DAT_IB_UD_AH_FREE_OP)
		return datagram_free_address(ep, va_arg(*arguments, DAT_IB_ADDR_HANDLE *));
	return datagram_free_record(ep, va_arg(*arguments, DAT_CONTEXT).as_ptr);
}

static DAT_RETURN read_counters(DAT_HANDLE handle, bool print, va_list *arguments)
{
	int which = va_arg(*arguments, int);
	DAT_UINT64 *values = print ? NULL : va_arg(*arguments, DAT_UINT64 *);
	bool reset = va_arg(*arguments, int);

	return print ? counters_print(handle, which, reset)
		     : counters_query(handle, which, values, reset);
}

static DAT_RETURN dispatch(DAT_HANDLE handle, DAT_EXTENDED_OP operation, va_list *arguments)
{
	switch (operation) {
	case DAT_IB_FETCH_AND_ADD_OP:
	case DAT_IB_CMP_AND_SWAP_OP:
	case DAT_IB_RDMA_WRITE_IMMED_OP:
	case DAT_IB_UD_SEND_OP:
		return post(handle, operation, arguments);
	case DAT_IB_UD_CM_FREE_OP:
	case DAT_IB_UD_AH_FREE_OP:
		return free_peer(handle, operation, arguments);
	case DAT_IB_QUERY_COUNTERS_OP:
	case DAT_IB_PRINT_COUNTERS_OP:
		return read_counters(handle, operation == DAT_IB_PRINT_COUNTERS_OP, arguments);
	case DAT_IB_START_COUNTERS_OP:
	case DAT_IB_STOP_COUNTERS_OP:
		return counters_start_or_stop(handle, va_arg(*arguments, int));
	default:
		/* The others that exist are the collectives. */
		return operation >= 0 && operation < DAT_IB_START_COUNTERS_OP ? not_supported()
									      : bad_argument(2);
	}
}

DAT_RETURN handle_extendedop(DAT_HANDLE handle, DAT_EXTENDED_OP operation, va_list arguments)
{
	va_list copy;
	DAT_RETURN ret;

	va_copy(copy, arguments);
	ret = dispatch(handle, operation, &copy);
	va_end(copy);
	return ret;
}
