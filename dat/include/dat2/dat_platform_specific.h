/* DAT's basic types, in terms of Linux's. */
#ifndef REDAPL_DAT2_DAT_PLATFORM_SPECIFIC_H
#define REDAPL_DAT2_DAT_PLATFORM_SPECIFIC_H

#include <dat2/udat_config.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/types.h>

#ifdef __cplusplus
#define DAT_BEGIN_DECLS extern "C" {
#define DAT_END_DECLS	}
#else
#define DAT_BEGIN_DECLS
#define DAT_END_DECLS
#endif

typedef uint32_t DAT_UINT32;
typedef uint64_t DAT_UINT64;
typedef unsigned long long DAT_UVERYLONG;
typedef int DAT_COUNT;
typedef void *DAT_PVOID;
typedef DAT_UINT64 DAT_PADDR;

typedef struct sockaddr DAT_SOCK_ADDR;
typedef struct sockaddr_in6 DAT_SOCK_ADDR6;
#define DAT_AF_INET  AF_INET
#define DAT_AF_INET6 AF_INET6

/* Buffers aligned to this suit every provider. */
#ifndef DAT_OPTIMAL_ALIGNMENT
#define DAT_OPTIMAL_ALIGNMENT 256
#endif

#if DAT_VERSION_MAJOR >= 2
typedef int DAT_FD;

/* The three arguments of socket(2). */
typedef struct dat_comm {
	int domain;
	int type;
	int protocol;
} DAT_COMM;

#define DAT_IA_HANDLE_TO_UL(handle) ((unsigned long)(handle))
#define DAT_UL_TO_IA_HANDLE(number) ((DAT_IA_HANDLE)(number))
#endif

/* Markers that existing programs use in their own declarations. */
#define DAT_API
#define DAT_EXPORT extern
#ifndef IN
#define IN
#endif
#ifndef OUT
#define OUT
#endif
#ifndef INOUT
#define INOUT
#endif

#endif
