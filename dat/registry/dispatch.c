/* The calls that take a handle: each checks it, and passes on to its provider. */
#include "dat/common/status.h"
#include "dat/registry/providers.h"

/* With fast_table this is two comparisons and a jump. */
#define CALL(call, subtype, arguments, ...)                                                        \
	DAT_RETURN dat_##call(__VA_ARGS__)                                                         \
	{                                                                                          \
		DAT_HANDLE first = FIRST arguments;                                                \
		const DAT_PROVIDER *table =                                                        \
			atomic_load_explicit(&fast_table, memory_order_relaxed);                   \
                                                                                                   \
		if (__builtin_expect(                                                              \
			    !is_near_null(first) && DAT_HANDLE_TO_PROVIDER(first) == table, 1))    \
			return table->call##_func arguments;                                       \
		table = provider_of(first);                                                        \
		if (!table)                                                                        \
			return failure(DAT_INVALID_HANDLE, DAT_INVALID_HANDLE##subtype);           \
		return table->call##_func ? table->call##_func arguments : not_implemented();      \
	}
#define CALL_V2	   CALL
#define FIRST(...) DAT_FIRST_ARGUMENT(__VA_ARGS__, 0)

#include "dat/common/calls.h"

/* OFA's registry numbers its IAs, and its providers call this to translate. Ours are pointers. */
DAT_RETURN dats_get_ia_handle(DAT_IA_HANDLE handle, DAT_IA_HANDLE *ia);

DAT_RETURN dats_get_ia_handle(DAT_IA_HANDLE handle, DAT_IA_HANDLE *ia)
{
	if (!provider_of(handle))
		return bad_handle(IA);
	if (!ia)
		return bad_argument(2);
	*ia = handle;
	return DAT_SUCCESS;
}
