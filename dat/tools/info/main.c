/* dat-info: the adapters of this host, why any will not open, and the settings in force. */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "dat/common/netif.h"
#include "dat/registry/listing.h"
#include "dat/registry/stock.h"
#include "dat/tools/info/look.h"
#include "dat/tools/info/output.h"
#include "dat/tools/info/report.h"
#include "dat/tools/info/templates.h"

#define EXIT_USAGE 2

static const char usage[] =
	"usage: dat-info [--all] [--json] [ADAPTER...]\n"
	"       dat-info --settings | [--aliases] --conf | [--aliases] --conf-tcp IFACE\n"
	"       dat-info (--pid PID | --processes) [--json] [--watch[=SECONDS] [--count N]]\n"
	"Opens each adapter of this host, or those named, and says why any will not open.\n"
	"  -a, --all             also show the dat.conf entries whose device this host lacks\n"
	"  -j, --json            print adapters, attributes and settings as JSON\n"
	"  -s, --settings        print every setting, with its value and meaning\n"
	"  -c, --conf            print a dat.conf for this host\n"
	"  -t, --conf-tcp IFACE  print a dat.conf that serves ofa-v2-ib0 over TCP\n"
	"      --aliases         give a port its other names too; Open MPI opens every one\n"
	"      --pid PID         look inside a running program, and say what seems stuck\n"
	"      --processes       the same for all of yours, with both ends of local connections\n"
	"      --watch           refresh every second, with rates; N times with --count\n"
	"  -V, --version\n"
	"Exits 1 if a named adapter cannot be used or, with none named, if none can.\n";

struct survey {
	bool all, json;
	bool detailed; /* adapters were named */
	struct catalog catalog;
	bool lists_usable;
	unsigned int usable, unusable, hidden;
};

struct search {
	const char *name;
	bool found;
};

static void compare_listed(const DAT_PROVIDER_INFO *info, void *context)
{
	struct search *search = context;

	search->found |= !strcmp(info->ia_name, search->name);
}

static bool is_listed(const struct survey *survey, const char *name)
{
	struct search search = { .name = catalog_strip_ro_aware(name) };

	listing_each(&survey->catalog, compare_listed, &search);
	return search.found;
}

static void examine(struct survey *survey, const char *name, bool listed)
{
	struct diagnosis diagnosis;

	diagnose(&survey->catalog, name, &diagnosis);
	if (!diagnosis.remedy)
		survey->usable++;
	else
		survey->unusable++;
	survey->lists_usable |= listed && !diagnosis.remedy;

	if (survey->json || survey->detailed) {
		output_object(survey->json ? NULL : name);
		if (survey->json)
			output_string("name", name);
		output_flag("listed", listed);
		report_adapter(&diagnosis);
		output_end();
	} else if (!strcmp(diagnosis.status, STATUS_NO_DEVICE) && !survey->all) {
		survey->hidden++;
	} else {
		report_adapter_briefly(name, &diagnosis, listed);
	}
	fflush(stdout); /* to keep its place among the providers' messages */
	if (diagnosis.ia)
		dat_ia_close(diagnosis.ia, DAT_CLOSE_ABRUPT_FLAG);
}

static void examine_listed(const DAT_PROVIDER_INFO *info, void *survey)
{
	examine(survey, info->ia_name, true);
}

static void examine_if_unlisted(struct survey *survey, const char *name)
{
	if (!catalog_find(&survey->catalog, name, NULL) && !is_listed(survey, name))
		examine(survey, name, false);
}

static void examine_interface(const char *interface, void *survey)
{
	char name[DAT_NAME_MAX_LENGTH];

	snprintf(name, sizeof(name), RDMA_PREFIX "%s", interface);
	examine_if_unlisted(survey, name);
}

static void examine_all(struct survey *survey, char **names)
{
	const struct conf *conf = &survey->catalog.conf;

	/* The registry would repeat what this program says better. */
	setenv("DAT_DBG_TYPE", "0", 0);
	for (; *names; names++)
		examine(survey, *names, is_listed(survey, *names));
	if (survey->detailed)
		return;
	listing_each(&survey->catalog, examine_listed, survey);
	if (!catalog_lists_interfaces(&survey->catalog)) {
		netif_each_rdma(examine_interface, survey);
		return;
	}
	for (size_t i = 0; i < conf->count; i++)
		if (is_stock_line(conf, &conf->lines[i]))
			examine_if_unlisted(survey, conf->lines[i].name);
	examine_if_unlisted(survey, TCP_PREFIX "lo");
}

static void output_problem(const char *problem, void *context)
{
	(void)context;
	output_string(NULL, problem);
}

static void print_problem(const char *problem, void *context)
{
	(void)context;
	print_line(stderr, problem);
}

static void survey_as_json(struct survey *survey, char **names)
{
	output_string("version", VERSION);
	output_string("dat_conf", survey->catalog.path[0] ? survey->catalog.path : NULL);
	output_list("problems");
	catalog_each_problem(&survey->catalog, output_problem, NULL);
	output_end();
	output_object("settings");
	report_settings();
	output_end();
	output_list("adapters");
	examine_all(survey, names);
	output_end();
	output_list("tcp_adapters");
	report_tcp_adapters(&survey->catalog, true);
	output_end();
}

static void survey_as_text(struct survey *survey, char **names)
{
	catalog_each_problem(&survey->catalog, print_problem, NULL);
	if (survey->detailed) {
		examine_all(survey, names);
		return;
	}
	fputs("dat.conf: ", stdout);
	print_line(stdout, survey->catalog.path[0] ? survey->catalog.path : "none");
	puts("Settings: the defaults (--settings shows them), but for any below");
	report_settings_briefly(false);
	puts("Adapters:");
	examine_all(survey, names);
	if (survey->hidden)
		printf("  (%u with a device that this host lacks; --all shows them)\n",
		       survey->hidden);
	report_tcp_adapters(&survey->catalog, false);
	if (!survey->lists_usable)
		puts("A program that lists adapters finds none to use. Without RDMA, name tcp-lo\n"
		     "on one host or tcp-INTERFACE between hosts, or see --conf-tcp.");
}

/* The registry reads DAT_OVERRIDE again when we open an adapter. A pipe would be empty by then. */
static void read_catalog(struct catalog *catalog)
{
	static FILE *copy;
	const char *override = getenv("DAT_OVERRIDE");
	char path[sizeof("/proc/self/fd/2147483647")];
	struct stat file;

	if (override && !stat(override, &file) && !S_ISREG(file.st_mode))
		copy = tmpfile();
	catalog_read(catalog, copy);
	if (copy) {
		snprintf(path, sizeof(path), "/proc/self/fd/%d", fileno(copy));
		setenv("DAT_OVERRIDE", path, 1);
	}
}

static int run_survey(struct survey *survey, char **names)
{
	survey->detailed = *names;
	read_catalog(&survey->catalog);
	output_start(survey->json);
	if (survey->json)
		survey_as_json(survey, names);
	else
		survey_as_text(survey, names);
	output_finish();
	conf_free(&survey->catalog.conf);
	if (survey->detailed)
		return survey->unusable ? EXIT_FAILURE : EXIT_SUCCESS;
	return survey->usable && !survey->catalog.error ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "all", no_argument, NULL, 'a' },
		{ "json", no_argument, NULL, 'j' },
		{ "settings", no_argument, NULL, 's' },
		{ "conf", no_argument, NULL, 'c' },
		{ "conf-tcp", required_argument, NULL, 't' },
		{ "aliases", no_argument, NULL, 'A' },
		{ "version", no_argument, NULL, 'V' },
		{ "help", no_argument, NULL, 'h' },
		LOOK_OPTIONS,
		{ 0 },
	};
	struct survey survey = { 0 };
	const char *interface = NULL;
	bool aliases = false;
	int action = 0;
	int option;

	while ((option = getopt_long(argc, argv, "ajsct:Vh", options, NULL)) != -1) {
		if (option == OPTION_LOOK)
			return run_look(argc, argv, usage);
		if (option == 'a')
			survey.all = true;
		else if (option == 'j')
			survey.json = true;
		else if (option == 'A')
			aliases = true;
		else
			action = action ? '?' : option;
		if (option == 't')
			interface = optarg;
	}
	if (aliases && action != 'c' && action != 't')
		action = '?';
	if (!action)
		return run_survey(&survey, argv + optind);
	if (action == '?' || (action != 'h' && (survey.all || survey.json || argv[optind]))) {
		fputs(usage, stderr);
		return EXIT_USAGE;
	}
	if (action == 't')
		return print_conf_for_tcp(interface, aliases) ? EXIT_SUCCESS : EXIT_FAILURE;
	if (action == 's')
		report_settings_briefly(true);
	else if (action == 'c')
		print_conf_for_host(aliases);
	else
		fputs(action == 'V' ? "dat-info (redapl) " VERSION "\n" : usage, stdout);
	return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	int status = run(argc, argv);

	if (fflush(stdout) || ferror(stdout)) {
		perror("dat-info: cannot write its output");
		return EXIT_FAILURE;
	}
	return status;
}
