/* Holding off cancellation, and counting a thread's depth in the library. */
#include "dat/common/call.h"

#include <pthread.h>
#include <stdlib.h>

/* In the default model, the first use allocates, and aborts if it cannot. */
static _Thread_local struct call_state current __attribute__((tls_model("initial-exec")));

/* Disabling is not enough: glibc acts on a signal that is already on its way by the type alone. */
void call_begin(void)
{
	if (!current.depth) {
		pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &current.cancel_type);
		pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &current.cancel_state);
	}
	current.depth++;
}

void call_end(void)
{
	if (--current.depth)
		return;
	pthread_setcancelstate(current.cancel_state, NULL);
	pthread_setcanceltype(current.cancel_type, NULL);
}

bool call_is_nested(void)
{
	return current.depth;
}

void free_under_lock(void *block)
{
	call_begin();
	free(block);
	call_end();
}

struct call_state call_suspend(void)
{
	struct call_state state = current;

	current.depth = 0;
	pthread_setcancelstate(state.cancel_state, NULL);
	return state;
}

void call_resume(const struct call_state *state)
{
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
	current = *state;
}
