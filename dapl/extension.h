/* The InfiniBand extensions, all reached through dat_extension_op(). */
#ifndef REDAPL_EXTENSION_H
#define REDAPL_EXTENSION_H

#include <stdarg.h>

#include "dapl/base.h"

DAT_RETURN extension_operation(DAT_HANDLE handle, DAT_EXTENDED_OP operation, va_list arguments);

#endif
