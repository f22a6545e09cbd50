/* Tells our libraries' calls from others', logs them, and picks the one that fails. */
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "test/fault/interposer/wrap.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool interposing, exposing, struck;
static struct call_log *call_log;
static struct call_site doomed; /* its calls count down */

void start_interposing(void)
{
	interposing = true;
}

void expose_calls(bool exposed)
{
	exposing = exposed;
}

void log_calls(struct call_log *log)
{
	call_log = log;
}

void plan_fault(const struct call_site *site, int call)
{
	doomed = *site;
	doomed.calls = call;
}

bool fault_has_struck(void)
{
	return struck;
}

/* Turns the address in site->offset into a library and an offset in it. */
static int place_in_library(struct dl_phdr_info *library, size_t size, void *argument)
{
	const char *name = strrchr(library->dlpi_name, '/');
	struct call_site *site = argument;
	uintptr_t offset = site->offset - library->dlpi_addr;

	(void)size;
	if (!name || (strncmp(name, "/libdat", 7) && strncmp(name, "/libdapl", 8)))
		return 0;
	for (int i = 0; i < library->dlpi_phnum; i++) {
		if (offset - library->dlpi_phdr[i].p_vaddr < library->dlpi_phdr[i].p_memsz) {
			strncpy(site->library, name + 1, sizeof(site->library) - 1);
			site->offset = offset;
			return 1;
		}
	}
	return 0;
}

bool is_ours(const void *caller)
{
	struct call_site site = { .offset = (uintptr_t)caller };

	return interposing && dl_iterate_phdr(place_in_library, &site);
}

static bool same_site(const struct call_site *a, const struct call_site *b)
{
	return a->offset == b->offset && a->function == b->function &&
	       !strcmp(a->library, b->library);
}

void note_call(struct call_log *log, const struct call_site *site)
{
	int i = 0;

	while (i < log->count && !same_site(&log->sites[i], site))
		i++;
	if (i == sizeof(log->sites) / sizeof(*site))
		abort();
	if (i == log->count)
		log->sites[log->count++] = *site;
	log->sites[i].calls++;
}

bool fault_strikes(const char *function, const void *caller, int error)
{
	struct call_site site = { .function = function, .offset = (uintptr_t)caller };
	bool strikes;

	pass_gate(function, caller);
	if (!exposing || !dl_iterate_phdr(place_in_library, &site))
		return false;
	pthread_mutex_lock(&lock);
	if (call_log)
		note_call(call_log, &site);
	strikes = same_site(&site, &doomed) && --doomed.calls == 0;
	pthread_mutex_unlock(&lock);
	if (strikes) {
		struck = true;
		errno = error;
	}
	return strikes;
}
