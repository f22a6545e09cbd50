/* The calls that are the same in both versions, but for the numbering of their failures. */
#include "dat/v1/v1.h"

#define CALL_V2(...)
#define CALL(call, subtype, arguments, ...)                                                        \
	EXPORT(call, __VA_ARGS__)                                                                  \
	{                                                                                          \
		return v1_status(v2_##call arguments);                                             \
	}

#include "dat/common/calls.h"

CALL(ia_close, , (ia, flags), DAT_IA_HANDLE ia, DAT_CLOSE_FLAGS flags)
