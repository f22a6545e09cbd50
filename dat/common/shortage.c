/* Running out of descriptors or memory. */
#include "dat/common/shortage.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "dat/common/log.h"

bool lacks_descriptors(int count)
{
	int fds[16], opened = 0, shortage = 0;

	for (; opened < count && opened < (int)(sizeof(fds) / sizeof(*fds)); opened++) {
		fds[opened] = open("/", O_PATH | O_CLOEXEC);
		if (fds[opened] < 0) {
			note_shortage(&shortage);
			break;
		}
	}
	while (opened)
		close(fds[--opened]);
	errno = shortage;
	return shortage;
}

static unsigned long long limit_of(int resource)
{
	struct rlimit limit;

	return getrlimit((__rlimit_resource_t)resource, &limit) ? RLIM_INFINITY : limit.rlim_cur;
}

void log_system_failure(int error, DAT_RETURN_SUBTYPE resource, const char *action)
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
