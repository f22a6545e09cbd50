/* dat-info: the adapters of this host, why any will not open, and the settings in force. */
#include <getopt.h>
#include <stdlib.h>

#include "dat/common/netif.h"
#include "dat/tools/info/output.h"
#include "dat/tools/info/report.h"
#include "dat/tools/info/templates.h"

#define EXIT_USAGE 2

static const char usage[] =
	"usage: dat-info [--all] [--json] [ADAPTER...]\n"
	"       dat-info --settings | --conf | --conf-tcp INTERFACE\n"
	"Opens each adapter of this host, or those named, and says why any will not open.\n"
	"  -a, --all             also show the dat.conf entries whose device this host lacks\n"
	"  -j, --json            print adapters, attributes and settings as JSON\n"
	"  -s, --settings        print every setting, with its value and meaning\n"
	"  -c, --conf            print a dat.conf for this host\n"
	"  -t, --conf-tcp IFACE  print a dat.conf that serves the usual RDMA names over TCP\n"
	"  -V, --version\n"
	"Exits 1 if a named adapter cannot be used or, with none named, if none can.\n";

struct survey {
	bool all, json;
	bool detailed; /* adapters were named */
	struct catalog catalog;
	unsigned int usable, unusable, hidden;
};

static void examine(struct survey *survey, const char *name)
{
	struct diagnosis diagnosis;

	diagnose(&survey->catalog, name, &diagnosis);
	if (diagnosis.verdict == VERDICT_OK)
		survey->usable++;
	else
		survey->unusable++;

	if (survey->json || survey->detailed) {
		output_object(survey->json ? NULL : name);
		if (survey->json)
			output_string("name", name);
		report_adapter(&diagnosis);
		output_end();
	} else if (diagnosis.verdict == VERDICT_NO_DEVICE && !survey->all) {
		survey->hidden++;
	} else {
		report_adapter_briefly(name, &diagnosis);
	}
	fflush(stdout); /* to keep its place among the providers' messages */
	if (diagnosis.ia)
		dat_ia_close(diagnosis.ia, DAT_CLOSE_ABRUPT_FLAG);
}

static void examine_listed(const DAT_PROVIDER_INFO *info, void *survey)
{
	examine(survey, info->ia_name);
}

static void examine_unlisted(const char *interface, void *context)
{
	struct survey *survey = context;
	char name[DAT_NAME_MAX_LENGTH];

	snprintf(name, sizeof(name), "ofa-v2-%s", interface);
	if (!catalog_find(&survey->catalog, name, NULL))
		examine(survey, name);
}

static void examine_all(struct survey *survey, char **names)
{
	/* The registry would repeat what this program says better. */
	setenv("DAT_DBG_TYPE", "0", 0);
	for (; *names; names++)
		examine(survey, *names);
	if (survey->detailed)
		return;
	catalog_each_listed(&survey->catalog, examine_listed, survey);
	if (survey->catalog.path[0])
		netif_each_rdma(examine_unlisted, survey);
}

static void output_problem(const char *problem, void *context)
{
	(void)context;
	output_string(NULL, problem);
}

static void print_problem(const char *problem, void *context)
{
	(void)context;
	fprintf(stderr, "%s\n", problem);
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
}

static void survey_as_text(struct survey *survey, char **names)
{
	catalog_each_problem(&survey->catalog, print_problem, NULL);
	if (survey->detailed) {
		examine_all(survey, names);
		return;
	}
	printf("dat.conf: %s\n", survey->catalog.path[0] ? survey->catalog.path : "none");
	puts("Settings: the defaults (--settings shows them), but for any below");
	report_settings_briefly(false);
	puts("Adapters:");
	examine_all(survey, names);
	if (survey->hidden)
		printf("  (%u with a device that this host lacks; --all shows them)\n",
		       survey->hidden);
	if (!survey->usable)
		puts("None can be used. Without RDMA, name tcp-lo or tcp-INTERFACE, or see "
		     "--conf-tcp.");
}

static int run_survey(struct survey *survey, char **names)
{
	survey->detailed = *names;
	catalog_read(&survey->catalog);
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
		{ "version", no_argument, NULL, 'V' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	struct survey survey = { 0 };
	const char *interface = NULL;
	int action = 0;
	int option;

	while ((option = getopt_long(argc, argv, "ajsct:Vh", options, NULL)) != -1) {
		if (option == 'a')
			survey.all = true;
		else if (option == 'j')
			survey.json = true;
		else
			action = action ? '?' : option;
		if (option == 't')
			interface = optarg;
	}
	if (!action)
		return run_survey(&survey, argv + optind);
	if (action == '?' || (action != 'h' && (survey.all || survey.json || argv[optind]))) {
		fputs(usage, stderr);
		return EXIT_USAGE;
	}
	if (action == 't')
		return print_conf_for_tcp(interface) ? EXIT_SUCCESS : EXIT_FAILURE;
	if (action == 's')
		report_settings_briefly(true);
	else if (action == 'c')
		print_conf_for_host();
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
