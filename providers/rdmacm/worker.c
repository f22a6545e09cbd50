/* Threads for the calls that can block for long. They start on demand, and end when idle. */
#include "providers/rdmacm/device.h"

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

static void *work(void *argument)
{
	struct transport *transport = argument;
	struct lock *lock = transport->lock;
	struct job *job;

	lock_acquire(lock);
	while ((job = next_job(transport))) {
		lock_release(lock);
		job->run(job);
		lock_acquire(lock);
		job->done(job);
	}
	transport->workers--;
	transport_put(transport);
	lock_release(lock);
	return NULL;
}

static void start_worker(struct transport *transport)
{
	pthread_t thread;

	if (transport->workers == WORKERS_MAX || thread_start(&thread, work, transport))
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
