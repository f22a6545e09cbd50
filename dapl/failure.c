/* From a failed system call to a log line and a DAT return value. */
#include <errno.h>
#include <stdio.h>
#include <sys/resource.h>

#include "dapl/base.h"
#include "dat/common/log.h"

static unsigned long long limit_of(int resource)
{
	struct rlimit limit;

	return getrlimit((__rlimit_resource_t)resource, &limit) ? RLIM_INFINITY : limit.rlim_cur;
}

RARE void log_system_failure(int error, DAT_RETURN_SUBTYPE resource, const char *action)
{
	/* Regions and device queues are both charged to the locked-memory limit. */
	bool may_pin = resource != DAT_RESOURCE_MEMORY && (error == ENOMEM || error == EPERM);
	unsigned long long memlock = limit_of(RLIMIT_MEMLOCK);
	char remedy[128] = "";

	if (error == EMFILE)
		snprintf(remedy, sizeof(remedy),
			 "; the limit on open files (RLIMIT_NOFILE) is %llu: raise it with ulimit "
			 "-n",
			 limit_of(RLIMIT_NOFILE));
	else if (may_pin && memlock != RLIM_INFINITY)
		snprintf(remedy, sizeof(remedy),
			 "; the limit on locked memory (RLIMIT_MEMLOCK) is %llu KiB: "
			 "raise it with ulimit -l",
			 memlock / 1024);
	errno = error;
	log_error("cannot %s: %m%s", action, remedy);
}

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
