/* An endpoint's high watermarks. */
#ifndef REDAPL_TRANSFER_WATERMARK_H
#define REDAPL_TRANSFER_WATERMARK_H

#include "dapl/transfer/ep.h"

void ep_check_watermarks(struct ep *ep);

#endif
