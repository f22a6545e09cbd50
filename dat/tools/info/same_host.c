/* Tries the system calls that shared memory needs. */
#include "dat/tools/info/same_host.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "dat/common/memfd.h"
#include "dat/common/settings.h"
#include "dat/tools/info/output.h"

/* Both return 0 or an errno. */
static int try_memory(void)
{
	int fd = memfd_sealed("dat-info", 2 * (size_t)setting(SETTING_TCP_SHM_RING) + 1);

	if (fd < 0)
		return errno;
	close(fd);
	return 0;
}

/* Yama judges a child that reads its parent as it judges two ranks. */
static int try_pulling(void)
{
	pid_t parent = getpid(), child = fork();
	struct iovec word = { &parent, sizeof(parent) };
	int status;

	if (!child)
		_exit(process_vm_readv(parent, &word, 1, &word, 1, 0) < 0 ? errno : 0);
	if (child < 0 || waitpid(child, &status, 0) < 0)
		return errno;
	return WIFEXITED(status) ? WEXITSTATUS(status) : EPERM;
}

static void report_path(const char *path, const char *obstacle, int error)
{
	char cause[256];

	output_object("same_host");
	output_string("path", path);
	if (obstacle) {
		snprintf(cause, sizeof(cause), "%s%s", obstacle, error ? strerror(error) : "");
		output_string("cause", cause);
	}
	output_end();
}

void report_same_host(void)
{
	static const char two_copies[] = "shared memory, two copies";
	int error;

	if (!setting(SETTING_TCP_SHM)) {
		report_path("TCP", "DAPL_TCP_SHM is 0", 0);
		return;
	}
	error = try_memory();
	if (error) {
		report_path("TCP", "cannot make a memfd: ", error);
	} else if (!setting(SETTING_TCP_SHM_PULL)) {
		report_path(two_copies, "DAPL_TCP_SHM_PULL is 0", 0);
	} else {
		error = try_pulling();
		report_path(error ? two_copies : "shared memory, one copy",
			    error ? "process_vm_readv, which Yama or seccomp may forbid: " : NULL,
			    error);
	}
}
