/* Threads for the calls that can block for long. They start on demand, and end when idle. */
#include "providers/verbs/worker.h"

#include "dat/common/call.h"

enum {
	WORKERS_MAX = 16
};

static struct job *next_job(struct transport *transport)
{
	struct list *node = transport->jobs.next;

	if (list_empty(&transport->jobs))
		return NULL;
	list_remove(node);
	return container_of(node, struct job, siblings);
}

static void *worker_main(void *argument)
{
	struct transport *transport = argument;
	struct control *control = transport->control;
	struct job *job;

	call_begin();
	control_lock(control, LOCK_NORMAL);
	while ((job = next_job(transport))) {
		control_unlock(control);
		job->run(job);
		control_lock(control, LOCK_NORMAL);
		job->done(job);
	}
	transport->workers--;
	transport_put(transport);
	control_unlock(control);
	return NULL;
}

static void start_worker(struct transport *transport)
{
	pthread_t thread;

	if (transport->workers == WORKERS_MAX || thread_start(&thread, worker_main, transport))
		return;
	pthread_detach(thread);
	transport_get(transport)->workers++;
}

void job_submit(struct transport *transport, struct job *job)
{
	start_worker(transport);
	if (transport->workers) {
		list_append(&transport->jobs, &job->siblings);
		return;
	}
	/* Blocking is better than leaving it undone. */
	job->run(job);
	job->done(job);
}
