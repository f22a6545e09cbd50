/* Selects DAT 1.2 in the headers that both versions share. */
#ifndef REDAPL_DAT_UDAT_CONFIG_H
#define REDAPL_DAT_UDAT_CONFIG_H

#if defined(DAT_VERSION_MAJOR) && DAT_VERSION_MAJOR != 1
#error "One source file cannot include both <dat/...> (DAT 1.2) and <dat2/...> (DAT 2.0)"
#endif

#define DAT_VERSION_MAJOR 1
#define DAT_VERSION_MINOR 2

#include <dat2/udat_config.h>

#endif
