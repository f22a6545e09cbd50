/* From a failure to listen to a log line and a DAT return value. */
#include <errno.h>

#include "dapl/base.h"
#include "dat/common/log.h"

DAT_RETURN listen_failure(int error, uint16_t port)
{
	/* Programs compare this one with the bare value. */
	if (error == EADDRINUSE)
		return DAT_CONN_QUAL_IN_USE;
	if (error != EACCES)
		return system_failure(error, DAT_RESOURCE_DEVICE, "listen");
	log_error("cannot listen on port %u without privileges: use a qualifier above 1023", port);
	return failure(DAT_CONN_QUAL_UNAVAILABLE, DAT_NO_SUBTYPE);
}
