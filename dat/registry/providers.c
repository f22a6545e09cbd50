/* The provider tables that have been registered, each under an adapter's name. */
#include "dat/registry/providers.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "dat/common/status.h"

struct open_ia {
	struct open_ia *next;
	DAT_IA_HANDLE handle;
	struct registration *registration;
};

/*
 * Covers all changes here. It is recursive because a provider's init, which runs under it, adds its
 * table. Each list changes by a single store, so a forked child needs only a fresh lock.
 */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static struct open_ia *open_ias;
static const DAT_PROVIDER no_table;

struct registration *_Atomic registrations;
const DAT_PROVIDER *_Atomic fast_table = &no_table;

static void reset_lock(void)
{
	lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}

static __attribute__((constructor)) void prepare_for_fork(void)
{
	pthread_atfork(NULL, NULL, reset_lock);
}

static bool same_info(const DAT_PROVIDER_INFO *a, const DAT_PROVIDER_INFO *b)
{
	return !strcmp(a->ia_name, b->ia_name) && a->dapl_version_major == b->dapl_version_major &&
	       a->dapl_version_minor == b->dapl_version_minor &&
	       a->is_thread_safe == b->is_thread_safe;
}

/* A removed registration is found too, and is used again. */
static struct registration *find_registration(const DAT_PROVIDER_INFO *info)
{
	struct registration *each = registrations;

	while (each && !same_info(&each->info, info))
		each = each->next;
	return each;
}

static DAT_RETURN add_provider(const DAT_PROVIDER *provider, const DAT_PROVIDER_INFO *info)
{
	struct registration *registration = find_registration(info);

	if (registration && registration->table)
		return failure(DAT_PROVIDER_ALREADY_REGISTERED, DAT_NO_SUBTYPE);
	if (!registration) {
		registration = calloc(1, sizeof(*registration));
		if (!registration)
			return out_of(MEMORY);
		registration->info = *info;
		registration->next = registrations;
		registrations = registration;
	}
	registration->table = provider;
	return DAT_SUCCESS;
}

static DAT_RETURN remove_provider(const DAT_PROVIDER *provider, const DAT_PROVIDER_INFO *info)
{
	struct registration *registration = find_registration(info);

	if (!registration || registration->table != provider)
		return failure(DAT_PROVIDER_NOT_FOUND, DAT_NAME_NOT_REGISTERED);
	if (registration->users)
		return failure(DAT_PROVIDER_IN_USE, DAT_NO_SUBTYPE);
	registration->table = NULL;
	if (fast_table == provider)
		fast_table = &no_table;
	return DAT_SUCCESS;
}

static DAT_RETURN call_locked(DAT_RETURN (*change)(const DAT_PROVIDER *, const DAT_PROVIDER_INFO *),
			      const DAT_PROVIDER *provider, const DAT_PROVIDER_INFO *info)
{
	DAT_RETURN status;

	if (!provider)
		return bad_argument(1);
	if (!info || strnlen(info->ia_name, DAT_NAME_MAX_LENGTH) == DAT_NAME_MAX_LENGTH)
		return bad_argument(2);
	pthread_mutex_lock(&lock);
	status = change(provider, info);
	pthread_mutex_unlock(&lock);
	return status;
}

DAT_RETURN dat_registry_add_provider(const DAT_PROVIDER *provider, const DAT_PROVIDER_INFO *info)
{
	return call_locked(add_provider, provider, info);
}

DAT_RETURN dat_registry_remove_provider(const DAT_PROVIDER *provider, const DAT_PROVIDER_INFO *info)
{
	return call_locked(remove_provider, provider, info);
}

struct registration *providers_get(const char *name)
{
	struct registration *found = NULL;

	pthread_mutex_lock(&lock);
	/* Where a name is registered twice, the thread-safe table suits every caller. */
	for (struct registration *each = registrations; each; each = each->next)
		if (each->table && each->info.dapl_version_major == DAT_VERSION_MAJOR &&
		    !strcmp(each->info.ia_name, name) && (!found || each->info.is_thread_safe))
			found = each;
	if (found)
		found->users++;
	pthread_mutex_unlock(&lock);
	return found;
}

void providers_put(struct registration *registration)
{
	pthread_mutex_lock(&lock);
	registration->users--;
	pthread_mutex_unlock(&lock);
}

struct registration *providers_initialise(DAT_PROVIDER_INIT_FUNC init,
					  const DAT_PROVIDER_INFO *info, const char *parameter)
{
	struct registration *registration;

	pthread_mutex_lock(&lock);
	registration = providers_get(info->ia_name);
	if (!registration) {
		init(info, parameter);
		registration = providers_get(info->ia_name);
	}
	pthread_mutex_unlock(&lock);
	return registration;
}

/* The last two slots are optional, and are checked wherever they are used. */
static bool has_every_slot(const DAT_PROVIDER *table)
{
	void (*slot)(void);

	for (size_t offset = offsetof(DAT_PROVIDER, ia_open_func);
	     offset < offsetof(DAT_PROVIDER, ia_ha_related_func); offset += sizeof(slot)) {
		memcpy(&slot, (const char *)table + offset, sizeof(slot));
		if (!slot)
			return false;
	}
	return true;
}

bool providers_add_ia(DAT_IA_HANDLE ia, struct registration *registration)
{
	struct open_ia *record = malloc(sizeof(*record));

	if (!record)
		return false;
	pthread_mutex_lock(&lock);
	*record = (struct open_ia){ open_ias, ia, registration };
	atomic_signal_fence(memory_order_release);
	open_ias = record;
	if (has_every_slot(registration->table))
		fast_table = registration->table;
	pthread_mutex_unlock(&lock);
	return true;
}

void providers_remove_ia(DAT_IA_HANDLE ia)
{
	struct open_ia **oldest = NULL;

	pthread_mutex_lock(&lock);
	/* Another thread may already have opened a new IA at the closed one's address. */
	for (struct open_ia **link = &open_ias; *link; link = &(*link)->next)
		if ((*link)->handle == ia)
			oldest = link;
	if (oldest) {
		struct open_ia *record = *oldest;

		*oldest = record->next;
		record->registration->users--;
		free(record);
	}
	pthread_mutex_unlock(&lock);
}
