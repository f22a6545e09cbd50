/* pair threads|processes ADAPTER SERVER.so CLIENT.so: lets two builds of peer.c talk. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "test/registry/peer.h"

typedef __typeof__(peer_run) *peer_function;

struct end {
	char *adapter;
	peer_function run;
	bool is_server;
	int pipe;
};

/* Global scope is the hard case: each version's calls then share their names with the other's. */
static peer_function load(const char *file)
{
	void *module = dlopen(file, RTLD_NOW | RTLD_GLOBAL);

	if (!module) {
		fprintf(stderr, "%s\n", dlerror());
		_exit(1);
	}
	return (peer_function)dlsym(module, "peer_run");
}

static void *run_end(void *argument)
{
	const struct end *end = argument;

	end->run(end->adapter, end->is_server, end->pipe);
	return NULL;
}

int main(int argc, char **argv)
{
	struct end server;
	struct end client;
	pthread_t thread;
	int ends[2];
	int status;

	if (argc != 5 || pipe(ends))
		return 2;
	server = (struct end){ argv[2], load(argv[3]), true, ends[1] };
	client = (struct end){ argv[2], load(argv[4]), false, ends[0] };
	if (!strcmp(argv[1], "threads")) {
		pthread_create(&thread, NULL, run_end, &server);
		run_end(&client);
		return pthread_join(thread, NULL);
	}
	if (!fork()) {
		run_end(&server);
		return 0;
	}
	close(ends[1]);
	run_end(&client);
	return wait(&status) < 0 || status;
}
