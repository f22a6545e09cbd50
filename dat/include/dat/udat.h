/* The DAT 1.2 user-level API, as Linux OFED defined it. Link with -ldat. */
#include <dat/udat_config.h>

#include <dat2/udat.h>
