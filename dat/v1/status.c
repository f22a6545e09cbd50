/* Return values between the versions: 2.0 inserted two subtypes and added three types. */
#include "dat/v1/v1.h"

#define V1_NOT_IMPLEMENTED 0xffff0000

static DAT_RETURN v1_type(DAT_RETURN type)
{
	switch (type) {
	case DAT_RESERVED_LMR:
		return DAT_INVALID_PARAMETER;
	case DAT_PORT_IN_USE:
		return DAT_CONN_QUAL_IN_USE;
	case DAT_COMM_NOT_SUPPORTED:
		return DAT_MODEL_NOT_SUPPORTED;
	case DAT_NOT_IMPLEMENTED:
		return V1_NOT_IMPLEMENTED;
	default:
		return type;
	}
}

DAT_RETURN v1_failure(DAT_RETURN status)
{
	DAT_RETURN subtype = DAT_GET_SUBTYPE(status);

	if (subtype == DAT_INVALID_STATE_SRQ_SHUTDOWN)
		subtype = DAT_INVALID_STATE_SRQ_ERROR;
	if (subtype > DAT_INVALID_STATE_SRQ_SHUTDOWN)
		subtype--;
	if (subtype > DAT_INVALID_HANDLE_CSP)
		subtype--;
	return failure(v1_type(DAT_GET_TYPE(status)), subtype);
}

DAT_RETURN v1_status_without(DAT_RETURN status, unsigned int first, unsigned int second)
{
	unsigned int place = DAT_GET_SUBTYPE(status) - DAT_INVALID_ARG1 + 1;

	if (place <= DAT_INVALID_ARG10 - DAT_INVALID_ARG1 + 1) {
		if (place > first)
			status--;
		if (second && place > second)
			status--;
	}
	return v1_status(status);
}

EXPORT(strerror, DAT_RETURN status, const char **type_name, const char **subtype_name)
{
	DAT_RETURN subtype = DAT_GET_SUBTYPE(status);

	if (subtype >= DAT_INVALID_HANDLE_CSP)
		subtype++;
	if (subtype >= DAT_INVALID_STATE_SRQ_SHUTDOWN)
		subtype++;
	if (subtype > DAT_SUBTYPE_MASK)
		subtype = DAT_SUBTYPE_MASK;
	return v1_status(v2_strerror(DAT_GET_TYPE(status) | subtype, type_name, subtype_name));
}
