/* The adapters that this host knows by name. */
#include "dat/registry/catalog.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "dat/registry/stock.h"

/* A file that is no dat.conf at all should not flood the terminal. */
#define MAX_PROBLEMS 20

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

static int parse_file(const char *path, struct conf *conf, FILE *copy)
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
	if (!error && copy && (fwrite(text, 1, size, copy) != size || fflush(copy)))
		error = errno;
	free(text);
	close(fd);
	return error;
}

static void read_file(struct catalog *catalog, const char *path, FILE *copy)
{
	conf_free(&catalog->conf);
	snprintf(catalog->path, sizeof(catalog->path), "%s", path);
	catalog->error = parse_file(path, &catalog->conf, copy);
}

/* A container's mount point is an empty file or a folder, or has /dev/null on it. */
static bool holds_something(const char *path)
{
	struct stat file;

	return !stat(path, &file) && S_ISREG(file.st_mode) && file.st_size;
}

static bool has_site_line(const struct conf *conf)
{
	for (size_t i = 0; i < conf->count; i++)
		if (!is_stock_line(conf, &conf->lines[i]))
			return true;
	return false;
}

/* A file in which the site has put no line hides no other. Of several such, a stock one wins. */
static void read_usual_file(struct catalog *catalog)
{
	static const char *const usual[] = { SYSCONFDIR "/dat.conf", "/etc/rdma/dat.conf",
					     "/etc/dat.conf" };
	const char *stock = NULL;

	for (size_t i = 0; i < sizeof(usual) / sizeof(*usual); i++) {
		if (!holds_something(usual[i]))
			continue;
		read_file(catalog, usual[i], NULL);
		if (catalog->error || has_site_line(&catalog->conf))
			return;
		if (catalog->conf.stock_from)
			stock = usual[i];
	}
	if (stock && !catalog->conf.stock_from)
		read_file(catalog, stock, NULL);
}

static const char *override_path(void)
{
	const char *override = secure_getenv("DAT_OVERRIDE");

	return override && override[0] ? override : NULL;
}

void catalog_read(struct catalog *catalog, FILE *copy)
{
	const char *override = override_path();

	memset(catalog, 0, sizeof(*catalog));
	if (override)
		read_file(catalog, override, copy);
	else
		read_usual_file(catalog);
}

bool catalog_read_for_v1(struct catalog *catalog)
{
	static const char path[] = "/etc/rdma/compat-dapl/dat.conf";

	memset(catalog, 0, sizeof(*catalog));
	if (override_path() || !holds_something(path))
		return false;
	read_file(catalog, path, NULL);
	if (catalog->error || has_site_line(&catalog->conf))
		return true;
	conf_free(&catalog->conf);
	return false;
}

bool catalog_is_site_line(const struct catalog *catalog, const struct conf_line *line)
{
	return !line->fault && !line->kernel && !is_stock_line(&catalog->conf, line);
}

bool catalog_lists_interfaces(const struct catalog *catalog)
{
	return !catalog->path[0] || catalog->conf.stock_from;
}

void catalog_each_problem(const struct catalog *catalog,
			  void (*visit)(const char *problem, void *context), void *context)
{
	const char *path = catalog->path;
	char text[PATH_MAX + 128];
	size_t faults = 0;
	bool offers = catalog_lists_interfaces(catalog);

	for (size_t i = 0; i < catalog->conf.count; i++) {
		const struct conf_line *line = &catalog->conf.lines[i];

		offers |= catalog_is_site_line(catalog, line) && line->is_default;
		if (line->fault && ++faults <= MAX_PROBLEMS) {
			snprintf(text, sizeof(text), "%s:%u: %s; skipping the line", path,
				 line->number, line->fault);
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
		if (catalog_is_site_line(catalog, &conf->lines[i]) &&
		    !strcmp(conf->lines[i].name, name))
			return &conf->lines[i];
	return NULL;
}

enum builtin_match catalog_default(const struct catalog *catalog, const char *name,
				   struct builtin *builtin)
{
	enum builtin_match match = builtin_find(name, builtin);

	for (size_t i = 0; i < catalog->conf.count && match != BUILTIN_PRESENT; i++) {
		const struct conf_line *line = &catalog->conf.lines[i];

		if (is_stock_line(&catalog->conf, line) && !strcmp(line->name, name)) {
			builtin->line = *line;
			match = BUILTIN_PRESENT;
		}
	}
	return match;
}

const char *catalog_strip_ro_aware(const char *name)
{
	static const char prefix[] = "RO_AWARE_";

	return strncmp(name, prefix, strlen(prefix)) ? name : name + strlen(prefix);
}
