/* Holds one thread inside a call, for as long as a test likes. */
#include <pthread.h>
#include <string.h>

#include "test/fault/interposer/wrap.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t opened = PTHREAD_COND_INITIALIZER;
static const char *_Atomic gated_function;
static _Atomic bool occupied;

void close_gate(const char *function)
{
	gated_function = function;
}

bool gate_holds_a_thread(void)
{
	return occupied;
}

void open_gate(void)
{
	pthread_mutex_lock(&lock);
	gated_function = NULL;
	occupied = false;
	pthread_cond_signal(&opened);
	pthread_mutex_unlock(&lock);
}

void pass_gate(const char *function, const void *caller)
{
	const char *gated = gated_function;

	if (!gated || strcmp(gated, function) || !is_ours(caller))
		return;
	pthread_mutex_lock(&lock);
	if (gated_function) {
		gated_function = NULL;
		occupied = true;
		while (occupied)
			pthread_cond_wait(&opened, &lock);
	}
	pthread_mutex_unlock(&lock);
}
