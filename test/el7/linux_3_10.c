/* Preloaded, it takes away what Linux has gained since 3.10, and which EL7's kernel may lack. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "test/fault/interposer/real.h"

enum {
	LAST_SYSTEM_CALL = SYS_finit_module,
	TCP_INFO_SIZE = offsetof(struct tcp_info, tcpi_total_retrans) + sizeof(uint32_t),
};

static __attribute__((constructor)) void refuse_newer_system_calls(void)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, LAST_SYSTEM_CALL, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { sizeof(steps) / sizeof(*steps), steps };

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
		abort();
}

static int refuse(int error)
{
	errno = error;
	return -1;
}

/* Each level numbers its options in the order of their coming; IP's multicast ones start at 32. */
static int is_newer_option(int level, int name)
{
	return (level == SOL_SOCKET && name > SO_SELECT_ERR_QUEUE) ||
	       (level == IPPROTO_TCP && name > TCP_TIMESTAMP) ||
	       (level == IPPROTO_IP && name >= IP_BIND_ADDRESS_NO_PORT && name < IP_MULTICAST_IF);
}

int setsockopt(int fd, int level, int name, const void *value, socklen_t size)
{
	if (is_newer_option(level, name))
		return refuse(ENOPROTOOPT);
	return REAL(setsockopt)(fd, level, name, value, size);
}

int getsockopt(int fd, int level, int name, void *value, socklen_t *size)
{
	if (is_newer_option(level, name))
		return refuse(ENOPROTOOPT);
	if (level == IPPROTO_TCP && name == TCP_INFO && *size > TCP_INFO_SIZE)
		*size = TCP_INFO_SIZE;
	return REAL(getsockopt)(fd, level, name, value, size);
}

int madvise(void *address, size_t length, int advice)
{
	return advice > MADV_DODUMP ? refuse(EINVAL) : REAL(madvise)(address, length, advice);
}
