/* The conformance cases that a site's host does not run. */
#include "test/check/left_out.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "test/fixture/check.h"

static const char fixed_ports[] = "it connects to fixed ports, which a service may have";
static const char reads_the_log[] = "it expects the default logging, which DAPL_DBG_* changes";

static const struct {
	const char *glob, *reason;
} cases[] = {
	{ "as_ofa.*_huge_page_*", "it takes one of the host's huge pages" },
	{ "datagram.reaches_its_own_qualifier_*", fixed_ports },
	{ "psp.qualifier_below_1024_*", fixed_ports },
	{ "ia.address_is_ipv4_*", "it is about the test machine's adapters: a site's may be IPv6" },
	{ "plugin.*", "it needs a program that is not installed" },
	{ "connect.times_out_and_logs_*", reads_the_log },
	{ "counters.print_goes_to_stderr", reads_the_log },
	{ "ia.a_good_run_prints_nothing", reads_the_log },
};

static bool logs_as_usual(void)
{
	return !getenv("DAPL_DBG_TYPE") && !getenv("DAPL_DBG_LEVEL") && !getenv("DAPL_DBG_DEST") &&
	       !getenv("DAT_DBG_TYPE");
}

const char *why_left_out(const char *name)
{
	for (int i = 0; i < COUNT_OF(cases); i++)
		if (!fnmatch(cases[i].glob, name, 0) &&
		    (cases[i].reason != reads_the_log || !logs_as_usual()))
			return cases[i].reason;
	return NULL;
}
