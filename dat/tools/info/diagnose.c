/* Opens an adapter, or finds out why it cannot be used. */
#include "dat/tools/info/diagnose.h"

#include <string.h>
#include <sys/resource.h>

#include "dat/common/netif.h"
#include "dat/registry/library.h"

/* An MPI rank registers about this much before it sends anything. */
#define ENOUGH_LOCKED_MIB 32
#define ENOUGH_LOCKED	  ((size_t)ENOUGH_LOCKED_MIB << 20)

/* Returns false, as each check below does when it has found a fault. */
__attribute__((format(printf, 4, 5))) static bool
fail(struct diagnosis *diagnosis, const char *status, const char *remedy, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(diagnosis->cause, sizeof(diagnosis->cause), format, arguments);
	va_end(arguments);
	diagnosis->status = status;
	diagnosis->remedy = remedy;
	return false;
}

static bool choose_builtin(const struct catalog *catalog, const char *name,
			   struct diagnosis *diagnosis)
{
	enum builtin_match match = catalog_default(catalog, name, &diagnosis->builtin);

	if (match == BUILTIN_PRESENT) {
		diagnosis->line = &diagnosis->builtin.line;
		return true;
	}
	if (catalog->error)
		return fail(diagnosis, "no-file", "mend the file, or DAT_OVERRIDE if that names it",
			    "cannot read %s: %s", catalog->path, strerror(catalog->error));
	if (match == BUILTIN_ABSENT)
		return fail(diagnosis, STATUS_NO_DEVICE,
			    "load the device's driver, or choose an adapter that dat-info lists",
			    "this host has no such interface or device");
	if (!catalog->path[0])
		return fail(diagnosis, "no-file",
			    "write /etc/dat.conf, starting from dat-info --conf",
			    "there is no dat.conf, and the name is not a built-in one");
	return fail(diagnosis, "no-entry", "add a line for it, like those of dat-info --conf",
		    "%s has no valid line of this name", catalog->path);
}

/* As the registry chooses: the first default line whose library loads, or else the last. */
static bool choose_line(const struct catalog *catalog, const char *name,
			struct diagnosis *diagnosis)
{
	const struct conf_line *first = catalog_find(catalog, name, NULL);

	if (!first)
		return choose_builtin(catalog, name, diagnosis);
	for (const struct conf_line *line = first; line; line = catalog_find(catalog, name, line))
		if (line->is_default && !(diagnosis->line && library_load(diagnosis->line).init))
			diagnosis->line = line;
	return diagnosis->line || fail(diagnosis, "no-entry", "change nondefault to default",
				       "%s:%u is nondefault", catalog->path, first->number);
}

static bool check_interface(struct diagnosis *diagnosis, enum netif_kind kind)
{
	static const char *const statuses[] = {
		[NETIF_BAD_PARAMETER] = "bad-parameter", [NETIF_NO_DEVICE] = STATUS_NO_DEVICE,
		[NETIF_PORT_DOWN] = "port-down",	 [NETIF_NO_ADDRESS] = "no-address",
		[NETIF_NOT_RDMA] = "not-rdma",		 [NETIF_NO_RESOURCES] = "open-failed",
	};
	struct netif netif;
	enum netif_fault fault = netif_lookup(diagnosis->line->ia_params, kind, &netif);

	/* What is wrong with a port's interface is nothing to scm and ucm. */
	if (fault && kind == NETIF_RDMA && library_load(diagnosis->line).needs_no_address &&
	    (fault != NETIF_PORT_DOWN || netif.port_active))
		return true;
	return !fault || fail(diagnosis, statuses[fault], netif.remedy, "%s", netif.cause);
}

static bool check_library(struct diagnosis *diagnosis)
{
	struct library library = library_load(diagnosis->line);

	return library.init || library.port_error ||
	       fail(diagnosis, "no-library",
		    "install it, or name " LIBRARY_RDMACM " or " LIBRARY_TCP " in dat.conf", "%s",
		    library.error);
}

/* 0 if the limit is high enough. */
static unsigned long low_memlock_bytes(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_MEMLOCK, &limit) || limit.rlim_cur >= ENOUGH_LOCKED)
		return 0;
	return limit.rlim_cur ? limit.rlim_cur : 1;
}

static bool fail_memlock(struct diagnosis *diagnosis)
{
	return fail(diagnosis, "low-memlock",
		    "set memlock to unlimited in /etc/security/limits.conf, or "
		    "LimitMEMLOCK=infinity for a service",
		    "ulimit -l is %lu KiB, and %d MiB cannot be registered",
		    low_memlock_bytes() / 1024, ENOUGH_LOCKED_MIB);
}

/* A low limit does not bind a privileged process, so only trying tells. */
static bool can_register_enough(DAT_IA_HANDLE ia)
{
	static char buffer[ENOUGH_LOCKED];
	DAT_REGION_DESCRIPTION region = { .for_va = buffer };
	DAT_LMR_CONTEXT key;
	DAT_LMR_HANDLE lmr;
	DAT_PZ_HANDLE pz;
	bool registered = false;

	if (!dat_pz_create(ia, &pz)) {
		registered = !dat_lmr_create(ia, DAT_MEM_TYPE_VIRTUAL, region, ENOUGH_LOCKED, pz,
					     DAT_MEM_PRIV_ALL_FLAG, DAT_VA_TYPE_VA, &lmr, &key,
					     NULL, NULL, NULL);
		if (registered)
			dat_lmr_free(lmr);
		dat_pz_free(pz);
	}
	return registered;
}

static bool check_open(struct diagnosis *diagnosis, bool locks_memory)
{
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	DAT_RETURN status =
		dat_ia_open((DAT_NAME_PTR)diagnosis->line->name, 8, &async_evd, &diagnosis->ia);
	const char *type;
	const char *subtype;

	if (status == DAT_SUCCESS)
		return !locks_memory || !low_memlock_bytes() ||
		       can_register_enough(diagnosis->ia) || fail_memlock(diagnosis);
	/* The limit is low on most hosts, so a failure to open is not enough to blame it. */
	dat_strerror(status, &type, &subtype);
	return fail(
		diagnosis, "open-failed",
		"see the provider's message on stderr; DAT_DBG_TYPE=15 DAPL_DBG_TYPE=15 shows more",
		"dat_ia_open gave %s %s", type, subtype);
}

void diagnose(const struct catalog *catalog, const char *name, struct diagnosis *diagnosis)
{
	enum library_kind kind;

	*diagnosis = (struct diagnosis){ .status = "ok" };
	if (!choose_line(catalog, catalog_strip_ro_aware(name), diagnosis))
		return;
	/* What another vendor's parameter means is that vendor's business. */
	kind = library_kind(diagnosis->line);
	if (kind == LIBRARY_KIND_RDMA && !check_interface(diagnosis, NETIF_RDMA))
		return;
	if (kind == LIBRARY_KIND_TCP && !check_interface(diagnosis, NETIF_ANY))
		return;
	if (check_library(diagnosis) && check_open(diagnosis, kind != LIBRARY_KIND_TCP))
		diagnosis->open_mpi = open_mpi_sight(catalog, name, diagnosis->ia);
}
