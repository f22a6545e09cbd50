/*
 * Wrappers for libc. Left out, as the kernel cannot refuse them when their arguments are right:
 * close, shutdown, timerfd_settime, changing or ending an epoll watch, and using an eventfd.
 */
#undef _FORTIFY_SOURCE
#include <dirent.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "test/fault/interposer/wrap.h"

/* clang-format off */
MAKER(void *, malloc, (size_t size), (size), ENOMEM, HELD_BLOCK)
MAKER(void *, aligned_alloc, (size_t alignment, size_t size), (alignment, size), ENOMEM, HELD_BLOCK)

FALLIBLE(int, pthread_create,
	 (pthread_t *thread, const pthread_attr_t *attr, void *(*run)(void *), void *argument),
	 (thread, attr, run, argument), EAGAIN, EAGAIN)
FALLIBLE(int, epoll_create1, (int flags), (flags), EMFILE, -1)
FALLIBLE(int, epoll_wait, (int fd, struct epoll_event *events, int count, int timeout),
	 (fd, events, count, timeout), EINTR, -1)
FALLIBLE(int, ppoll,
	 (struct pollfd *fds, nfds_t count, const struct timespec *timeout, const sigset_t *mask),
	 (fds, count, timeout, mask), ENOMEM, -1)
/* Without its header, where older releases of glibc have another type for @count. */
FALLIBLE(int, eventfd, (unsigned count, int flags), (count, flags), EMFILE, -1)
FALLIBLE(int, timerfd_create, (clockid_t clock, int flags), (clock, flags), EMFILE, -1)
FALLIBLE(void *, mmap64, (void *at, size_t size, int rights, int flags, int fd, off64_t offset),
	 (at, size, rights, flags, fd, offset), ENOMEM, MAP_FAILED)
FALLIBLE(ssize_t, pwrite64, (int fd, const void *bytes, size_t size, off64_t offset),
	 (fd, bytes, size, offset), ENOSPC, -1)
FALLIBLE(int, fchmod, (int fd, mode_t mode), (fd, mode), EPERM, -1)

FALLIBLE(int, socket, (int family, int type, int protocol), (family, type, protocol), EMFILE, -1)
FALLIBLE(int, bind, (int fd, __CONST_SOCKADDR_ARG address, socklen_t size), (fd, address, size),
	 ENOMEM, -1)
FALLIBLE(int, listen, (int fd, int backlog), (fd, backlog), ENOMEM, -1)
FALLIBLE(int, connect, (int fd, __CONST_SOCKADDR_ARG address, socklen_t size),
	 (fd, address, size), ENOBUFS, -1)
FALLIBLE(int, accept4, (int fd, __SOCKADDR_ARG address, socklen_t *size, int flags),
	 (fd, address, size, flags), EMFILE, -1)
FALLIBLE(int, getsockname, (int fd, __SOCKADDR_ARG address, socklen_t *size),
	 (fd, address, size), ENOBUFS, -1)
FALLIBLE(int, setsockopt, (int fd, int level, int name, const void *value, socklen_t size),
	 (fd, level, name, value, size), ENOMEM, -1)
FALLIBLE(int, getsockopt, (int fd, int level, int name, void *value, socklen_t *size),
	 (fd, level, name, value, size), ENOMEM, -1)
FALLIBLE(ssize_t, recv, (int fd, void *bytes, size_t size, int flags), (fd, bytes, size, flags),
	 ENOMEM, -1)
FALLIBLE(ssize_t, sendmsg, (int fd, const struct msghdr *message, int flags), (fd, message, flags),
	 ETOOMANYREFS, -1)
FALLIBLE(ssize_t, recvmsg, (int fd, struct msghdr *message, int flags), (fd, message, flags),
	 ENOMEM, -1)
FALLIBLE(int, ftruncate64, (int fd, off64_t size), (fd, size), ENOMEM, -1)

FALLIBLE(unsigned, if_nametoindex, (const char *name), (name), EMFILE, 0)
FALLIBLE(int, getaddrinfo,
	 (const char *host, const char *service, const struct addrinfo *hints,
	  struct addrinfo **list),
	 (host, service, hints, list), ENOMEM, EAI_MEMORY)
FALLIBLE(DIR *, opendir, (const char *path), (path), EMFILE, NULL)
FALLIBLE(FILE *, fopen64, (const char *path, const char *mode), (path, mode), EMFILE, NULL)
FALLIBLE(int, scandir64,
	 (const char *path, struct dirent64 ***list, int (*keep)(const struct dirent64 *),
	  int (*compare)(const struct dirent64 **, const struct dirent64 **)),
	 (path, list, keep, compare), EMFILE, -1)
/* clang-format on */

static _Thread_local __attribute__((tls_model("initial-exec"))) volatile bool finding;

void *calloc(size_t count, size_t size)
{
	void *(*real_calloc)(size_t, size_t);

	/* Before glibc 2.34, dlsym() asks for a block that it can do without. */
	if (finding)
		return NULL;
	finding = true;
	real_calloc = REAL(calloc);
	finding = false;
	return FAILS(ENOMEM) ? NULL : hold(HELD_BLOCK, real_calloc(count, size), CALLER);
}

void *realloc(void *block, size_t size)
{
	if (FAILS(ENOMEM))
		return NULL;
	let_go(block);
	return hold(HELD_BLOCK, REAL(realloc)(block, size), CALLER);
}

static _Thread_local __attribute__((tls_model("initial-exec"))) const void *spared;

void spare_block(const void *block)
{
	spared = block;
}

void free(void *block)
{
	void (*real_free)(void *);

	/* dlsym() frees the message of its last failure. */
	if (finding || block == spared)
		return;
	finding = true;
	real_free = REAL(free);
	finding = false;
	let_go(block);
	real_free(block);
}

int getifaddrs(struct ifaddrs **list)
{
	if (FAILS(EMFILE) || REAL(getifaddrs)(list))
		return -1;
	hold(HELD_ADDRESS_LIST, *list, CALLER);
	return 0;
}

void freeifaddrs(struct ifaddrs *list)
{
	let_go(list);
	REAL(freeifaddrs)(list);
}

int epoll_ctl(int epoll_fd, int operation, int fd, struct epoll_event *event)
{
	if (operation == EPOLL_CTL_ADD && FAILS(ENOSPC))
		return -1;
	if (operation == EPOLL_CTL_ADD && note_watch)
		note_watch(epoll_fd, fd, event);
	return REAL(epoll_ctl)(epoll_fd, operation, fd, event);
}

/* A register's worth, whether or not the caller gave it. */
#define ARGUMENT_AFTER(last)                                                                       \
	({                                                                                         \
		va_list rest;                                                                      \
		va_start(rest, last);                                                              \
		long argument = va_arg(rest, long);                                                \
		va_end(rest);                                                                      \
		argument;                                                                          \
	})

int open64(const char *path, int flags, ...)
{
	return FAILS(EMFILE) ? -1 : REAL(open64)(path, flags, ARGUMENT_AFTER(flags));
}

int fcntl64(int fd, int command, ...)
{
	return FAILS(ENOMEM) ? -1 : REAL(fcntl64)(fd, command, ARGUMENT_AFTER(command));
}

int ioctl(int fd, unsigned long request, ...)
{
	return FAILS(ENOMEM) ? -1 : REAL(ioctl)(fd, request, ARGUMENT_AFTER(request));
}

static _Thread_local int futex_calls;

int count_futex_calls(void)
{
	return futex_calls;
}

long syscall(long number, ...)
{
	long a[6];
	va_list rest;

	va_start(rest, number);
	for (int i = 0; i < 6; i++)
		a[i] = va_arg(rest, long);
	va_end(rest);
	if ((number == SYS_sendto || number == SYS_sendmsg) &&
	    fault_strikes("sendmsg", CALLER, ENOBUFS))
		return -1;
	if ((number == SYS_recvfrom || number == SYS_recvmsg) &&
	    fault_strikes("recvmsg", CALLER, ENOMEM))
		return -1;
	if ((number == SYS_memfd_create && fault_strikes("memfd_create", CALLER, EMFILE)) ||
	    (number == SYS_getrandom && fault_strikes("getrandom", CALLER, EAGAIN)) ||
	    (number == SYS_process_vm_readv && fault_strikes("process_vm_readv", CALLER, ENOMEM)))
		return -1;
	if (number == SYS_futex && is_ours(CALLER))
		futex_calls++;
	return REAL(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}
