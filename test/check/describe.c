/* Prints what a bug report needs to know. */
#include "test/check/describe.h"

#include <errno.h>
#include <fnmatch.h>
#include <gnu/libc-version.h>
#include <libgen.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "test/fixture/fixture.h"

/* Prints the first line that begins with @key, if there is one, without the key. */
static void show_line(const char *label, const char *path, const char *key)
{
	FILE *file = fopen(path, "re");
	char line[256];

	if (!file)
		return;
	while (fgets(line, sizeof(line), file)) {
		if (!strncmp(line, key, strlen(key))) {
			line[strcspn(line, "\n")] = '\0';
			printf("%s: %s\n", label, line + strlen(key));
			break;
		}
	}
	fclose(file);
}

static void show_limit(const char *label, int resource, rlim_t unit)
{
	struct rlimit limit;

	CHECK_EQ(getrlimit(resource, &limit), 0);
	if (limit.rlim_cur == RLIM_INFINITY)
		printf("%s: unlimited\n", label);
	else
		printf("%s: %llu\n", label, (unsigned long long)(limit.rlim_cur / unit));
}

/* The rest of the environment may hold secrets. */
static void show_settings(void)
{
	static char *const globs[] = { "DAPL_*", "DAT_DBG_*", "DAT_OVERRIDE=*", "RDMAV_*",
				       "LD_PRELOAD=*" };

	for (char **variable = environ; *variable; variable++)
		for (int i = 0; i < COUNT_OF(globs); i++)
			if (!fnmatch(globs[i], *variable, 0))
				printf("setting: %s\n", *variable);
}

void describe_host(void)
{
	struct utsname host;

	CHECK_EQ(uname(&host), 0);
	printf("redapl: %s\n", VERSION);
	show_line("system", "/etc/os-release", "PRETTY_NAME=");
	printf("kernel: %s %s %s\n", host.release, host.version, host.machine);
	printf("libc: glibc %s\n", gnu_get_libc_version());
	printf("processors: %ld\n", sysconf(_SC_NPROCESSORS_ONLN));
	printf("root: %s\n", geteuid() ? "no" : "yes");
	show_limit("ulimit -l", RLIMIT_MEMLOCK, KIB);
	show_limit("ulimit -n", RLIMIT_NOFILE, 1);
	show_settings();
}

static int show_library(struct dl_phdr_info *library, size_t size, void *context)
{
	char path[PATH_MAX], release[32];

	(void)size;
	(void)context;
	if (!realpath(library->dlpi_name, path))
		return 0;
	if (strstr(path, "/libda") || strstr(path, "/librdmacm") || strstr(path, "/libibverbs.so"))
		printf("library: %s\n", path);
	/* rdma-core ends the file's name with its release, as in libibverbs.so.1.14.44.0. */
	if (sscanf(strrchr(path, '/'), "/libibverbs.so.1.%*[0-9].%31s", release) == 1 &&
	    strchr(release, '.'))
		printf("rdma-core: %s\n", release);
	return 0;
}

static void show_files(const char *folder, const char *const *names)
{
	char path[2 * PATH_MAX];

	for (; *names; names++) {
		snprintf(path, sizeof(path), "%s/%s", folder, *names);
		show_line(*names, path, "");
	}
}

static void show_device(const char *device, const char *port)
{
	static const char *const of_device[] = {
		"fw_ver",    "hw_rev",	      "hca_type",      "board_id",
		"node_type", "device/vendor", "device/device", "device/driver/module/version",
		NULL
	};
	static const char *const of_port[] = { "link_layer", "rate",   "state", "phys_state",
					       "lid",	     "sm_lid", NULL };
	char path[PATH_MAX];

	printf("device: %s, port %s\n", device, port);
	snprintf(path, sizeof(path), "/sys/class/infiniband/%s/device/uevent", device);
	show_line("driver", path, "DRIVER=");
	snprintf(path, sizeof(path), "/sys/class/infiniband/%s", device);
	show_files(path, of_device);
	snprintf(path, sizeof(path), "/sys/class/infiniband/%s/ports/%s", device, port);
	show_files(path, of_port);
}

static void become_dat_info(struct process parent)
{
	char self[PATH_MAX], path[PATH_MAX + sizeof("/dat-info")];

	(void)parent;
	CHECK(realpath("/proc/self/exe", self));
	snprintf(path, sizeof(path), "%s/dat-info", dirname(self));
	execl(path, "dat-info", "--", adapter, NULL);
	fail("cannot run %s: %s", path, strerror(errno));
}

void describe_adapter(void)
{
	const char *device, *port;
	int status;

	CHECK_AT_LEAST(waitpid(start_process(become_dat_info).pid, &status, 0), 1);
	if (status)
		skip(WIFEXITED(status) ? "dat-info gives the cause above" : "it crashes dat-info");
	open_bare(&client);
	dl_iterate_phdr(show_library, NULL);
	device = provider_attribute(&client, "DAT_IB_DEVICE_NAME");
	port = provider_attribute(&client, "DAT_IB_PORT_NUMBER");
	if (device && port)
		show_device(device, port);
}
