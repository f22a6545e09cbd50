/*
 * Prints what the registry lists, and with an argument what each line's fields hold. With
 * "starved" it lists again, with no descriptor to spare, and fails if that does.
 */
#include <string.h>
#include <sys/resource.h>

#include "dat/registry/catalog.h"

#define CAPACITY 64

/* The limit is put back, since a sanitizer opens files at exit. */
static int list_starved(DAT_PROVIDER_INFO *list[])
{
	struct rlimit limit;
	DAT_RETURN status;
	DAT_COUNT count;

	if (getrlimit(RLIMIT_NOFILE, &limit) ||
	    setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 3, limit.rlim_max }))
		return 2;
	status = dat_registry_list_providers(CAPACITY, &count, list);
	setrlimit(RLIMIT_NOFILE, &limit);
	return DAT_GET_TYPE(status) == DAT_INSUFFICIENT_RESOURCES;
}

int main(int argc, char **argv)
{
	static DAT_PROVIDER_INFO infos[CAPACITY];
	DAT_PROVIDER_INFO *list[CAPACITY];
	struct catalog catalog;
	DAT_COUNT count;

	for (int i = 0; i < CAPACITY; i++)
		list[i] = &infos[i];
	if (dat_registry_list_providers(CAPACITY, &count, list))
		return 1;
	for (int i = 0; i < count; i++)
		printf("list %s %u.%u %s\n", infos[i].ia_name, infos[i].dapl_version_major,
		       infos[i].dapl_version_minor,
		       infos[i].is_thread_safe ? "threadsafe" : "nonthreadsafe");
	if (argc < 2)
		return 0;
	if (!strcmp(argv[1], "starved"))
		return list_starved(list);
	catalog_read(&catalog, NULL);
	for (size_t i = 0; i < catalog.conf.count; i++) {
		const struct conf_line *line = &catalog.conf.lines[i];

		if (!line->fault)
			printf("line %u <%s> <%s> <%s> <%s>\n", line->number, line->name,
			       line->library, line->ia_params, line->platform_params);
	}
	conf_free(&catalog.conf);
	return 0;
}
