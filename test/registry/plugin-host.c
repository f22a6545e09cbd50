/*
 * plugin-host LIBRARY MAJOR.MINOR NAME...: loads DAT as an MPI does, with dlopen and RTLD_LOCAL,
 * tries each name in turn, and prints the first that opens. It does so twice, unloading in between.
 */
#include <dat2/dat_registry.h>
#include <dlfcn.h>
#include <stdlib.h>

static const char *first_that_opens(const char *file, const char *version, char **names)
{
	void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
	char *dot;
	DAT_UINT32 major = (DAT_UINT32)strtoul(version, &dot, 10);
	DAT_UINT32 minor = (DAT_UINT32)strtoul(dot + 1, NULL, 10);
	DAT_IA_OPENV_FUNC ia_open;
	DAT_IA_CLOSE_FUNC ia_close;

	if (!library) {
		fprintf(stderr, "%s\n", dlerror());
		return NULL;
	}
	ia_open = (DAT_IA_OPENV_FUNC)dlsym(library, "dat_ia_openv");
	ia_close = (DAT_IA_CLOSE_FUNC)dlsym(library, "dat_ia_close");
	for (; *names; names++) {
		DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
		DAT_IA_HANDLE ia;

		if (!ia_open(*names, 8, &async_evd, &ia, major, minor, DAT_FALSE) &&
		    !ia_close(ia, DAT_CLOSE_ABRUPT_FLAG))
			break;
	}
	dlclose(library);
	return *names;
}

int main(int argc, char **argv)
{
	const char *name = argc > 3 ? first_that_opens(argv[1], argv[2], argv + 3) : NULL;

	if (argc <= 3 || first_that_opens(argv[1], argv[2], argv + 3) != name || !name)
		return 1;
	puts(name);
	return 0;
}
