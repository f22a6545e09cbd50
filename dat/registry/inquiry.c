/* The calls that may open an adapter only to ask it something. */
#include <dat2/dat_ib_extensions.h>

#include "dat/common/status.h"
#include "dat/registry/providers.h"

#define QUERY_ASYNC_QLEN 8

static DAT_RETURN open_for_query(DAT_NAME_PTR name, DAT_IA_HANDLE *ia)
{
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;

	return dat_ia_open(name, QUERY_ASYNC_QLEN, &async_evd, ia);
}

static DAT_RETURN open_query(va_list arguments)
{
	DAT_NAME_PTR name = va_arg(arguments, DAT_NAME_PTR);
	DAT_IA_HANDLE *handle = va_arg(arguments, DAT_IA_HANDLE *);
	DAT_IA_ATTR_MASK ia_mask = va_arg(arguments, DAT_IA_ATTR_MASK);
	DAT_IA_ATTR *ia_attr = va_arg(arguments, DAT_IA_ATTR *);
	DAT_PROVIDER_ATTR_MASK provider_mask = va_arg(arguments, DAT_PROVIDER_ATTR_MASK);
	DAT_PROVIDER_ATTR *provider_attr = va_arg(arguments, DAT_PROVIDER_ATTR *);
	DAT_IA_HANDLE ia = DAT_HANDLE_NULL;
	DAT_RETURN status = handle ? open_for_query(name, &ia) : bad_argument(4);

	if (status != DAT_SUCCESS)
		return status;
	status = dat_ia_query(ia, NULL, ia_mask, ia_attr, provider_mask, provider_attr);
	if (status == DAT_SUCCESS)
		*handle = ia;
	else
		dat_ia_close(ia, DAT_CLOSE_ABRUPT_FLAG);
	return status;
}

static DAT_RETURN extension_op(DAT_HANDLE handle, DAT_EXTENDED_OP operation, va_list arguments)
{
	const DAT_PROVIDER *table;

	if (operation == DAT_IB_OPEN_QUERY_OP)
		return open_query(arguments);
	if (operation == DAT_IB_CLOSE_QUERY_OP)
		return dat_ia_close(handle, DAT_CLOSE_ABRUPT_FLAG);
	table = provider_of(handle);
	if (!table)
		return bad_first_handle();
	if (!table->handle_extendedop_func)
		return not_implemented();
	return table->handle_extendedop_func(handle, operation, arguments);
}

DAT_RETURN dat_extension_op(DAT_HANDLE handle, DAT_EXTENDED_OP operation, ...)
{
	va_list arguments;
	DAT_RETURN status;

	va_start(arguments, operation);
	status = extension_op(handle, operation, arguments);
	va_end(arguments);
	return status;
}

/* What the provider of @name says of @other. One without high availability relates to none. */
static DAT_RETURN ask_related(DAT_NAME_PTR name, DAT_NAME_PTR other, DAT_HA_RELATIONSHIP *answer)
{
	DAT_PROVIDER_ATTR attr = { 0 };
	const DAT_PROVIDER *table;
	DAT_BOOLEAN related;
	DAT_IA_HANDLE ia = DAT_HANDLE_NULL;
	DAT_RETURN status = open_for_query(name, &ia);

	if (status != DAT_SUCCESS)
		return status;
	table = provider_of(ia);
	if (!dat_ia_query(ia, NULL, 0, NULL, DAT_PROVIDER_FIELD_ALL, &attr) && !attr.ha_supported)
		*answer = DAT_HA_FALSE;
	else if (table && table->ia_ha_related_func &&
		 !table->ia_ha_related_func(ia, other, &related))
		*answer = related ? DAT_HA_TRUE : DAT_HA_FALSE;
	else
		*answer = DAT_HA_UNKNOWN;
	return dat_ia_close(ia, DAT_CLOSE_ABRUPT_FLAG);
}

DAT_RETURN dat_registry_providers_related(DAT_NAME_PTR first, DAT_NAME_PTR second,
					  DAT_HA_RELATIONSHIP *relationship)
{
	DAT_HA_RELATIONSHIP one;
	DAT_HA_RELATIONSHIP other;
	DAT_RETURN status;

	if (!first)
		return bad_argument(1);
	if (!second)
		return bad_argument(2);
	if (!relationship)
		return bad_argument(3);
	status = ask_related(first, second, &one);
	if (status == DAT_SUCCESS)
		status = ask_related(second, first, &other);
	if (status != DAT_SUCCESS)
		return status;
	if (one == DAT_HA_UNKNOWN || other == DAT_HA_UNKNOWN)
		*relationship = DAT_HA_UNKNOWN;
	else
		*relationship = one == other ? one : DAT_HA_CONFLICTING;
	return DAT_SUCCESS;
}
