/* Listing, opening and closing adapters. */
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "dat/common/log.h"
#include "dat/common/shortage.h"
#include "dat/common/status.h"
#include "dat/registry/catalog.h"
#include "dat/registry/library.h"
#include "dat/registry/providers.h"

#define NOT_FOUND(subtype) DAT_FAILURE(DAT_PROVIDER_NOT_FOUND, subtype)

/* Read at first use, and constant from then on. */
static struct catalog *_Atomic catalog;

static __attribute__((constructor)) void choose_log_settings(void)
{
	log_follow_registry_settings();
}

static void log_problem(const char *problem, void *context)
{
	(void)context;
	log_error("%s", problem);
}

static DAT_RETURN report_shortage(int error, const char *action)
{
	log_system_failure(error, DAT_RESOURCE_MEMORY, action);
	return DAT_FAILURE(DAT_INSUFFICIENT_RESOURCES, DAT_RESOURCE_MEMORY);
}

/* A read that fails for want of resources is not kept, so that the next call can try again. */
static DAT_RETURN read_catalog(void)
{
	struct catalog *fresh, *none = NULL;
	int error;

	if (catalog)
		return DAT_SUCCESS;
	fresh = malloc(sizeof(*fresh));
	if (fresh)
		catalog_read(fresh);
	error = fresh ? fresh->error : ENOMEM;
	if (!fresh || is_shortage(error)) {
		free(fresh);
		return report_shortage(error, "read dat.conf");
	}
	if (!atomic_compare_exchange_strong(&catalog, &none, fresh)) {
		conf_free(&fresh->conf);
		free(fresh);
		return DAT_SUCCESS;
	}
	log_trace("adapters come from %s", fresh->path[0] ? fresh->path : "the built-in list");
	catalog_each_problem(fresh, log_problem, NULL);
	return DAT_SUCCESS;
}

/* Holds off cancellation while files are read and libraries loaded. */
static DAT_RETURN enter(int *cancel_state)
{
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, cancel_state);
	return read_catalog();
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

static DAT_RETURN fill_list(struct list_output *output)
{
	int shortage;

	take_shortage();
	catalog_each_listed(catalog, add_to_list, output);
	shortage = take_shortage();
	return shortage ? report_shortage(shortage, "look for adapters") : DAT_SUCCESS;
}

DAT_RETURN dat_registry_list_providers(DAT_COUNT capacity, DAT_COUNT *count,
				       DAT_PROVIDER_INFO *list[])
{
	struct list_output output = { .list = list, .capacity = list ? capacity : 0 };
	DAT_RETURN status;
	int cancel_state;

	if (!count)
		return BAD_ARGUMENT(2);
	status = enter(&cancel_state);
	if (status == DAT_SUCCESS)
		status = fill_list(&output);
	pthread_setcancelstate(cancel_state, NULL);
	if (status != DAT_SUCCESS)
		return status;
	*count = output.total;
	if (capacity <= 0)
		return BAD_ARGUMENT(1);
	if (!list || output.met_null)
		return BAD_ARGUMENT(3);
	if (*count > capacity)
		*count = capacity;
	return DAT_SUCCESS;
}

static DAT_RETURN load_line(const struct conf_line *line, struct registration **registration)
{
	struct library library = library_load(line);
	DAT_PROVIDER_INFO info = {
		.dapl_version_major = DAT_VERSION_MAJOR,
		.dapl_version_minor = DAT_VERSION_MINOR,
		.is_thread_safe = line->thread_safe ? DAT_TRUE : DAT_FALSE,
	};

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
	*registration = providers_initialise(library.init, &info, line->ia_params);
	if (*registration)
		return DAT_SUCCESS;
	if (is_shortage(errno))
		return report_shortage(errno, "register a provider");
	log_once(LOG_CLASS_WARNING, "%s: %s did not accept the parameter \"%s\"", line->name,
		 line->library, line->ia_params);
	return NOT_FOUND(DAT_NAME_NOT_REGISTERED);
}

static DAT_RETURN load_builtin(const char *name, struct registration **registration)
{
	enum builtin_match match;
	struct builtin builtin;
	int shortage;

	take_shortage();
	match = catalog_builtin(name, &builtin);
	shortage = take_shortage();
	if (shortage)
		return report_shortage(shortage, "look for the adapter's interface");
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
static DAT_RETURN load(const char *name, struct registration **registration)
{
	const struct conf_line *first = catalog_find(catalog, name, NULL);
	DAT_RETURN status = NOT_FOUND(DAT_NAME_NOT_REGISTERED);
	bool tried = false;

	if (!first)
		return load_builtin(name, registration);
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

static DAT_RETURN open_held(struct registration *registration, DAT_COUNT async_evd_qlen,
			    DAT_EVD_HANDLE *async_evd, DAT_IA_HANDLE *ia, bool thread_safe)
{
	const DAT_PROVIDER *table = registration->table;
	char *name = registration->info.ia_name;
	DAT_EVD_HANDLE given_evd = async_evd ? *async_evd : NULL;
	DAT_IA_HANDLE opened = DAT_HANDLE_NULL;
	DAT_RETURN status;

	if (!table->ia_open_func)
		return DAT_FAILURE(DAT_NOT_IMPLEMENTED, DAT_NO_SUBTYPE);
	status = table->ia_open_func(name, async_evd_qlen, async_evd, &opened);
	if (status != DAT_SUCCESS)
		return status;
	if (thread_safe && !is_thread_safe(registration, opened)) {
		log_once(LOG_CLASS_WARNING, "%s: the program needs a thread-safe provider", name);
		status = NOT_FOUND(DAT_THREAD_SAFETY_NOT_FOUND);
	} else if (!providers_remember(opened, registration)) {
		status = DAT_FAILURE(DAT_INSUFFICIENT_RESOURCES, DAT_RESOURCE_MEMORY);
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

DAT_RETURN dat_ia_openv(DAT_NAME_PTR name, DAT_COUNT async_evd_qlen, DAT_EVD_HANDLE *async_evd,
			DAT_IA_HANDLE *ia, DAT_UINT32 major, DAT_UINT32 minor,
			DAT_BOOLEAN thread_safe)
{
	struct registration *registration;
	DAT_RETURN status;
	int cancel_state;

	if (!name || strnlen(name, DAT_NAME_MAX_LENGTH) == DAT_NAME_MAX_LENGTH)
		return BAD_ARGUMENT(1);
	if (!ia)
		return BAD_ARGUMENT(4);
	if (major != DAT_VERSION_MAJOR || minor != DAT_VERSION_MINOR) {
		log_once(LOG_CLASS_WARNING,
			 "the program asks for DAT %u.%u, but libdat2 is 2.0 (libdat is 1.2)",
			 major, minor);
		return NOT_FOUND(major != DAT_VERSION_MAJOR ? DAT_MAJOR_NOT_FOUND
							    : DAT_MINOR_NOT_FOUND);
	}
	status = enter(&cancel_state);
	registration = status == DAT_SUCCESS ? providers_hold(catalog_plain_name(name)) : NULL;
	if (status == DAT_SUCCESS && !registration)
		status = load(catalog_plain_name(name), &registration);
	if (registration) {
		status = open_held(registration, async_evd_qlen, async_evd, ia, thread_safe);
		if (status != DAT_SUCCESS)
			providers_release(registration);
	}
	pthread_setcancelstate(cancel_state, NULL);
	return status;
}

DAT_RETURN dat_ia_close(DAT_IA_HANDLE ia, DAT_CLOSE_FLAGS flags)
{
	const DAT_PROVIDER *table = provider_of(ia);
	DAT_RETURN status;

	if (!table)
		return DAT_FAILURE(DAT_INVALID_HANDLE, DAT_INVALID_HANDLE_IA);
	if (!table->ia_close_func)
		return DAT_FAILURE(DAT_NOT_IMPLEMENTED, DAT_NO_SUBTYPE);
	status = table->ia_close_func(ia, flags);
	if (status == DAT_SUCCESS)
		providers_forget(ia);
	return status;
}
