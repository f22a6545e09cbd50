/* memfd_create() and its seals, which glibc has only from 2.27. */
#include "dat/common/memfd.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/memfd.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* <linux/fcntl.h> has them too, but clashes with <fcntl.h>. */
enum {
	ADD_SEALS = 1033,
	GET_SEALS = 1034,
	SEAL_SEAL = 1,
	SEAL_SHRINK = 2,
	SEAL_GROW = 4,
};

int memfd_empty(const char *name)
{
	return (int)syscall(SYS_memfd_create, name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
}

bool memfd_may_grow_to(size_t size)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_FSIZE, &limit) || limit.rlim_cur >= size)
		return true;
	errno = EFBIG;
	return false;
}

int memfd_sealed(const char *name, size_t size)
{
	int fd, error;

	if (!memfd_may_grow_to(size))
		return -1;
	fd = memfd_empty(name);
	if (fd < 0 || (!ftruncate(fd, (off_t)size) &&
		       !fcntl(fd, ADD_SEALS, SEAL_SEAL | SEAL_SHRINK | SEAL_GROW)))
		return fd;
	error = errno;
	close(fd);
	errno = error;
	return -1;
}

bool memfd_cannot_shrink(int fd)
{
	int seals = fcntl(fd, GET_SEALS);

	return seals >= 0 && (seals & SEAL_SHRINK);
}
