/* What a device's attributes cannot be trusted to say. */
#ifndef REDAPL_VERBS_TRIAL_H
#define REDAPL_VERBS_TRIAL_H

#include "providers/verbs/context.h"

/* Sets @info's windows, and its sure depth and segments. */
DAT_RETURN try_device(const struct transport *transport, struct transport_info *info);

#endif
