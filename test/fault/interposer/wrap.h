/* What a wrapper is made of. */
#ifndef REDAPL_INTERPOSER_WRAP_H
#define REDAPL_INTERPOSER_WRAP_H

#include <errno.h>

#include "test/fault/interposer/interposer.h"
#include "test/fault/interposer/real.h"

bool is_ours(const void *caller);
void pass_gate(const char *function, const void *caller);
/* If it returns true, it has set errno. */
bool fault_strikes(const char *function, const void *caller, int error);
/* Both accept NULL. hold() returns @object. */
void *hold(enum holding kind, void *object, const void *caller);
void let_go(const void *object);
bool is_held(const void *object);
/* In the calling thread, free() ignores this block, until another is named. */
void spare_block(const void *block);

/* Lets injected events wake whoever watches the descriptor that real ones come by. */
struct epoll_event;
__attribute__((weak)) void note_watch(int epoll_fd, int fd, struct epoll_event *event);

#define CALLER	     __builtin_return_address(0)
#define FAILS(error) fault_strikes(__func__, CALLER, error)

/* Each defines the function @name, which fails with errno set to @error. */
#define FALLIBLE(type, name, parameters, arguments, error, failure)                                \
	type name parameters                                                                       \
	{                                                                                          \
		return FAILS(error) ? (failure) : REAL(name) arguments;                            \
	}
#define MAKER(type, name, parameters, arguments, error, kind)                                      \
	type name parameters                                                                       \
	{                                                                                          \
		return FAILS(error) ? NULL : hold(kind, REAL(name) arguments, CALLER);             \
	}

#endif
