/* What libdat2 exports for libdat alone: the two calls whose dat.conf may depend on the version. */
#ifndef REDAPL_FOR_V1_H
#define REDAPL_FOR_V1_H

#include <dat2/udat.h>

DAT_RETURN redapl_list_providers_for_v1(DAT_COUNT capacity, DAT_COUNT *count,
					DAT_PROVIDER_INFO *list[]);
DAT_RETURN redapl_ia_open_for_v1(DAT_NAME_PTR name, DAT_COUNT async_evd_qlen,
				 DAT_EVD_HANDLE *async_evd, DAT_IA_HANDLE *ia,
				 DAT_BOOLEAN thread_safe);

#endif
