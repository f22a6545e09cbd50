/* Which provider library serves a dat.conf line, and loading it. */
#include "dat/registry/library.h"

#include <dlfcn.h>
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

enum library_kind library_kind(const struct conf_line *line)
{
	static const char *const replaced[] = { "libdaplcma", "libdaplscm", "libdaploscm",
						"libdaploucm", "libdaplomcm" };
	const char *path = line->library;
	bool as_named = line->major == 2 && strchr(path, '/') && !access(path, F_OK);

	for (size_t i = 0; i < sizeof(replaced) / sizeof(*replaced); i++)
		if (is_library(path, replaced[i]))
			return LIBRARY_KIND_RDMACM;
	if (!as_named && is_library(path, "libdaplofa"))
		return LIBRARY_KIND_RDMACM;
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

struct library library_load(const struct conf_line *line)
{
	enum library_kind kind = library_kind(line);
	struct library library = { 0 };
	void *handle;

	if (kind == LIBRARY_KIND_TOO_OLD) {
		snprintf(library.error, sizeof(library.error),
			 "%s is for DAT %u.%u, and another vendor's provider must be for DAT 2.0",
			 line->library, line->major, line->minor);
		return library;
	}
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
