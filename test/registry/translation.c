/* libdat.so.1: what a DAT 1.2 program gives, the mock 2.0 provider must get, and the reverse. */
#include <dat/dat_registry.h>

#include "test/registry/members.h"
#include "test/registry/mock.h"
#include "test/registry/suite.h"

#define FAILURE(type, subtype) (DAT_CLASS_ERROR | (DAT_RETURN)(type) | (subtype))
#define OK(call)	       CU_ASSERT_EQUAL(call, DAT_SUCCESS)
#define GIB		       (UINT64_C(1) << 30)

/* Subtypes as 2.0 numbers them. */
enum {
	V2_INVALID_HANDLE_SRQ = 25,
	V2_INVALID_HANDLE1 = 27,
	V2_INVALID_ARG1 = 37,
	V2_SRQ_IN_USE = 87,
	V2_SRQ_SHUTDOWN = 88,
	V2_PRIVILEGES_READ = 89,
};

static DAT_HANDLE handle;
static const DAT_DTO_COOKIE cookie = { .as_64 = 0x1122334455667788 };

static void reset(void)
{
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;

	memset(&mock, 0, sizeof(mock));
	if (!handle)
		dat_ia_open("plain", 8, &async_evd, &handle);
}

/* The guard catches a write of 2.0's larger structure. */
#define GUARDED(type)                                                                              \
	struct {                                                                                   \
		type value;                                                                        \
		DAT_UINT64 guard[16];                                                              \
	}

static void assert_untouched(const DAT_UINT64 guard[16])
{
	for (int i = 0; i < 16; i++)
		CU_ASSERT_EQUAL(guard[i], 0);
}

static void only_version_1_2_opens(void)
{
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	DAT_IA_HANDLE ia;

	CU_ASSERT_PTR_NOT_NULL_FATAL(handle);
	OK(dat_ia_open("plain", 8, &async_evd, &ia));
	OK(dat_ia_close(ia, DAT_CLOSE_ABRUPT_FLAG));
	CU_ASSERT_EQUAL(dat_ia_openv("plain", 8, &async_evd, &ia, 2, 0, DAT_FALSE),
			FAILURE(DAT_PROVIDER_NOT_FOUND, DAT_MAJOR_NOT_FOUND));
	CU_ASSERT_EQUAL(dat_ia_openv("plain", 8, &async_evd, &ia, 1, 1, DAT_FALSE),
			FAILURE(DAT_PROVIDER_NOT_FOUND, DAT_MINOR_NOT_FOUND));
	CU_ASSERT_EQUAL(dat_ia_open("unknown", 8, &async_evd, &ia),
			FAILURE(DAT_PROVIDER_NOT_FOUND, DAT_NAME_NOT_REGISTERED));
}

static void a_1_2_table_is_never_registered(void)
{
	static const DAT_PROVIDER table;
	DAT_PROVIDER_INFO info = { "antique", 1, 2, DAT_FALSE };

	CU_ASSERT_EQUAL(DAT_GET_TYPE(dat_registry_add_provider(&table, &info)),
			DAT_MODEL_NOT_SUPPORTED);
	CU_ASSERT_EQUAL(DAT_GET_TYPE(dat_registry_remove_provider(&table, &info)),
			DAT_MODEL_NOT_SUPPORTED);
}

static void failures_are_renumbered_and_named(void)
{
	static const struct {
		DAT_RETURN v2, v1;
		const char *name;
	} cases[] = {
		{ V2_INVALID_HANDLE_SRQ, DAT_INVALID_HANDLE_SRQ, "DAT_INVALID_HANDLE_SRQ" },
		{ V2_INVALID_HANDLE1, DAT_INVALID_HANDLE1, "DAT_INVALID_HANDLE1" },
		{ V2_INVALID_ARG1, DAT_INVALID_ARG1, "DAT_INVALID_ARG1" },
		{ V2_SRQ_IN_USE, DAT_INVALID_STATE_SRQ_IN_USE, "DAT_INVALID_STATE_SRQ_IN_USE" },
		{ V2_SRQ_SHUTDOWN, DAT_INVALID_STATE_SRQ_ERROR, "DAT_INVALID_STATE_SRQ_ERROR" },
		{ V2_PRIVILEGES_READ, DAT_PRIVILEGES_READ, "DAT_PRIVILEGES_READ" },
	};
	const char *type;
	const char *subtype;

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		mock.reply = FAILURE(DAT_ABORT, cases[i].v2);
		CU_ASSERT_EQUAL(dat_pz_free(handle), FAILURE(DAT_ABORT, cases[i].v1));
		OK(dat_strerror(dat_pz_free(handle), &type, &subtype));
		CU_ASSERT_STRING_EQUAL(type, "DAT_ABORT");
		CU_ASSERT_STRING_EQUAL(subtype, cases[i].name);
	}
	mock.reply = DAT_CONN_QUAL_IN_USE;
	CU_ASSERT_EQUAL(dat_pz_free(handle), DAT_CONN_QUAL_IN_USE);
	CU_ASSERT_EQUAL(dat_ep_free(handle), DAT_NOT_IMPLEMENTED);
	OK(dat_strerror(DAT_NOT_IMPLEMENTED, &type, NULL));
	CU_ASSERT_STRING_EQUAL(type, "DAT_NOT_IMPLEMENTED");
}

static void adapter_attributes(void)
{
	GUARDED(DAT_IA_ATTR) attr = { 0 };

	for (const struct named_bit *bit = ia_bits; bit->name; bit++) {
		OK(dat_ia_query(handle, NULL, bit->bit, &attr.value, 0, NULL));
		CU_ASSERT_STRING_EQUAL(mock.mask, bit->name);
	}
	CU_ASSERT_STRING_EQUAL(spell_ia_attr(&attr.value), mock.members);
	assert_untouched(attr.guard);

	mock.value = 1000;
	OK(dat_ia_query(handle, NULL, DAT_IA_ALL, &attr.value, 0, NULL));
	CU_ASSERT_EQUAL(attr.value.max_iov_segments_per_dto, MOCK_MAX_SEGMENTS);
}

static void provider_attributes(void)
{
	GUARDED(DAT_PROVIDER_ATTR) attr = { 0 };

	for (const struct named_bit *bit = provider_bits; bit->name; bit++) {
		OK(dat_ia_query(handle, NULL, 0, NULL, bit->bit, &attr.value));
		CU_ASSERT_STRING_EQUAL(mock.second_mask, bit->name);
	}
	CU_ASSERT_STRING_EQUAL(spell_provider_attr(&attr.value), mock.members);
	CU_ASSERT(attr.value.dapl_version_major == 1 && attr.value.dapl_version_minor == 2);
	assert_untouched(attr.guard);
}

#define QUERY_TEST(object, type)                                                                   \
	static void object##_parameters(void)                                                      \
	{                                                                                          \
		GUARDED(type) param = { 0 };                                                       \
                                                                                                   \
		for (const struct named_bit *bit = object##_bits; bit->name; bit++) {              \
			OK(dat_##object##_query(handle, bit->bit, &param.value));                  \
			CU_ASSERT_STRING_EQUAL(mock.mask, bit->name);                              \
		}                                                                                  \
		CU_ASSERT_STRING_EQUAL(spell_##object##_param(&param.value), mock.members);        \
		assert_untouched(param.guard);                                                     \
		OK(dat_##object##_query(handle, 0, NULL));                                         \
	}

QUERY_TEST(ep, DAT_EP_PARAM)
QUERY_TEST(lmr, DAT_LMR_PARAM)
QUERY_TEST(rmr, DAT_RMR_PARAM)

static void endpoint_attributes_go_in(void)
{
	DAT_EP_PARAM param;
	DAT_EP_HANDLE ep;

	OK(dat_ep_query(handle, 0xffff, &param));
	CU_ASSERT_EQUAL(mock.flags, 0xfffb); /* all but 2.0's COMM */
	for (const struct named_bit *bit = ep_bits; bit->name; bit++) {
		OK(dat_ep_modify(handle, bit->bit, &param));
		CU_ASSERT_STRING_EQUAL(mock.mask, bit->name);
	}
	CU_ASSERT_STRING_EQUAL(spell_ep_param(&param), mock.members);
	OK(dat_ep_create(handle, NULL, NULL, NULL, NULL, &param.ep_attr, &ep));
	CU_ASSERT_STRING_EQUAL(spell_ep_attr(&param.ep_attr), mock.members);

	param.ep_attr.max_rdma_size = 4 * GIB;
	OK(dat_ep_create_with_srq(handle, NULL, NULL, NULL, NULL, handle, &param.ep_attr, &ep));
	CU_ASSERT_EQUAL(mock.value, UINT32_MAX);
	OK(dat_ep_create(handle, NULL, NULL, NULL, NULL, NULL, &ep));
	CU_ASSERT_PTR_NULL(mock.members);
}

static void states_and_agents(void)
{
	GUARDED(DAT_CNO_PARAM) cno = { 0 };
	DAT_SRQ_PARAM srq;
	DAT_EP_STATE state;

	OK(dat_ep_get_status(handle, &state, NULL, NULL));
	CU_ASSERT_EQUAL(state, DAT_EP_STATE_CONNECTED);
	for (mock.value = 0; mock.value < 2; mock.value++) {
		OK(dat_srq_query(handle, DAT_SRQ_FIELD_ALL, &srq));
		CU_ASSERT_EQUAL(srq.srq_state,
				mock.value ? DAT_SRQ_STATE_ERROR : DAT_SRQ_STATE_OPERATIONAL);
		OK(dat_cno_query(handle, DAT_CNO_FIELD_AGENT, &cno.value));
		CU_ASSERT_STRING_EQUAL(mock.mask, "DAT_CNO_FIELD_ALL");
		CU_ASSERT_PTR_EQUAL(cno.value.ia_handle, handle);
		CU_ASSERT_PTR_EQUAL(cno.value.agent.instance_data, mock.value ? NULL : &mock);
	}
	assert_untouched(cno.guard);
	CU_ASSERT_EQUAL(dat_cno_query(handle, 4, &cno.value),
			FAILURE(DAT_INVALID_PARAMETER, DAT_INVALID_ARG2));
}

static void calls_that_gained_arguments(void)
{
	DAT_REGION_DESCRIPTION region = { .for_va = (void *)0x5000 };
	DAT_LMR_TRIPLET range = { 7, 0, 0x5000, 64 };
	DAT_LMR_CONTEXT local;
	DAT_RMR_CONTEXT remote;
	DAT_LMR_HANDLE lmr;
	DAT_VLEN size;
	DAT_VADDR address;

#define CREATE                                                                                     \
	dat_lmr_create(handle, DAT_MEM_TYPE_VIRTUAL, region, 5 * GIB, &mock,                       \
		       DAT_MEM_PRIV_ALL_FLAG, &lmr, &local, &remote, &size, &address)
#define BIND                                                                                       \
	dat_rmr_bind(handle, &range, DAT_MEM_PRIV_REMOTE_READ_FLAG, (void *)9, cookie,             \
		     DAT_COMPLETION_SUPPRESS_FLAG, &remote)
	OK(CREATE);
	CU_ASSERT(lmr == &mock && local == 1 && remote == 2 && size == 5 * GIB &&
		  address == 0x5000);
	CU_ASSERT(mock.flags == DAT_MEM_PRIV_ALL_FLAG && mock.value == 0);
	OK(BIND);
	CU_ASSERT(mock.segments[0].key == 7 && mock.segments[0].address == 0x5000 &&
		  mock.segments[0].length == 64);
	CU_ASSERT(mock.value == DAT_MEM_PRIV_REMOTE_READ_FLAG && remote == 9);
	CU_ASSERT(mock.cookie == cookie.as_64 && mock.flags == DAT_COMPLETION_SUPPRESS_FLAG);
	OK(dat_cr_reject(handle));
	CU_ASSERT(mock.count == 0 && mock.value == 0);

	mock.reply = FAILURE(DAT_INVALID_PARAMETER, V2_INVALID_ARG1 + 7);
	CU_ASSERT_EQUAL(DAT_GET_SUBTYPE(CREATE), DAT_INVALID_ARG7);
	CU_ASSERT_EQUAL(DAT_GET_SUBTYPE(BIND), DAT_INVALID_ARG6);
	mock.reply = FAILURE(DAT_INVALID_PARAMETER, V2_INVALID_ARG1 + 3);
	CU_ASSERT_EQUAL(DAT_GET_SUBTYPE(CREATE), DAT_INVALID_ARG4);
	CU_ASSERT_EQUAL(DAT_GET_SUBTYPE(BIND), DAT_INVALID_ARG3);
}

static const char *const posts[] = { "ep_post_send", "ep_post_recv", "ep_post_rdma_write",
				     "ep_post_rdma_read", "srq_post_recv" };

static DAT_RETURN post(size_t which, DAT_COUNT count, DAT_LMR_TRIPLET *segments)
{
	const DAT_RMR_TRIPLET remote = { 0xabcd, ~0U, 0x7f0000001000, 5 * GIB };
	const DAT_COMPLETION_FLAGS flags = DAT_COMPLETION_BARRIER_FENCE_FLAG;

	memset(&mock, 0, sizeof(mock));
	switch (which) {
	case 0:
		return dat_ep_post_send(handle, count, segments, cookie, flags);
	case 1:
		return dat_ep_post_recv(handle, count, segments, cookie, flags);
	case 2:
		return dat_ep_post_rdma_write(handle, count, segments, cookie, &remote, flags);
	case 3:
		return dat_ep_post_rdma_read(handle, count, segments, cookie, &remote, flags);
	default:
		return dat_srq_post_recv(handle, count, segments, cookie);
	}
}

static void check_post(size_t which, DAT_COUNT count, DAT_LMR_TRIPLET *segments)
{
	OK(post(which, count, segments));
	CU_ASSERT_STRING_EQUAL(mock.call, posts[which]);
	CU_ASSERT(mock.count == count && mock.cookie == cookie.as_64);
	CU_ASSERT_EQUAL(mock.flags, which == 4 ? 0 : DAT_COMPLETION_BARRIER_FENCE_FLAG);
	for (DAT_COUNT i = 0; i < count; i++)
		CU_ASSERT(mock.segments[i].key == segments[i].lmr_context &&
			  mock.segments[i].address == segments[i].virtual_address &&
			  mock.segments[i].length == segments[i].segment_length);
	if (strstr(posts[which], "rdma"))
		CU_ASSERT(mock.remote.key == 0xabcd && mock.remote.address == 0x7f0000001000 &&
			  mock.remote.length == UINT32_MAX);
}

static void triplets(void)
{
	DAT_LMR_TRIPLET segments[MOCK_MAX_SEGMENTS + 1];

	for (DAT_UINT32 i = 0; i <= MOCK_MAX_SEGMENTS; i++)
		segments[i] = (DAT_LMR_TRIPLET){ i + 1, ~0U, 7 * GIB + i, UINT32_MAX - i };
	for (size_t which = 0; which < sizeof(posts) / sizeof(*posts); which++) {
		DAT_LMR_TRIPLET long_one[] = { segments[0], { 1, 0, 0, 4 * GIB } };

		check_post(which, 0, NULL);
		check_post(which, 1, segments);
		check_post(which, 3, segments);
		check_post(which, MOCK_MAX_SEGMENTS, segments);
		CU_ASSERT_EQUAL(post(which, MOCK_MAX_SEGMENTS + 1, segments),
				FAILURE(DAT_INVALID_PARAMETER, DAT_INVALID_ARG2));
		CU_ASSERT_EQUAL(DAT_GET_TYPE(post(which, 2, long_one)), DAT_LENGTH_ERROR);
		CU_ASSERT_EQUAL(DAT_GET_TYPE(post(which, 1, long_one + 1)), DAT_LENGTH_ERROR);
		CU_ASSERT_PTR_NULL(mock.call);
		post(which, 1, NULL);
		CU_ASSERT_EQUAL(mock.count, -1); /* the provider gets to refuse the NULL */
	}
}

static void sync_covers_long_regions(void)
{
	DAT_LMR_TRIPLET segments[] = { { 1, 0, 0, 9 * GIB }, { 2, 0, 64, 8 } };

	OK(dat_lmr_sync_rdma_read(handle, segments, 2));
	CU_ASSERT(mock.value == 9 * GIB + 8 && !strcmp(mock.call, "lmr_sync_rdma_read"));
	OK(dat_lmr_sync_rdma_write(handle, segments + 1, 1));
	CU_ASSERT(mock.segments[0].key == 2 && !strcmp(mock.call, "lmr_sync_rdma_write"));
}

static DAT_EVENT next_event(const char *kind, int waiting)
{
	GUARDED(DAT_EVENT) event = { 0 };
	DAT_COUNT remaining;

	memset(&event.value, 0xdd, sizeof(event.value));
	mock.event = kind;
	OK(waiting ? dat_evd_wait(handle, 0, 1, &event.value, &remaining)
		   : dat_evd_dequeue(handle, &event.value));
	CU_ASSERT_PTR_EQUAL(event.value.evd_handle, handle);
	assert_untouched(event.guard);
	return event.value;
}

static void events(void)
{
	DAT_EVENT event;
	const DAT_DTO_COMPLETION_EVENT_DATA *dto = &event.event_data.dto_completion_event_data;
	const DAT_CR_ARRIVAL_EVENT_DATA *cr = &event.event_data.cr_arrival_event_data;
	const DAT_CONNECTION_EVENT_DATA *connection = &event.event_data.connect_event_data;
	DAT_COUNT remaining;

	CU_ASSERT_EQUAL(dat_evd_dequeue(handle, &event), DAT_QUEUE_EMPTY);
	CU_ASSERT_EQUAL(dat_evd_wait(handle, 0, 1, &event, &remaining), DAT_TIMEOUT_EXPIRED);
	for (int i = 0; i < 4; i++) {
		event = next_event(i < 2 ? "dto" : "immediate", i % 2);
		CU_ASSERT_EQUAL(event.event_number, DAT_DTO_COMPLETION_EVENT);
		CU_ASSERT(dto->ep_handle == (void *)1 && dto->user_cookie.as_64 == 2 &&
			  dto->status == 3 && dto->transfered_length == 4);
	}
	event = next_event("request", 0);
	CU_ASSERT_EQUAL(event.event_number, DAT_CONNECTION_REQUEST_EVENT);
	CU_ASSERT(cr->sp_handle.psp_handle == (void *)1 && cr->local_ia_address_ptr == (void *)2 &&
		  cr->conn_qual == 3 && cr->cr_handle == (void *)4);
	event = next_event("established", 1);
	CU_ASSERT(connection->ep_handle == (void *)1 && connection->private_data_size == 2 &&
		  connection->private_data == (void *)3);

	event.event_number = DAT_SOFTWARE_EVENT;
	event.event_data.software_event_data.pointer = &mock;
	OK(dat_evd_post_se(handle, &event));
	CU_ASSERT(mock.flags == DAT_SOFTWARE_EVENT && mock.value == (uintptr_t)&mock);
}

int main(void)
{
	static const struct test tests[] = {
		TEST(only_version_1_2_opens),
		TEST(a_1_2_table_is_never_registered),
		TEST(failures_are_renumbered_and_named),
		TEST(adapter_attributes),
		TEST(provider_attributes),
		TEST(ep_parameters),
		TEST(lmr_parameters),
		TEST(rmr_parameters),
		TEST(endpoint_attributes_go_in),
		TEST(states_and_agents),
		TEST(calls_that_gained_arguments),
		TEST(triplets),
		TEST(sync_covers_long_regions),
		TEST(events),
		{ 0 },
	};

	return run_tests(tests, reset);
}
