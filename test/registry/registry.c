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
#include "test/registry/mock.h"
#include "test/registry/suite.h"

#define OK(call)	   CU_ASSERT_EQUAL(call, DAT_SUCCESS)
#define NOT_FOUND(subtype) DAT_FAILURE(DAT_PROVIDER_NOT_FOUND, subtype)
#define BAD_ARGUMENT(n)	   DAT_FAILURE(DAT_INVALID_PARAMETER, DAT_INVALID_ARG##n)

DAT_RETURN dats_get_ia_handle(DAT_IA_HANDLE handle, DAT_IA_HANDLE *ia);

static void reset(void)
{
	memset(&mock, 0, sizeof(mock));
}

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

static void listing(void)
{
	DAT_PROVIDER_INFO infos[32];
	DAT_PROVIDER_INFO *list[32];
	DAT_COUNT total = 0;
	DAT_COUNT count;

	for (int i = 0; i < 32; i++)
		list[i] = &infos[i];
	CU_ASSERT_EQUAL(dat_registry_list_providers(0, &total, NULL), BAD_ARGUMENT(1));
	OK(dat_registry_list_providers(32, &count, list));
	CU_ASSERT(count == total && total > 8);
	memset(infos, 0, sizeof(infos));
	OK(dat_registry_list_providers(2, &count, list));
	CU_ASSERT(count == 2 && !infos[2].ia_name[0]);
	CU_ASSERT(!strcmp(infos[0].ia_name, "plain") && !strcmp(infos[1].ia_name, "once"));
	CU_ASSERT_EQUAL(mock.inits, 0);

	CU_ASSERT_EQUAL(dat_registry_list_providers(-1, &count, list), BAD_ARGUMENT(1));
	CU_ASSERT_EQUAL(dat_registry_list_providers(2, NULL, list), BAD_ARGUMENT(2));
	CU_ASSERT_EQUAL(dat_registry_list_providers(2, &count, NULL), BAD_ARGUMENT(3));
	list[1] = NULL;
	CU_ASSERT_EQUAL(dat_registry_list_providers(2, &count, list), BAD_ARGUMENT(3));
}

static void init_runs_once_for_a_name(void)
{
	OK(try_open("once"));
	OK(try_open("RO_AWARE_once"));
	CU_ASSERT_EQUAL(mock.inits, 1);
	CU_ASSERT_STRING_EQUAL(mock.parameter, "its parameter");
	CU_ASSERT_STRING_EQUAL(mock.opened, "once");
}

static void the_first_line_that_loads_wins(void)
{
	OK(try_open("twice"));
	CU_ASSERT_STRING_EQUAL(mock.parameter, "second");
	OK(try_open("tcp-lo"));
	CU_ASSERT_STRING_EQUAL(mock.parameter, "beats the built-in name");
}

static void names_that_do_not_open(void)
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
		CU_ASSERT_EQUAL(try_open(names[i]), NOT_FOUND(DAT_NAME_NOT_REGISTERED));
}

static void versions(void)
{
	CU_ASSERT_EQUAL(try_open("foreign-1.2"), NOT_FOUND(DAT_MAJOR_NOT_FOUND));
	CU_ASSERT_EQUAL(mock.inits, 0);
	CU_ASSERT_EQUAL(open_and_close("plain", 1, 2, DAT_FALSE), NOT_FOUND(DAT_MAJOR_NOT_FOUND));
	CU_ASSERT_EQUAL(open_and_close("plain", 2, 1, DAT_FALSE), NOT_FOUND(DAT_MINOR_NOT_FOUND));
}

static void thread_safety(void)
{
	OK(try_open("safe-line"));
	OK(open_and_close("safe-line", 2, 0, DAT_TRUE));
	OK(open_and_close("plain", 2, 0, DAT_TRUE));
	OK(try_open("unsafe"));
	mock.closes = 0;
	CU_ASSERT_EQUAL(open_and_close("unsafe", 2, 0, DAT_TRUE),
			NOT_FOUND(DAT_THREAD_SAFETY_NOT_FOUND));
	CU_ASSERT_EQUAL(mock.closes, 1);
}

static void bad_arguments_to_open(void)
{
	char long_name[DAT_NAME_MAX_LENGTH + 1] = "";
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	DAT_IA_HANDLE ia = DAT_HANDLE_NULL;

	memset(long_name, 'n', DAT_NAME_MAX_LENGTH);
	CU_ASSERT_EQUAL(try_open(NULL), BAD_ARGUMENT(1));
	CU_ASSERT_EQUAL(try_open(long_name), BAD_ARGUMENT(1));
	CU_ASSERT_EQUAL(dat_ia_open("plain", 8, &async_evd, NULL), BAD_ARGUMENT(4));
	CU_ASSERT_EQUAL(dat_ia_open("plain", 0, &async_evd, &ia), BAD_ARGUMENT(2));
	CU_ASSERT_PTR_NULL(ia);
}

static void bad_handles_name_their_type(void)
{
	static void *zeros[4];
	static void *stray[4] = { zeros };
	DAT_HANDLE bad[] = { NULL, (void *)1, (void *)65535, (void *)-1, zeros, stray };
	DAT_DTO_COOKIE cookie = { 0 };

#define REFUSES(call, subtype)                                                                     \
	CU_ASSERT_EQUAL(call, DAT_FAILURE(DAT_INVALID_HANDLE, DAT_INVALID_HANDLE##subtype))
	OK(try_open("plain"));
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
	CU_ASSERT_PTR_NULL(mock.call);
}

static void calls_reach_the_provider(void)
{
	DAT_DTO_COOKIE cookie = { 0 };
	DAT_IA_HANDLE same;

	OK(try_open("plain"));
	mock.reply = DAT_QUEUE_FULL;
	CU_ASSERT_EQUAL(dat_pz_free(mock_handle()), DAT_QUEUE_FULL);
	CU_ASSERT_EQUAL(DAT_PZ_FREE(mock_handle()), DAT_QUEUE_FULL);
	CU_ASSERT_EQUAL(dat_ib_post_cmp_and_swap(mock_handle(), 77, 1, NULL, cookie, NULL, 0),
			DAT_QUEUE_FULL);
	CU_ASSERT(mock.flags == DAT_IB_CMP_AND_SWAP_OP && mock.value == 77);
	CU_ASSERT_EQUAL(DAT_GET_TYPE(dat_csp_free(mock_handle())), DAT_NOT_IMPLEMENTED);
	OK(dats_get_ia_handle(mock_handle(), &same));
	CU_ASSERT_PTR_EQUAL(same, mock_handle());
}

static void adding_and_removing(void)
{
	DAT_PROVIDER *table = DAT_HANDLE_TO_PROVIDER(mock_handle());
	DAT_PROVIDER_INFO info = { "added", 2, 0, DAT_FALSE };
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	DAT_IA_HANDLE ia;

	CU_ASSERT_EQUAL(dat_registry_add_provider(NULL, &info), BAD_ARGUMENT(1));
	CU_ASSERT_EQUAL(dat_registry_add_provider(table, NULL), BAD_ARGUMENT(2));
	for (int round = 0; round < 2; round++) {
		OK(dat_registry_add_provider(table, &info));
		CU_ASSERT_EQUAL(DAT_GET_TYPE(dat_registry_add_provider(table, &info)),
				DAT_PROVIDER_ALREADY_REGISTERED);
		CU_ASSERT_NOT_EQUAL(dat_ia_open("added", 0, &async_evd, &ia), DAT_SUCCESS);
		OK(dat_ia_open("added", 8, &async_evd, &ia));
		CU_ASSERT_NOT_EQUAL(dat_ia_close(ia, DAT_CLOSE_GRACEFUL_FLAG), DAT_SUCCESS);
		CU_ASSERT_EQUAL(DAT_GET_TYPE(dat_registry_remove_provider(table, &info)),
				DAT_PROVIDER_IN_USE);
		OK(dat_ia_close(ia, DAT_CLOSE_ABRUPT_FLAG));
		OK(dat_registry_remove_provider(table, &info));
		CU_ASSERT_EQUAL(DAT_GET_TYPE(dat_registry_remove_provider(table, &info)),
				DAT_PROVIDER_NOT_FOUND);
		CU_ASSERT_EQUAL(DAT_GET_TYPE(try_open("added")), DAT_PROVIDER_NOT_FOUND);
	}
}

static void open_query(void)
{
	DAT_IA_ATTR attr = { 0 };
	DAT_IA_HANDLE ia;

	OK(dat_ib_open_query("plain", &ia, DAT_IA_FIELD_IA_VENDOR_ATTR, &attr, 0, NULL));
	CU_ASSERT(attr.max_eps && !strcmp(mock.mask, "DAT_IA_FIELD_IA_VENDOR_ATTR") &&
		  !mock.closes);
	OK(dat_ib_close_query(ia));
	mock.reply = BAD_ARGUMENT(4);
	CU_ASSERT_EQUAL(dat_ib_open_query("plain", &ia, 0, NULL, 0, NULL), mock.reply);
	CU_ASSERT_EQUAL(mock.closes, 2);
	CU_ASSERT_EQUAL(DAT_GET_TYPE(dat_ib_open_query("unknown", &ia, 0, NULL, 0, NULL)),
			DAT_PROVIDER_NOT_FOUND);
	CU_ASSERT_EQUAL(DAT_GET_TYPE(dat_ib_open_query("plain", NULL, 0, NULL, 0, NULL)),
			DAT_INVALID_PARAMETER);
}

static DAT_HA_RELATIONSHIP relationship(char *first, char *second)
{
	DAT_HA_RELATIONSHIP answer = DAT_HA_EXTENSION_BASE;

	OK(dat_registry_providers_related(first, second, &answer));
	return answer;
}

static void providers_related(void)
{
	DAT_HA_RELATIONSHIP answer;

	CU_ASSERT_EQUAL(relationship("plain", "once"), DAT_HA_FALSE);
	CU_ASSERT_EQUAL(relationship("ha-left-n", "ha-right-n"), DAT_HA_TRUE);
	CU_ASSERT_EQUAL(relationship("ha-left-n", "plain"), DAT_HA_CONFLICTING);
	CU_ASSERT_EQUAL(relationship("ha-left-n", "ha-mute"), DAT_HA_UNKNOWN);
	CU_ASSERT_EQUAL(mock.closes, 8);
	CU_ASSERT_EQUAL(DAT_GET_TYPE(dat_registry_providers_related("plain", "unknown", &answer)),
			DAT_PROVIDER_NOT_FOUND);
	CU_ASSERT_EQUAL(dat_registry_providers_related("plain", NULL, &answer), BAD_ARGUMENT(2));
	CU_ASSERT_EQUAL(dat_registry_providers_related("plain", "once", NULL), BAD_ARGUMENT(3));
}

static void every_return_value_has_a_name(void)
{
	const char *type;
	const char *subtype;

	for (DAT_RETURN t = 0; t <= DAT_COMM_NOT_SUPPORTED; t += DAT_ABORT)
		for (DAT_RETURN s = 1; s <= DAT_THREAD_SAFETY_NOT_FOUND; s++) {
			OK(dat_strerror(t, &type, NULL));
			OK(dat_strerror(DAT_FAILURE(t, s), &type, &subtype));
			CU_ASSERT(!strncmp(type, "DAT_", 4) && !strncmp(subtype, "DAT_", 4));
		}
	OK(dat_strerror(DAT_FAILURE(DAT_NOT_IMPLEMENTED, DAT_INVALID_ARG10), &type, &subtype));
	CU_ASSERT(!strcmp(type, "DAT_NOT_IMPLEMENTED") && !strcmp(subtype, "DAT_INVALID_ARG10"));
	OK(dat_strerror_extension(DAT_IB_ERR, &type));
	CU_ASSERT_STRING_EQUAL(type, "DAT_IB_ERR");
	CU_ASSERT_EQUAL(dat_strerror(0x0123ffff, &type, &subtype), BAD_ARGUMENT(1));
	CU_ASSERT(strstr(type, "unknown") && strstr(subtype, "unknown"));
	CU_ASSERT_EQUAL(dat_strerror(DAT_ABORT, NULL, NULL), BAD_ARGUMENT(2));
	CU_ASSERT_EQUAL(dat_strerror_extension((DAT_IB_RETURN)0x01230000, &type), BAD_ARGUMENT(1));
}

static void every_extension_status_has_a_name(void)
{
	const char *name;

	OK(dat_strerror_ext_status(DAT_OP_SUCCESS, &name));
	CU_ASSERT_STRING_EQUAL(name, " ");
	OK(dat_strerror_ext_status(DAT_IB_OP_ERR, &name));
	CU_ASSERT_STRING_EQUAL(name, "DAT_IB_OP_ERR");
	OK(dat_strerror_ext_status(DAT_IB_COLL_COMP_ERR, &name));
	CU_ASSERT_STRING_EQUAL(name, "DAT_IB_COLL_COMP_ERR");
	CU_ASSERT_EQUAL(dat_strerror_ext_status(DAT_IB_COLL_COMP_ERR + 1, &name),
			DAT_INVALID_PARAMETER);
	CU_ASSERT_STRING_EQUAL(name, "unknown status");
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

static void threads_and_forks(void)
{
	pthread_t threads[3];

	for (int i = 0; i < 3; i++)
		pthread_create(&threads[i], NULL, open_until_stopped, NULL);
	for (int i = 0; i < 50; i++)
		CU_ASSERT(child_can_lock());
	stopping = true;
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
	CU_ASSERT_EQUAL(busy_failures, 0);
	CU_ASSERT_EQUAL(mock.inits, 1);
}

int main(void)
{
	static const struct test tests[] = {
		TEST(listing),
		TEST(init_runs_once_for_a_name),
		TEST(the_first_line_that_loads_wins),
		TEST(names_that_do_not_open),
		TEST(versions),
		TEST(thread_safety),
		TEST(bad_arguments_to_open),
		TEST(bad_handles_name_their_type),
		TEST(calls_reach_the_provider),
		TEST(adding_and_removing),
		TEST(open_query),
		TEST(providers_related),
		TEST(every_return_value_has_a_name),
		TEST(every_extension_status_has_a_name),
		TEST(threads_and_forks),
		{ 0 },
	};

	return run_tests(tests, reset);
}
