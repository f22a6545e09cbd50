/* Finishing posted work. */
#ifndef REDAPL_TRANSFER_COMPLETION_H
#define REDAPL_TRANSFER_COMPLETION_H

#include "dapl/transfer/ep.h"

/* The two halves of core_succeeded(). If the first returns true, the caller delivers the event. */
bool wqe_complete_fast(struct wqe *wqe, uint32_t length);
void wqe_complete_slow(struct wqe *wqe, uint32_t length);
void wq_flush(struct work_queue *queue, DAT_DTO_COMPLETION_STATUS status);

#endif
