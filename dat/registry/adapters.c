/* Listing, opening and closing adapters. */
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "dat/common/for_v1.h"
#include "dat/common/log.h"
#include "dat/common/netif.h"
#include "dat/common/provider_name.h"
#include "dat/common/shortage.h"
#include "dat/common/status.h"
#include "dat/registry/absence.h"
#include "dat/registry/library.h"
#include "dat/registry/listing.h"
#include "dat/registry/providers.h"

#define NOT_FOUND(subtype) failure(DAT_PROVIDER_NOT_FOUND, subtype)

enum api {
	API_2_0,
	API_1_2,
	APIS
};

/* Each is read at first use, and constant from then on. On most hosts they are one. */
static const struct catalog *_Atomic catalogs[APIS];

static __attribute__((constructor)) void choose_log_settings(void)
{
	settings_use_dat_dbg();
}

static void log_problem(const char *problem, void *context)
{
	(void)context;
	log_once(LOG_CLASS_ERROR, "%s", problem);
}

static DAT_RETURN report_shortage(int error, const char *action)
{
	log_system_failure(error, DAT_RESOURCE_MEMORY, action);
	return out_of(MEMORY);
}

/* A read that fails for want of resources is not kept, so that the next call can try again. */
static DAT_RETURN keep_catalog(enum api api, struct catalog *fresh)
{
	const struct catalog *none = NULL;
	int error = fresh->error;

	if (is_shortage(error) || !atomic_compare_exchange_strong(&catalogs[api], &none, fresh)) {
		conf_free(&fresh->conf);
		free(fresh);
		return is_shortage(error) ? report_shortage(error, "read dat.conf") : DAT_SUCCESS;
	}
	log_trace("adapters come from %s", fresh->path[0] ? fresh->path : "the built-in list");
	catalog_each_problem(fresh, log_problem, NULL);
	return DAT_SUCCESS;
}

static DAT_RETURN read_catalog(enum api api)
{
	const struct catalog *none = NULL;
	DAT_RETURN status = DAT_SUCCESS;
	struct catalog *fresh;

	if (catalogs[api])
		return DAT_SUCCESS;
	fresh = malloc(sizeof(*fresh));
	if (!fresh)
		return report_shortage(ENOMEM, "read dat.conf");
	if (api == API_1_2 && catalog_read_for_v1(fresh))
		return keep_catalog(API_1_2, fresh);
	if (catalogs[API_2_0]) {
		free(fresh);
	} else {
		catalog_read(fresh, NULL);
		status = keep_catalog(API_2_0, fresh);
	}
	atomic_compare_exchange_strong(&catalogs[api], &none, catalogs[API_2_0]);
	return status;
}

/* Holds off cancellation while files are read and libraries loaded. */
static DAT_RETURN enter_registry(enum api api, int *cancel_state)
{
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, cancel_state);
	return read_catalog(api);
}

struct list_output {
	DAT_PROVIDER_INFO **list;
	DAT_COUNT capacity, total;
	bool met_null;
};

static void add_to_list(const DAT_PROVIDER_INFO *info, void *context)
{
	struct list_output *output = context;
	DAT_COUNT index = output->total++;

	if (index >= output->capacity)
		return;
	if (output->list[index])
		*output->list[index] = *info;
	else
		output->met_null = true;
}

static DAT_RETURN fill_list(const struct catalog *catalog, struct list_output *output)
{
	int shortage = listing_each(catalog, add_to_list, output);

	return shortage ? report_shortage(shortage, "look for adapters") : DAT_SUCCESS;
}

static DAT_RETURN list_providers(enum api api, DAT_COUNT capacity, DAT_COUNT *count,
				 DAT_PROVIDER_INFO *list[])
{
	struct list_output output = { .list = list, .capacity = list ? capacity : 0 };
	DAT_RETURN status;
	int cancel_state;

	if (!count)
		return bad_argument(2);
	absence_dismiss();
	status = enter_registry(api, &cancel_state);
	if (status == DAT_SUCCESS)
		status = fill_list(catalogs[api], &output);
	pthread_setcancelstate(cancel_state, NULL);
	if (status != DAT_SUCCESS)
		return status;
	*count = output.total;
	if (capacity <= 0)
		return bad_argument(1);
	if (!list || output.met_null)
		return bad_argument(3);
	if (*count > capacity)
		*count = capacity;
	return DAT_SUCCESS;
}

DAT_RETURN dat_registry_list_providers(DAT_COUNT capacity, DAT_COUNT *count,
				       DAT_PROVIDER_INFO *list[])
{
	return list_providers(API_2_0, capacity, count, list);
}

DAT_RETURN redapl_list_providers_for_v1(DAT_COUNT capacity, DAT_COUNT *count,
					DAT_PROVIDER_INFO *list[])
{
	return list_providers(API_1_2, capacity, count, list);
}

static struct registration *init_provider(const struct library *library,
					  const DAT_PROVIDER_INFO *info, const char *parameter)
{
	struct registration *registration;
	char *extended;

	if (!library->stands_in_for)
		return providers_initialise(library->init, info, parameter);
	if (asprintf(&extended, "%s" STANDS_IN_FOR "%s", parameter, library->stands_in_for) < 0)
		return NULL;
	registration = providers_initialise(library->init, info, extended);
	free(extended);
	return registration;
}

static DAT_RETURN load_line(const struct conf_line *line, struct registration **registration)
{
	struct library library = library_load(line);
	DAT_PROVIDER_INFO info = {
		.dapl_version_major = DAT_VERSION_MAJOR,
		.dapl_version_minor = DAT_VERSION_MINOR,
		.is_thread_safe = line->thread_safe ? DAT_TRUE : DAT_FALSE,
	};

	if (library.port_error)
		return report_shortage(library.port_error, "open the RDMA device");
	/* A name keeps its provider for good, so one whose device may yet appear gets none. */
	if (library.init && library.is_fallback) {
		union address unused;
		DAT_RETURN status = netif_resolve(line->name, line->ia_params, NETIF_RDMA, &unused);

		if (status != DAT_SUCCESS)
			return status;
	}
	/* dlopen() does not set errno. */
	if (!library.init && lacks_descriptors(1))
		return report_shortage(errno, "load a provider");
	if (!library.init) {
		/* Without the name, so that a library missing from forty lines is said once. */
		log_once(LOG_CLASS_WARNING, "%s; install it, or correct dat.conf", library.error);
		return NOT_FOUND(library_kind(line) == LIBRARY_KIND_TOO_OLD
					 ? DAT_MAJOR_NOT_FOUND
					 : DAT_NAME_NOT_REGISTERED);
	}
	log_trace("%s: loaded a provider for %s \"%s\"", line->name, line->library,
		  line->ia_params);
	snprintf(info.ia_name, sizeof(info.ia_name), "%s", line->name);
	errno = 0;
	*registration = init_provider(&library, &info, line->ia_params);
	if (*registration)
		return DAT_SUCCESS;
	if (is_shortage(errno))
		return report_shortage(errno, "register a provider");
	log_once(LOG_CLASS_WARNING, "%s: %s did not accept the parameter \"%s\"", line->name,
		 line->library, line->ia_params);
	return NOT_FOUND(DAT_NAME_NOT_REGISTERED);
}

static DAT_RETURN load_builtin(const struct catalog *catalog, const char *name,
			       struct registration **registration)
{
	struct builtin builtin;
	enum builtin_match match = catalog_default(catalog, name, &builtin);

	if (builtin.shortage)
		return report_shortage(builtin.shortage, "look for the adapter's interface");
	switch (match) {
	case BUILTIN_PRESENT:
		return load_line(&builtin.line, registration);
	case BUILTIN_ABSENT:
		log_probe("%s: this host has no such interface or device", name);
		break;
	case BUILTIN_NONE:
		log_once(LOG_CLASS_WARNING, "%s: no such adapter%s%s; dat-info lists them", name,
			 catalog->path[0] ? " in " : "", catalog->path);
		break;
	}
	return NOT_FOUND(DAT_NAME_NOT_REGISTERED);
}

/* The first default line whose library loads serves the name. */
static DAT_RETURN load_adapter(const struct catalog *catalog, const char *name,
			       struct registration **registration)
{
	const struct conf_line *first = catalog_find(catalog, name, NULL);
	DAT_RETURN status = NOT_FOUND(DAT_NAME_NOT_REGISTERED);
	bool tried = false;

	if (!first)
		return load_builtin(catalog, name, registration);
	for (const struct conf_line *line = first; line && status != DAT_SUCCESS;
	     line = catalog_find(catalog, name, line)) {
		if (line->is_default)
			status = load_line(line, registration);
		tried |= line->is_default;
	}
	if (!tried)
		log_once(LOG_CLASS_WARNING, "%s:%u: %s is nondefault; make it default to use it",
			 catalog->path, first->number, name);
	return status;
}

/* A line's nonthreadsafe is often habit, so the provider has the last word. */
static bool is_thread_safe(const struct registration *registration, DAT_IA_HANDLE ia)
{
	DAT_PROVIDER_ATTR attr = { 0 };

	return registration->info.is_thread_safe ||
	       (!dat_ia_query(ia, NULL, 0, NULL, DAT_PROVIDER_FIELD_ALL, &attr) &&
		attr.is_thread_safe);
}

static DAT_RETURN open_ia(struct registration *registration, DAT_COUNT async_evd_qlen,
			  DAT_EVD_HANDLE *async_evd, DAT_IA_HANDLE *ia, bool thread_safe)
{
	const DAT_PROVIDER *table = registration->table;
	char *name = registration->info.ia_name;
	DAT_EVD_HANDLE given_evd = async_evd ? *async_evd : NULL;
	DAT_IA_HANDLE opened = DAT_HANDLE_NULL;
	DAT_RETURN status;

	if (!table->ia_open_func)
		return not_implemented();
	status = table->ia_open_func(name, async_evd_qlen, async_evd, &opened);
	if (status != DAT_SUCCESS)
		return status;
	if (thread_safe && !is_thread_safe(registration, opened)) {
		log_once(LOG_CLASS_WARNING, "%s: the program needs a thread-safe provider", name);
		status = NOT_FOUND(DAT_THREAD_SAFETY_NOT_FOUND);
	} else if (!providers_add_ia(opened, registration)) {
		status = out_of(MEMORY);
	} else {
		*ia = opened;
		return DAT_SUCCESS;
	}
	if (table->ia_close_func)
		table->ia_close_func(opened, DAT_CLOSE_ABRUPT_FLAG);
	if (async_evd)
		*async_evd = given_evd;
	return status;
}

static DAT_RETURN open_by_name(enum api api, DAT_NAME_PTR name, DAT_COUNT async_evd_qlen,
			       DAT_EVD_HANDLE *async_evd, DAT_IA_HANDLE *ia, DAT_UINT32 major,
			       DAT_UINT32 minor, DAT_BOOLEAN thread_safe)
{
	struct registration *registration;
	DAT_RETURN status;
	int cancel_state;

	if (!name || strnlen(name, DAT_NAME_MAX_LENGTH) == DAT_NAME_MAX_LENGTH)
		return bad_argument(1);
	if (!ia)
		return bad_argument(4);
	if (major != DAT_VERSION_MAJOR || minor != DAT_VERSION_MINOR) {
		log_once(LOG_CLASS_WARNING,
			 "the program asks for DAT %u.%u, but libdat2 is 2.0 (libdat is 1.2)",
			 major, minor);
		return NOT_FOUND(major != DAT_VERSION_MAJOR ? DAT_MAJOR_NOT_FOUND
							    : DAT_MINOR_NOT_FOUND);
	}
	status = enter_registry(api, &cancel_state);
	registration = status == DAT_SUCCESS ? providers_get(catalog_strip_ro_aware(name)) : NULL;
	if (status == DAT_SUCCESS && !registration)
		status = load_adapter(catalogs[api], catalog_strip_ro_aware(name), &registration);
	if (registration) {
		status = open_ia(registration, async_evd_qlen, async_evd, ia, thread_safe);
		if (status != DAT_SUCCESS)
			providers_put(registration);
	}
	if (status == DAT_SUCCESS)
		absence_dismiss();
	else if (catalogs[api])
		absence_note(catalogs[api], catalog_strip_ro_aware(name), registration);
	pthread_setcancelstate(cancel_state, NULL);
	return status;
}

DAT_RETURN dat_ia_openv(DAT_NAME_PTR name, DAT_COUNT async_evd_qlen, DAT_EVD_HANDLE *async_evd,
			DAT_IA_HANDLE *ia, DAT_UINT32 major, DAT_UINT32 minor,
			DAT_BOOLEAN thread_safe)
{
	return open_by_name(API_2_0, name, async_evd_qlen, async_evd, ia, major, minor,
			    thread_safe);
}

DAT_RETURN redapl_ia_open_for_v1(DAT_NAME_PTR name, DAT_COUNT async_evd_qlen,
				 DAT_EVD_HANDLE *async_evd, DAT_IA_HANDLE *ia,
				 DAT_BOOLEAN thread_safe)
{
	return open_by_name(API_1_2, name, async_evd_qlen, async_evd, ia, DAT_VERSION_MAJOR,
			    DAT_VERSION_MINOR, thread_safe);
}

DAT_RETURN dat_ia_close(DAT_IA_HANDLE ia, DAT_CLOSE_FLAGS flags)
{
	const DAT_PROVIDER *table = provider_of(ia);
	DAT_RETURN status;

	if (!table)
		return bad_handle(IA);
	if (!table->ia_close_func)
		return not_implemented();
	status = table->ia_close_func(ia, flags);
	if (status == DAT_SUCCESS)
		providers_remove_ia(ia);
	return status;
}
