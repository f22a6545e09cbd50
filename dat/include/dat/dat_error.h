/* The DAT 1.2 form of the file below. */
#include <dat/udat_config.h>

#include <dat2/dat_error.h>
