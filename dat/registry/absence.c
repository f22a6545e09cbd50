/* Remembering the one name that a program has failed to open. */
#include "dat/registry/absence.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "dat/common/log.h"
#include "dat/common/netif.h"
#include "dat/registry/library.h"

enum state {
	NOTHING_ASKED,
	EXAMINING,
	UNTOLD, /* the rest is set, and constant */
	SETTLED,
};

static _Atomic enum state state;
static char wanted[DAT_NAME_MAX_LENGTH];
static struct netif absent;
static pid_t asker;

/* Without setting(), which would repeat the provider's warning of a bad value. */
static int64_t provider_classes(void)
{
	int64_t type, level;

	setting_parse(SETTING_DBG_TYPE, secure_getenv(setting_table[SETTING_DBG_TYPE].name), &type);
	setting_parse(SETTING_DBG_LEVEL, secure_getenv(setting_table[SETTING_DBG_LEVEL].name),
		      &level);
	return type | level;
}

/* Whether the log takes warnings, and has not already shown this as a probe. */
static bool is_news(bool by_provider)
{
	if (!by_provider)
		return !setting_logs(LOG_CLASS_PROBE);
	return (provider_classes() & (LOG_CLASS_WARNING | LOG_CLASS_PROBE)) == LOG_CLASS_WARNING;
}

/* Every other fault has been logged where it was met. */
static bool lacks_device(const struct catalog *catalog, const char *name)
{
	const struct conf_line *line = catalog_find(catalog, name, NULL);
	struct builtin builtin;

	if (!line && catalog_default(catalog, name, &builtin) != BUILTIN_NONE)
		line = &builtin.line;
	while (line && !line->is_default)
		line = catalog_find(catalog, name, line);
	return line &&
	       (library_kind(line) == LIBRARY_KIND_RDMA ||
		library_kind(line) == LIBRARY_KIND_TCP) &&
	       netif_lookup(line->ia_params, NETIF_ANY, &absent) == NETIF_NO_DEVICE;
}

static __attribute__((destructor)) void tell(void)
{
	if (atomic_exchange(&state, SETTLED) == UNTOLD && asker == getpid())
		log_warning("%s: %s; %s", wanted, absent.cause, absent.remedy);
}

void absence_dismiss(void)
{
	state = SETTLED;
}

void absence_note(const struct catalog *catalog, const char *name, bool by_provider)
{
	enum state found = NOTHING_ASKED;

	if (atomic_compare_exchange_strong(&state, &found, EXAMINING)) {
		bool untold = is_news(by_provider) && lacks_device(catalog, name);

		snprintf(wanted, sizeof(wanted), "%s", name);
		asker = getpid();
		found = EXAMINING;
		atomic_compare_exchange_strong(&state, &found, untold ? UNTOLD : SETTLED);
	} else if (found == UNTOLD && !strcmp(name, wanted)) {
		tell();
	} else if (found == UNTOLD) {
		absence_dismiss();
	}
}
