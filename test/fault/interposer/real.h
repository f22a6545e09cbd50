/* Finds the function that a wrapper hides. */
#ifndef REDAPL_INTERPOSER_REAL_H
#define REDAPL_INTERPOSER_REAL_H

#include <dlfcn.h>

#define REAL(name)                                                                                 \
	({                                                                                         \
		static __typeof__(name) *_Atomic real;                                             \
		if (!real)                                                                         \
			real = (__typeof__(name) *)dlsym(RTLD_NEXT, #name);                        \
		(__typeof__(name) *)real;                                                          \
	})

#endif
