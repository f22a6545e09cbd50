/* libdat2.so.2 through its API, with the mock provider and the lines of conf/mock.conf. */
#include <dat2/dat_ib_extensions.h>
#include <dat2/dat_registry.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "dat/common/status.h"
#include "test/fixture/check.h"
#include "test/registry/mock.h"

#define NOT_FOUND(subtype) failure(DAT_PROVIDER_NOT_FOUND, subtype)

DAT_RETURN dats_get_ia_handle(DAT_IA_HANDLE handle, DAT_IA_HANDLE *ia);

static DAT_RETURN open_and_close(char *name, DAT_UINT32 major, DAT_UINT32 minor, DAT_BOOLEAN safe)
{
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	DAT_IA_HANDLE ia;
	DAT_RETURN status = dat_ia_openv(name, 8, &async_evd, &ia, major, minor, safe);

	return status ? status : dat_ia_close(ia, DAT_CLOSE_ABRUPT_FLAG);
}

static DAT_RETURN try_open(char *name)
{
	return open_and_close(name, 2, 0, DAT_FALSE);
}

TEST(registry, listing)
{
	DAT_PROVIDER_INFO infos[32];
	DAT_PROVIDER_INFO *list[32];
	DAT_COUNT total = 0;
	DAT_COUNT count;

	for (int i = 0; i < 32; i++)
		list[i] = &infos[i];
	CHECK_EQ(dat_registry_list_providers(0, &total, NULL), bad_argument(1));
	CHECK_OK(dat_registry_list_providers(32, &count, list));
	CHECK(count == total && total > 8);
	memset(infos, 0, sizeof(infos));
	CHECK_OK(dat_registry_list_providers(2, &count, list));
	CHECK(count == 2 && !infos[2].ia_name[0]);
	CHECK(!strcmp(infos[0].ia_name, "plain") && !strcmp(infos[1].ia_name, "once"));
	CHECK_EQ(mock.inits, 0);

	CHECK_EQ(dat_registry_list_providers(-1, &count, list), bad_argument(1));
	CHECK_EQ(dat_registry_list_providers(2, NULL, list), bad_argument(2));
	CHECK_EQ(dat_registry_list_providers(2, &count, NULL), bad_argument(3));
	list[1] = NULL;
	CHECK_EQ(dat_registry_list_providers(2, &count, list), bad_argument(3));
}

TEST(registry, init_runs_once_for_a_name)
{
	CHECK_OK(try_open("once"));
	CHECK_OK(try_open("RO_AWARE_once"));
	CHECK_EQ(mock.inits, 1);
	CHECK_TEXT(mock.parameter, "its parameter");
	CHECK_TEXT(mock.opened, "once");
}

TEST(registry, the_first_line_that_loads_wins)
{
	CHECK_OK(try_open("twice"));
	CHECK_TEXT(mock.parameter, "second");
	CHECK_OK(try_open("tcp-lo"));
	CHECK_TEXT(mock.parameter, "beats the built-in name");
}

TEST(registry, names_that_do_not_open)
{
	static char *const names[] = { "unknown",
				       "",
				       "spare",
				       "kernel",
				       "missing",
				       "impostor",
				       "refusing",
				       "ofa-v2-nosuch0",
				       "ofa-v2-nosuch0-1u",
				       "tcp-nosuch0",
				       "tcp-",
				       "ofa-v2-" };

	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++)
		CHECK_EQ(try_open(names[i]), NOT_FOUND(DAT_NAME_NOT_REGISTERED));
}

TEST(registry, versions)
{
	CHECK_EQ(try_open("foreign-1.2"), NOT_FOUND(DAT_MAJOR_NOT_FOUND));
	CHECK_EQ(mock.inits, 0);
	CHECK_EQ(open_and_close("plain", 1, 2, DAT_FALSE), NOT_FOUND(DAT_MAJOR_NOT_FOUND));
	CHECK_EQ(open_and_close("plain", 2, 1, DAT_FALSE), NOT_FOUND(DAT_MINOR_NOT_FOUND));
}

TEST(registry, thread_safety)
{
	CHECK_OK(try_open("safe-line"));
	CHECK_OK(open_and_close("safe-line", 2, 0, DAT_TRUE));
	CHECK_OK(open_and_close("plain", 2, 0, DAT_TRUE));
	CHECK_OK(try_open("unsafe"));
	mock.closes = 0;
	CHECK_EQ(open_and_close("unsafe", 2, 0, DAT_TRUE), NOT_FOUND(DAT_THREAD_SAFETY_NOT_FOUND));
	CHECK_EQ(mock.closes, 1);
}

TEST(registry, bad_arguments_to_open)
{
	char long_name[DAT_NAME_MAX_LENGTH + 1] = "";
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	DAT_IA_HANDLE ia = DAT_HANDLE_NULL;

	memset(long_name, 'n', DAT_NAME_MAX_LENGTH);
	CHECK_EQ(try_open(NULL), bad_argument(1));
	CHECK_EQ(try_open(long_name), bad_argument(1));
	CHECK_EQ(dat_ia_open("plain", 8, &async_evd, NULL), bad_argument(4));
	CHECK_EQ(dat_ia_open("plain", 0, &async_evd, &ia), bad_argument(2));
	CHECK_EQ(ia, NULL);
}

TEST(registry, bad_handles_name_their_type)
{
	static void *zeros[4];
	static void *stray[4] = { zeros };
	DAT_HANDLE bad[] = { NULL, (void *)1, (void *)65535, (void *)-1, zeros, stray };
	DAT_DTO_COOKIE cookie = { 0 };

#define REFUSES(call, subtype)                                                                     \
	CHECK_EQ(call, failure(DAT_INVALID_HANDLE, DAT_INVALID_HANDLE##subtype))
	CHECK_OK(try_open("plain"));
	for (size_t i = 0; i < sizeof(bad) / sizeof(*bad); i++) {
		REFUSES(dat_ia_close(bad[i], DAT_CLOSE_ABRUPT_FLAG), _IA);
		REFUSES(dat_pz_create(bad[i], NULL), _IA);
		REFUSES(dats_get_ia_handle(bad[i], NULL), _IA);
		REFUSES(dat_rmr_create(bad[i], NULL), _PZ);
		REFUSES(dat_lmr_free(bad[i]), _LMR);
		REFUSES(dat_rmr_free(bad[i]), _RMR);
		REFUSES(dat_evd_dequeue(bad[i], NULL), 1);
		REFUSES(dat_cno_free(bad[i]), _CNO);
		REFUSES(dat_ep_post_send(bad[i], 0, NULL, cookie, 0), _EP);
		REFUSES(dat_srq_free(bad[i]), _SRQ);
		REFUSES(dat_psp_free(bad[i]), _PSP);
		REFUSES(dat_rsp_free(bad[i]), _RSP);
		REFUSES(dat_csp_free(bad[i]), _CSP);
		REFUSES(dat_cr_handoff(bad[i], 1), _CR);
		REFUSES(dat_get_handle_type(bad[i], NULL), 1);
		REFUSES(dat_ib_print_counters(bad[i], 0, 0), 1);
	}
	CHECK_EQ(mock.call, NULL);
}

TEST(registry, calls_reach_the_provider)
{
	DAT_DTO_COOKIE cookie = { 0 };
	DAT_IA_HANDLE same;

	CHECK_OK(try_open("plain"));
	mock.reply = DAT_QUEUE_FULL;
	CHECK_EQ(dat_pz_free(mock_handle()), DAT_QUEUE_FULL);
	CHECK_EQ(DAT_PZ_FREE(mock_handle()), DAT_QUEUE_FULL);
	CHECK_EQ(dat_ib_post_cmp_and_swap(mock_handle(), 77, 1, NULL, cookie, NULL, 0),
		 DAT_QUEUE_FULL);
	CHECK(mock.flags == DAT_IB_CMP_AND_SWAP_OP && mock.value == 77);
	CHECK_EQ(DAT_GET_TYPE(dat_csp_free(mock_handle())), DAT_NOT_IMPLEMENTED);
	CHECK_OK(dats_get_ia_handle(mock_handle(), &same));
	CHECK_EQ(same, mock_handle());
}

TEST(registry, adding_and_removing)
{
	DAT_PROVIDER *table = DAT_HANDLE_TO_PROVIDER(mock_handle());
	DAT_PROVIDER_INFO info = { "added", 2, 0, DAT_FALSE };
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	DAT_IA_HANDLE ia;

	CHECK_EQ(dat_registry_add_provider(NULL, &info), bad_argument(1));
	CHECK_EQ(dat_registry_add_provider(table, NULL), bad_argument(2));
	for (int round = 0; round < 2; round++) {
		CHECK_OK(dat_registry_add_provider(table, &info));
		CHECK_EQ(DAT_GET_TYPE(dat_registry_add_provider(table, &info)),
			 DAT_PROVIDER_ALREADY_REGISTERED);
		CHECK(dat_ia_open("added", 0, &async_evd, &ia) != DAT_SUCCESS);
		CHECK_OK(dat_ia_open("added", 8, &async_evd, &ia));
		CHECK(dat_ia_close(ia, DAT_CLOSE_GRACEFUL_FLAG) != DAT_SUCCESS);
		CHECK_EQ(DAT_GET_TYPE(dat_registry_remove_provider(table, &info)),
			 DAT_PROVIDER_IN_USE);
		CHECK_OK(dat_ia_close(ia, DAT_CLOSE_ABRUPT_FLAG));
		CHECK_OK(dat_registry_remove_provider(table, &info));
		CHECK_EQ(DAT_GET_TYPE(dat_registry_remove_provider(table, &info)),
			 DAT_PROVIDER_NOT_FOUND);
		CHECK_EQ(DAT_GET_TYPE(try_open("added")), DAT_PROVIDER_NOT_FOUND);
	}
}

TEST(registry, open_query)
{
	DAT_IA_ATTR attr = { 0 };
	DAT_IA_HANDLE ia;

	CHECK_OK(dat_ib_open_query("plain", &ia, DAT_IA_FIELD_IA_VENDOR_ATTR, &attr, 0, NULL));
	CHECK(attr.max_eps && !strcmp(mock.mask, "DAT_IA_FIELD_IA_VENDOR_ATTR") && !mock.closes);
	CHECK_OK(dat_ib_close_query(ia));
	mock.reply = bad_argument(4);
	CHECK_EQ(dat_ib_open_query("plain", &ia, 0, NULL, 0, NULL), mock.reply);
	CHECK_EQ(mock.closes, 2);
	CHECK_EQ(DAT_GET_TYPE(dat_ib_open_query("unknown", &ia, 0, NULL, 0, NULL)),
		 DAT_PROVIDER_NOT_FOUND);
	CHECK_EQ(DAT_GET_TYPE(dat_ib_open_query("plain", NULL, 0, NULL, 0, NULL)),
		 DAT_INVALID_PARAMETER);
}

static DAT_HA_RELATIONSHIP relationship(char *first, char *second)
{
	DAT_HA_RELATIONSHIP answer = DAT_HA_EXTENSION_BASE;

	CHECK_OK(dat_registry_providers_related(first, second, &answer));
	return answer;
}

TEST(registry, providers_related)
{
	DAT_HA_RELATIONSHIP answer;

	CHECK_EQ(relationship("plain", "once"), DAT_HA_FALSE);
	CHECK_EQ(relationship("ha-left-n", "ha-right-n"), DAT_HA_TRUE);
	CHECK_EQ(relationship("ha-left-n", "plain"), DAT_HA_CONFLICTING);
	CHECK_EQ(relationship("ha-left-n", "ha-mute"), DAT_HA_UNKNOWN);
	CHECK_EQ(mock.closes, 8);
	CHECK_EQ(DAT_GET_TYPE(dat_registry_providers_related("plain", "unknown", &answer)),
		 DAT_PROVIDER_NOT_FOUND);
	CHECK_EQ(dat_registry_providers_related("plain", NULL, &answer), bad_argument(2));
	CHECK_EQ(dat_registry_providers_related("plain", "once", NULL), bad_argument(3));
}

TEST(registry, every_return_value_has_a_name)
{
	const char *type;
	const char *subtype;

	for (DAT_RETURN t = 0; t <= DAT_COMM_NOT_SUPPORTED; t += DAT_ABORT)
		for (DAT_RETURN s = 1; s <= DAT_THREAD_SAFETY_NOT_FOUND; s++) {
			CHECK_OK(dat_strerror(t, &type, NULL));
			CHECK_OK(dat_strerror(failure(t, s), &type, &subtype));
			CHECK(!strncmp(type, "DAT_", 4) && !strncmp(subtype, "DAT_", 4));
		}
	CHECK_OK(dat_strerror(failure(DAT_NOT_IMPLEMENTED, DAT_INVALID_ARG10), &type, &subtype));
	CHECK(!strcmp(type, "DAT_NOT_IMPLEMENTED") && !strcmp(subtype, "DAT_INVALID_ARG10"));
	CHECK_OK(dat_strerror_extension(DAT_IB_ERR, &type));
	CHECK_TEXT(type, "DAT_IB_ERR");
	CHECK_EQ(dat_strerror(0x0123ffff, &type, &subtype), bad_argument(1));
	CHECK(strstr(type, "unknown") && strstr(subtype, "unknown"));
	CHECK_EQ(dat_strerror(DAT_ABORT, NULL, NULL), bad_argument(2));
	CHECK_EQ(dat_strerror_extension((DAT_IB_RETURN)0x01230000, &type), bad_argument(1));
}

TEST(registry, every_extension_status_has_a_name)
{
	const char *name;

	CHECK_OK(dat_strerror_ext_status(DAT_OP_SUCCESS, &name));
	CHECK_TEXT(name, " ");
	CHECK_OK(dat_strerror_ext_status(DAT_IB_OP_ERR, &name));
	CHECK_TEXT(name, "DAT_IB_OP_ERR");
	CHECK_OK(dat_strerror_ext_status(DAT_IB_COLL_COMP_ERR, &name));
	CHECK_TEXT(name, "DAT_IB_COLL_COMP_ERR");
	CHECK_EQ(dat_strerror_ext_status(DAT_IB_COLL_COMP_ERR + 1, &name), DAT_INVALID_PARAMETER);
	CHECK_TEXT(name, "unknown status");
}

static atomic_bool stopping;
static atomic_int busy_failures;

static void *open_until_stopped(void *unused)
{
	do
		busy_failures += try_open("busy") != DAT_SUCCESS;
	while (!stopping);
	return NULL;
}

/* Sanitizers' allocators do not survive such forks, so the child takes only the registry's lock. */
static int child_can_lock(void)
{
	DAT_PROVIDER_INFO info = { "never added", 2, 0, DAT_FALSE };
	pid_t child = fork();
	int status;

	if (!child) {
		alarm(20);
		_exit(!dat_registry_remove_provider(DAT_HANDLE_TO_PROVIDER(mock_handle()), &info));
	}
	return waitpid(child, &status, 0) == child && !status;
}

TEST(registry, threads_and_forks)
{
	pthread_t threads[3];

	for (int i = 0; i < 3; i++)
		pthread_create(&threads[i], NULL, open_until_stopped, NULL);
	for (int i = 0; i < 50; i++)
		CHECK(child_can_lock());
	stopping = true;
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
	CHECK_EQ(busy_failures, 0);
	CHECK_EQ(mock.inits, 1);
}

int main(int argc, char **argv)
{
	return run_tests(&(struct run_options){ .globs = argv + (argc > 0) });
}
