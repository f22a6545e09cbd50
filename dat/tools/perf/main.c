/* dat-perf measures a DAT adapter. This file starts the server, the client, or both. */
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "dat/tools/perf/client.h"
#include "dat/tools/perf/clock.h"
#include "dat/tools/perf/fail.h"
#include "dat/tools/perf/loops.h"
#include "dat/tools/perf/transfer.h"

/* What a server that we started tells us through a pipe. */
struct announcement {
	char adapter[DAT_NAME_MAX_LENGTH];
	char address[NI_MAXHOST];
	DAT_CONN_QUAL port;
};

/* Called before the adapter is opened, so that the provider's threads are pinned too. */
static void pin(const cpu_set_t *cpus)
{
	if (CPU_COUNT(cpus) && sched_setaffinity(0, sizeof(*cpus), cpus) != 0)
		fail("cannot run on the CPUs given: none of them is available");
}

static void serve_one_client(struct adapter *adapter)
{
	const struct plan *current = NULL;
	struct conn conn;

	do {
		struct conn_req request = await_conn_req(adapter, current);

		conn_create(&conn, adapter, &request.info.plan);
		fill_receive_queue(&conn);
		conn_accept(&conn, &request);
		loop_serve(&conn);
		conn_close(&conn);
		current = &conn.plan;
	} while (!current->last);
	adapter_close(adapter);
}

static void run_server(const struct options *options)
{
	struct adapter adapter;
	DAT_CONN_QUAL port;

	pin(&options->cpus);
	adapter_open(&adapter, options->adapter, options->timeout);
	port = adapter_listen(&adapter, options->port);
	adapter_print(&adapter);
	printf(", listening on %s port %" PRIu64 "\n", adapter.address, (uint64_t)port);
	fflush(stdout);
	serve_one_client(&adapter);
}

static void run_client(const struct options *options, const char *adapter_name, const char *host,
		       DAT_CONN_QUAL port)
{
	struct adapter adapter;

	pin(&options->cpus);
	adapter_open(&adapter, adapter_name, options->timeout);
	client_run(options, &adapter, host, port);
	adapter_close(&adapter);
}

static _Noreturn void run_child_server(const struct options *options, pid_t parent, int pipe)
{
	struct announcement announcement = { 0 };
	struct adapter adapter;

	program_name = "dat-perf server";
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
		fail("the client has gone");
	pin(&options->server_cpus);
	adapter_open(&adapter, options->adapter, options->timeout);
	memcpy(announcement.adapter, adapter.name, sizeof(announcement.adapter));
	snprintf(announcement.address, sizeof(announcement.address), "%s", adapter.address);
	announcement.port = adapter_listen(&adapter, options->port);
	if (write(pipe, &announcement, sizeof(announcement)) != sizeof(announcement))
		fail("cannot reach the client: %m");
	serve_one_client(&adapter);
	exit(EXIT_SUCCESS);
}

/* The pipe closes when the server ends, and unlike waitpid, poll has a timeout. */
static void reap_server(const struct options *options, pid_t server, int pipe)
{
	struct pollfd closed = { .fd = pipe, .events = POLLIN };
	int status;

	if (poll(&closed, 1, (int)(options->timeout / MILLISECOND)) == 0)
		fail("the server did not finish");
	if (waitpid(server, &status, 0) != server)
		fail("cannot wait for the server: %m");
	if (WIFSIGNALED(status))
		fail("the server died: %s", strsignal(WTERMSIG(status)));
	/* It has said why. */
	if (WEXITSTATUS(status) != EXIT_SUCCESS)
		exit(EXIT_FAILURE);
}

/* Forks first: an open adapter does not survive a fork. */
static void run_both(const struct options *options)
{
	struct announcement announcement;
	pid_t client = getpid(), server;
	DAT_COUNT listed;
	int ends[2];

	/* Reads dat.conf for both, since it may be a pipe. */
	dat_registry_list_providers(0, &listed, NULL);
	signal(SIGCHLD, SIG_DFL);
	if (pipe2(ends, O_CLOEXEC) != 0 || (server = fork()) < 0)
		fail("cannot start the server: %m");
	if (server == 0) {
		close(ends[0]);
		run_child_server(options, client, ends[1]);
	}
	close(ends[1]);
	if (read(ends[0], &announcement, sizeof(announcement)) == sizeof(announcement))
		run_client(options, announcement.adapter, announcement.address, announcement.port);
	reap_server(options, server, ends[0]);
}

int main(int argc, char **argv)
{
	struct options options;

	options_parse(&options, argc, argv);
	if (options.role == ROLE_SERVER)
		run_server(&options);
	else if (options.role == ROLE_CLIENT)
		run_client(&options, options.adapter, options.host, options.port);
	else
		run_both(&options);
	return EXIT_SUCCESS;
}
