/*
 * show-attributes NAME...: opens all the adapters, then prints the names, address and named
 * attributes of each. It loads DAT as an MPI does, so it runs on OFA's library as well.
 */
#ifdef FOR_DAT_1_2
#include <dat/udat.h>
#define LIBRARY "libdat.so.1"
#else
#include <dat2/udat.h>
#define LIBRARY "libdat2.so.2"
#endif

#include <dlfcn.h>
#include <netinet/in.h>
#include <stdio.h>

#define MAX_NAMES	16
#define FOUND(function) ((__typeof__(&(function)))dlsym(library, #function))

static void *library;

static void show_address(const char *name, const struct sockaddr *address)
{
	size_t size = address->sa_family == AF_INET6 ? sizeof(struct sockaddr_in6)
						     : sizeof(struct sockaddr_in);

	printf("%s address ", name);
	for (size_t i = 0; i < size; i++)
		printf("%02x", ((const unsigned char *)address)[i]);
	putchar('\n');
}

static int show(const char *name, DAT_IA_HANDLE ia)
{
	DAT_PROVIDER_ATTR provider;
	DAT_IA_ATTR attr;

	if (FOUND(dat_ia_query)(ia, NULL, DAT_IA_FIELD_ALL, &attr, DAT_PROVIDER_FIELD_ALL,
				&provider))
		return 1;
	printf("%s adapter_name %s\n", name, attr.adapter_name);
	printf("%s provider_name %s\n", name, provider.provider_name);
	printf("%s max_private_data_size %d\n", name, provider.max_private_data_size);
	show_address(name, attr.ia_address_ptr);
	for (int i = 0; i < provider.num_provider_specific_attr; i++)
		printf("%s %s %s\n", name, provider.provider_specific_attr[i].name,
		       provider.provider_specific_attr[i].value);
	return FOUND(dat_ia_close)(ia, DAT_CLOSE_ABRUPT_FLAG) != DAT_SUCCESS;
}

int main(int argc, char **argv)
{
	DAT_IA_HANDLE ias[MAX_NAMES + 1];

	library = dlopen(LIBRARY, RTLD_NOW | RTLD_GLOBAL);
	if (!library || argc > MAX_NAMES + 1)
		return 2;
	for (int i = 1; i < argc; i++) {
		DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;

		if (FOUND(dat_ia_openv)(argv[i], 8, &async_evd, &ias[i], DAT_VERSION_MAJOR,
					DAT_VERSION_MINOR, DAT_FALSE))
			return 1;
	}
	for (int i = 1; i < argc; i++)
		if (show(argv[i], ias[i]))
			return 1;
	return 0;
}
