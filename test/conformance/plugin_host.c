/* Not linked to libdat2: loads it as an MPI's plug-in does, opens an adapter, and unloads it. */
#include <dat2/udat.h>
#include <dirent.h>
#include <dlfcn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

/* So few that leaking one a cycle makes an open fail. */
#define DESCRIPTORS 40
#define CYCLES	    50

static DAT_RETURN use(void *library, char *adapter)
{
	__typeof__(dat_ia_openv) *open_ia = dlsym(library, "dat_ia_openv");
	__typeof__(dat_ia_close) *close_ia = dlsym(library, "dat_ia_close");
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	DAT_IA_HANDLE ia;
	DAT_RETURN status = open_ia(adapter, 8, &async_evd, &ia, 2, 0, DAT_FALSE);

	return status == DAT_SUCCESS ? close_ia(ia, DAT_CLOSE_GRACEFUL_FLAG) : status;
}

static int count_threads(void)
{
	DIR *folder = opendir("/proc/self/task");
	int count = 0;

	if (!folder) {
		perror("/proc/self/task");
		_exit(1);
	}
	for (const struct dirent *entry; (entry = readdir(folder));)
		count += entry->d_name[0] != '.';
	closedir(folder);
	return count;
}

/* A thread is listed for a moment after it has been joined. */
static int await_threads(int most)
{
	for (int waited_ms = 0; count_threads() > most; waited_ms++) {
		if (waited_ms == 20000) {
			fprintf(stderr, "%d threads, and %d after one cycle\n", count_threads(),
				most);
			return 1;
		}
		usleep(1000);
	}
	return 0;
}

int main(int argc, char **argv)
{
	int threads = 0;

	if (argc != 2 || setrlimit(RLIMIT_NOFILE, &(struct rlimit){ DESCRIPTORS, DESCRIPTORS })) {
		fputs("usage: plugin-host ADAPTER\n", stderr);
		return 2;
	}
	for (int cycle = 1; cycle <= CYCLES; cycle++) {
		void *library = dlopen("libdat2.so.2", RTLD_NOW | RTLD_LOCAL);
		DAT_RETURN status;

		if (!library) {
			fprintf(stderr, "cycle %d: %s\n", cycle, dlerror());
			return 1;
		}
		status = use(library, argv[1]);
		dlclose(library);
		if (status != DAT_SUCCESS) {
			fprintf(stderr, "cycle %d: got %#x, wanted DAT_SUCCESS\n", cycle, status);
			return 1;
		}
		if (cycle == 1)
			threads = count_threads();
	}
	return await_threads(threads);
}
