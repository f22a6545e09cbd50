/* list-both LIBRARY...: prints a line for each library in turn, with the adapters that it lists. */
#include <dat2/udat.h>
#include <dlfcn.h>
#include <stdio.h>

#define CAPACITY 16

int main(int argc, char **argv)
{
	DAT_PROVIDER_INFO infos[CAPACITY], *list[CAPACITY];

	for (int i = 0; i < CAPACITY; i++)
		list[i] = &infos[i];
	for (int i = 1; i < argc; i++) {
		void *library = dlopen(argv[i], RTLD_NOW);
		__typeof__(dat_registry_list_providers) *list_providers;
		DAT_COUNT count;

		list_providers = library ? dlsym(library, "dat_registry_list_providers") : NULL;
		if (!list_providers || list_providers(CAPACITY, &count, list))
			return 1;
		for (int j = 0; j < count; j++)
			printf("%s%s", j ? " " : "", infos[j].ia_name);
		putchar('\n');
	}
	return 0;
}
