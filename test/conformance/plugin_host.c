/* Not linked to libdat2: loads it as an MPI's plug-in does, opens an adapter, and unloads it. */
#include <dat2/udat.h>
#include <dlfcn.h>
#include <stdio.h>
#include <sys/resource.h>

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

int main(int argc, char **argv)
{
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
	}
	return 0;
}
