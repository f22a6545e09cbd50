/* Running out of descriptors or memory. */
#include "dat/common/shortage.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "dat/common/log.h"

/* In the default model, LeakSanitizer crashes on a loaded library's thread-local data. */
static _Thread_local int noted __attribute__((tls_model("initial-exec")));

bool is_shortage(int error)
{
	return error == EMFILE || error == ENFILE || error == ENOMEM;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as @count
bool lacks_descriptors(int count)
{
	int fd = open("/", O_PATH | O_CLOEXEC);
	bool lacks;

	if (fd < 0)
		return is_shortage(errno);
	lacks = count > 1 && lacks_descriptors(count - 1);
	close(fd);
	return lacks;
}

void note_shortage(void)
{
	if (is_shortage(errno))
		noted = errno;
}

int take_shortage(void)
{
	int error = noted;

	noted = 0;
	return error;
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
