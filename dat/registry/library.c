/* Which provider library serves a dat.conf line, and loading it. */
#include "dat/registry/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#define REGISTRY_SONAME "libdat2.so.2"

/* Whether @path names @stem.so, with or without a version. */
static bool is_library(const char *path, const char *stem)
{
	const char *slash = strrchr(path, '/');
	const char *file = slash ? slash + 1 : path;

	return !strncmp(file, stem, strlen(stem)) && !strncmp(file + strlen(stem), ".so", 3);
}

struct ofa_provider {
	const char *stem, *name;
	const char *manager; /* the library that serves it where it can; rdmacm does elsewhere */
};

/* The OFA provider in @path, unless it is libdaplofa; or NULL. */
static const struct ofa_provider *replaced_provider(const char *path)
{
	static const struct ofa_provider replaced[] = {
		{ "libdaplcma", "CMA", NULL },	       { "libdaplscm", "SCM", LIBRARY_SCM },
		{ "libdaploscm", "SCM", LIBRARY_SCM }, { "libdaplucm", "UCM", LIBRARY_UCM },
		{ "libdaploucm", "UCM", LIBRARY_UCM }, { "libdaplomcm", "MCM", LIBRARY_UCM },
	};

	for (size_t i = 0; i < sizeof(replaced) / sizeof(*replaced); i++)
		if (is_library(path, replaced[i].stem))
			return &replaced[i];
	return NULL;
}

enum library_kind library_kind(const struct conf_line *line)
{
	const char *path = line->library;
	bool as_named = line->major == 2 && strchr(path, '/') && !access(path, F_OK);

	if (replaced_provider(path))
		return LIBRARY_KIND_RDMA;
	if (!as_named && is_library(path, "libdaplofa"))
		return LIBRARY_KIND_RDMA;
	if (!as_named && is_library(path, "libdapltcp"))
		return LIBRARY_KIND_TCP;
	return line->major < 2 ? LIBRARY_KIND_TOO_OLD : LIBRARY_KIND_AS_NAMED;
}

/* The loader's own idea of the folder stays right after a chdir(). */
static bool find_beside_registry(const char *file, char path[PATH_MAX])
{
	void *registry = dlopen(REGISTRY_SONAME, RTLD_NOLOAD | RTLD_LAZY);
	char folder[PATH_MAX];
	bool found;

	if (!registry)
		return false;
	found = !dlinfo(registry, RTLD_DI_ORIGIN, folder) &&
		snprintf(path, PATH_MAX, "%s/%s", folder, file) < PATH_MAX && !access(path, F_OK);
	dlclose(registry);
	return found;
}

/* OFA's providers call the registry without linking to it, and an MPI may load it locally. */
static void make_registry_global(void)
{
	void *registry = dlopen(REGISTRY_SONAME, RTLD_NOLOAD | RTLD_LAZY | RTLD_GLOBAL);

	if (registry)
		dlclose(registry);
}

static void *open_library(const struct conf_line *line, enum library_kind kind)
{
	const char *file = line->library;
	char beside[PATH_MAX];
	bool is_beside;

	if (kind != LIBRARY_KIND_AS_NAMED)
		file = kind == LIBRARY_KIND_TCP ? LIBRARY_TCP : LIBRARY_RDMACM;
	is_beside = !strchr(file, '/') && find_beside_registry(file, beside);
	if (kind == LIBRARY_KIND_AS_NAMED || !is_beside)
		make_registry_global();
	return dlopen(is_beside ? beside : file, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
}

/* Only from beside the registry: the loader's path may lead to OFA's, under the same name. */
static void *open_manager(const struct conf_line *line, const char *file, struct library *library)
{
	char path[PATH_MAX];
	int (*examine)(const char *parameter);
	void *handle;
	int error;

	if (!find_beside_registry(file, path))
		return NULL;
	handle = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
	if (!handle) {
		snprintf(library->error, sizeof(library->error), "cannot load a provider: %s",
			 dlerror());
		return NULL;
	}
	examine = (int (*)(const char *))dlsym(handle, "redapl_examine");
	error = examine ? examine(line->ia_params) : ENOTSUP;
	library->needs_no_address = !error;
	if (!error)
		return handle;
	dlclose(handle);
	if (error != ENOTSUP) {
		library->port_error = error;
		snprintf(library->error, sizeof(library->error), "cannot examine the port: %s",
			 strerror(error));
	}
	return NULL;
}

struct library library_load(const struct conf_line *line)
{
	enum library_kind kind = library_kind(line);
	const struct ofa_provider *ofa = replaced_provider(line->library);
	struct library library = { .stands_in_for = ofa ? ofa->name : NULL };
	void *handle = NULL;

	if (kind == LIBRARY_KIND_TOO_OLD) {
		snprintf(library.error, sizeof(library.error),
			 "%s is for DAT %u.%u, and another vendor's provider must be for DAT 2.0",
			 line->library, line->major, line->minor);
		return library;
	}
	if (ofa && ofa->manager)
		handle = open_manager(line, ofa->manager, &library);
	if (library.error[0])
		return library;
	library.is_fallback = ofa && ofa->manager && !handle;
	if (!handle)
		handle = open_library(line, kind);
	if (!handle) {
		snprintf(library.error, sizeof(library.error), "cannot load a provider: %s",
			 dlerror());
		return library;
	}
	library.init = (DAT_PROVIDER_INIT_FUNC)dlsym(handle, DAT_PROVIDER_INIT_FUNC_STR);
	if (!library.init)
		snprintf(library.error, sizeof(library.error),
			 "%s is not a DAT provider: it lacks " DAT_PROVIDER_INIT_FUNC_STR,
			 line->library);
	dlclose(handle);
	return library;
}
