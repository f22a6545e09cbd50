/* A name that existing programs include. The declarations come with udat.h. */
#include <dat2/udat.h>
