/* The model's state, and its lock. */
#include <pthread.h>

#include "test/fault/model/parts.h"

struct qp_record *qp_records;
struct ibv_context_ops soft_roce;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int holder_s_cancel_state;

void take_lock(void)
{
	int state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	pthread_mutex_lock(&lock);
	holder_s_cancel_state = state;
}

void drop_lock(void)
{
	int state = holder_s_cancel_state;

	pthread_mutex_unlock(&lock);
	pthread_setcancelstate(state, NULL);
}

static __attribute__((constructor)) void survive_forks(void)
{
	pthread_atfork(take_lock, drop_lock, drop_lock);
}

struct qp_record *find_qp(const struct ibv_device *device, uint32_t number)
{
	struct qp_record *record = qp_records;

	while (record && (record->qp->qp_num != number || record->qp->context->device != device))
		record = record->next;
	return record;
}

struct qp_record *record_of(const struct ibv_qp *qp)
{
	return find_qp(qp->context->device, qp->qp_num);
}
