/* The adapters that this host knows by name. */
#include "dat/registry/catalog.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "dat/common/netif.h"
#include "dat/common/rdma_links.h"
#include "dat/registry/library.h"

#define RDMA_PREFIX "ofa-v2-"
#define TCP_PREFIX  "tcp-"

/* A file that is no dat.conf at all should not flood the terminal. */
#define MAX_PROBLEMS 20

static const char *choose_file(void)
{
	static const char *const usual[] = { SYSCONFDIR "/dat.conf", "/etc/rdma/dat.conf",
					     "/etc/dat.conf" };
	const char *override = secure_getenv("DAT_OVERRIDE");

	if (override && override[0])
		return override;
	for (size_t i = 0; i < sizeof(usual) / sizeof(*usual); i++)
		if (!access(usual[i], F_OK))
			return usual[i];
	return "";
}

/* These two return an errno. @text has room for one byte more than is allowed. */
static int read_all(int fd, char *text, size_t *size)
{
	for (*size = 0; *size <= CONF_MAX_SIZE;) {
		ssize_t count = read(fd, text + *size, CONF_MAX_SIZE + 1 - *size);

		if (count > 0)
			*size += (size_t)count;
		else if (!count)
			return 0;
		else if (errno != EINTR)
			return errno;
	}
	return EFBIG;
}

static int parse_file(const char *path, struct conf *conf)
{
	/* Opening must not wait for a FIFO's writer, but reading waits for one that is there. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	size_t size;
	char *text;
	int error;

	if (fd < 0)
		return errno;
	fcntl(fd, F_SETFL, 0);
	text = malloc(CONF_MAX_SIZE + 1);
	error = text ? read_all(fd, text, &size) : ENOMEM;
	if (!error && !conf_parse(text, size, conf))
		error = ENOMEM;
	free(text);
	close(fd);
	return error;
}

void catalog_read(struct catalog *catalog)
{
	memset(catalog, 0, sizeof(*catalog));
	snprintf(catalog->path, sizeof(catalog->path), "%s", choose_file());
	if (catalog->path[0])
		catalog->error = parse_file(catalog->path, &catalog->conf);
}

static bool is_user_line(const struct conf_line *line)
{
	return !line->fault && !line->kernel;
}

static bool is_offered(const struct conf_line *line)
{
	return is_user_line(line) && line->is_default;
}

void catalog_each_problem(const struct catalog *catalog,
			  void (*visit)(const char *problem, void *context), void *context)
{
	const char *path = catalog->path;
	char text[PATH_MAX + 128];
	size_t faults = 0;
	bool offers = !path[0];

	for (size_t i = 0; i < catalog->conf.count; i++) {
		const struct conf_line *line = &catalog->conf.lines[i];

		offers |= is_offered(line);
		if (line->fault && ++faults <= MAX_PROBLEMS) {
			snprintf(text, sizeof(text), "%s:%u: %s; skipping the line", path,
				 line->number, conf_fault_text(line->fault));
			visit(text, context);
		}
	}
	if (faults > MAX_PROBLEMS)
		snprintf(text, sizeof(text), "%s: %zu more bad lines", path, faults - MAX_PROBLEMS);
	else if (catalog->error == EFBIG)
		snprintf(text, sizeof(text), "%s: too-large: a dat.conf has at most %d KiB", path,
			 CONF_MAX_KIB);
	else if (catalog->error)
		snprintf(text, sizeof(text), "%s: unreadable: %s", path, strerror(catalog->error));
	else if (!offers)
		snprintf(text, sizeof(text), "%s: no-entries: dat-info --conf prints some", path);
	else
		return;
	visit(text, context);
}

const struct conf_line *catalog_find(const struct catalog *catalog, const char *name,
				     const struct conf_line *after)
{
	const struct conf *conf = &catalog->conf;

	for (size_t i = after ? (size_t)(after - conf->lines) + 1 : 0; i < conf->count; i++)
		if (is_user_line(&conf->lines[i]) && !strcmp(conf->lines[i].name, name))
			return &conf->lines[i];
	return NULL;
}

static bool repeats_earlier(const struct catalog *catalog, const struct conf_line *line)
{
	const struct conf_line *other = NULL;

	while ((other = catalog_find(catalog, line->name, other)) != line)
		if (other->is_default && other->major == line->major &&
		    other->minor == line->minor && other->thread_safe == line->thread_safe)
			return true;
	return false;
}

struct listing {
	void (*visit)(const DAT_PROVIDER_INFO *info, void *context);
	void *context;
};

static void list(const struct listing *listing, const char *prefix, const struct conf_line *line)
{
	DAT_PROVIDER_INFO info = {
		.dapl_version_major = line->major,
		.dapl_version_minor = line->minor,
		.is_thread_safe = line->thread_safe ? DAT_TRUE : DAT_FALSE,
	};

	snprintf(info.ia_name, sizeof(info.ia_name), "%s%s", prefix, line->name);
	listing->visit(&info, listing->context);
}

static struct conf_line builtin_line(const char *name)
{
	return (struct conf_line){
		.name = name, .major = 2, .thread_safe = true, .is_default = true
	};
}

static void list_interface(const char *name, void *listing)
{
	struct conf_line line = builtin_line(name);

	list(listing, RDMA_PREFIX, &line);
}

void catalog_each_listed(const struct catalog *catalog,
			 void (*visit)(const DAT_PROVIDER_INFO *info, void *context), void *context)
{
	struct listing listing = { visit, context };

	if (!catalog->path[0]) {
		struct conf_line loopback = builtin_line("lo");

		netif_each_rdma(list_interface, &listing);
		list(&listing, TCP_PREFIX, &loopback);
	}
	for (size_t i = 0; i < catalog->conf.count; i++) {
		const struct conf_line *line = &catalog->conf.lines[i];

		if (is_offered(line) && !repeats_earlier(catalog, line))
			list(&listing, "", line);
	}
}

/* What follows @prefix, or NULL. */
static const char *past(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

const char *catalog_plain_name(const char *name)
{
	const char *plain = past(name, "RO_AWARE_");

	return plain ? plain : name;
}

static bool name_interface(const char *netdev, struct builtin *builtin)
{
	snprintf(builtin->parameter, sizeof(builtin->parameter), "%s 0", netdev);
	return netif_exists(netdev);
}

/* DEVICE-PORT, and then perhaps the letter of one of OFA's providers. */
static bool name_device(const char *text, struct builtin *builtin)
{
	const char *dash = strrchr(text, '-');
	size_t digits = dash ? strspn(dash + 1, "0123456789") : 0;
	char device[RDMA_DEVICE_NAME_SIZE];
	const char *rest;

	if (!digits || digits > 3)
		return false;
	rest = dash + 1 + digits;
	if (rest[0] && (rest[1] || !strchr("usm", rest[0])))
		return false;
	snprintf(device, sizeof(device), "%.*s", (int)(dash - text), text);
	snprintf(builtin->parameter, sizeof(builtin->parameter), "%s %.*s", device, (int)digits,
		 dash + 1);
	return rdma_device_exists(device);
}

/* OpenIB-cma is ib0 by tradition; on a host without one, it is the first RDMA interface. */
static void prefer_ib0(const char *netdev, void *context)
{
	struct builtin *builtin = context;

	if (!builtin->parameter[0] || !strcmp(netdev, "ib0"))
		name_interface(netdev, builtin);
}

enum builtin_match catalog_builtin(const char *name, struct builtin *builtin)
{
	const char *tcp = past(name, TCP_PREFIX);
	const char *rdma = past(name, RDMA_PREFIX);
	const char *roce = past(name, RDMA_PREFIX "cma-roe-");
	bool present;

	*builtin = (struct builtin){ .line = builtin_line(name) };
	builtin->line.library = tcp ? LIBRARY_TCP : LIBRARY_RDMACM;
	builtin->line.ia_params = builtin->parameter;
	if (tcp || roce) {
		present = name_interface(tcp ? tcp : roce, builtin);
	} else if (rdma) {
		present = name_device(rdma, builtin) || name_interface(rdma, builtin);
	} else if (!strcmp(name, "OpenIB-cma")) {
		netif_each_rdma(prefer_ib0, builtin);
		present = builtin->parameter[0] || name_interface("ib0", builtin);
	} else {
		return BUILTIN_NONE;
	}
	return present ? BUILTIN_PRESENT : BUILTIN_ABSENT;
}
