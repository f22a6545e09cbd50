/* libdat.so.1: what a DAT 1.2 program gives, the mock 2.0 provider must get, and the reverse. */
#include <dat/dat_registry.h>

#include "test/fixture/check.h"
#include "test/registry/members.h"
#include "test/registry/mock.h"

#define FAILURE(type, subtype) (DAT_CLASS_ERROR | (DAT_RETURN)(type) | (subtype))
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

/* The guard catches a write of 2.0's larger structure. */
#define GUARDED(type)                                                                              \
	struct {                                                                                   \
		type value;                                                                        \
		DAT_UINT64 guard[16];                                                              \
	}

static void assert_untouched(const DAT_UINT64 guard[16])
{
	for (int i = 0; i < 16; i++)
		CHECK_EQ(guard[i], 0);
}

TEST(translation, only_version_1_2_opens)
{
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	DAT_IA_HANDLE ia;

	CHECK(handle);
	CHECK_OK(dat_ia_open("plain", 8, &async_evd, &ia));
	CHECK_OK(dat_ia_close(ia, DAT_CLOSE_ABRUPT_FLAG));
	CHECK_EQ(dat_ia_openv("plain", 8, &async_evd, &ia, 2, 0, DAT_FALSE),
		 FAILURE(DAT_PROVIDER_NOT_FOUND, DAT_MAJOR_NOT_FOUND));
	CHECK_EQ(dat_ia_openv("plain", 8, &async_evd, &ia, 1, 1, DAT_FALSE),
		 FAILURE(DAT_PROVIDER_NOT_FOUND, DAT_MINOR_NOT_FOUND));
	CHECK_EQ(dat_ia_open("unknown", 8, &async_evd, &ia),
		 FAILURE(DAT_PROVIDER_NOT_FOUND, DAT_NAME_NOT_REGISTERED));
}

TEST(translation, a_1_2_table_is_never_registered)
{
	static const DAT_PROVIDER table;
	DAT_PROVIDER_INFO info = { "antique", 1, 2, DAT_FALSE };

	CHECK_EQ(DAT_GET_TYPE(dat_registry_add_provider(&table, &info)), DAT_MODEL_NOT_SUPPORTED);
	CHECK_EQ(DAT_GET_TYPE(dat_registry_remove_provider(&table, &info)),
		 DAT_MODEL_NOT_SUPPORTED);
}

TEST(translation, failures_are_renumbered_and_named)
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
		CHECK_EQ(dat_pz_free(handle), FAILURE(DAT_ABORT, cases[i].v1));
		CHECK_OK(dat_strerror(dat_pz_free(handle), &type, &subtype));
		CHECK_TEXT(type, "DAT_ABORT");
		CHECK_TEXT(subtype, cases[i].name);
	}
	mock.reply = DAT_CONN_QUAL_IN_USE;
	CHECK_EQ(dat_pz_free(handle), DAT_CONN_QUAL_IN_USE);
	CHECK_EQ(dat_ep_free(handle), DAT_NOT_IMPLEMENTED);
	CHECK_OK(dat_strerror(DAT_NOT_IMPLEMENTED, &type, NULL));
	CHECK_TEXT(type, "DAT_NOT_IMPLEMENTED");
}

TEST(translation, adapter_attributes)
{
	GUARDED(DAT_IA_ATTR) attr = { 0 };

	for (const struct named_bit *bit = ia_bits; bit->name; bit++) {
		CHECK_OK(dat_ia_query(handle, NULL, bit->bit, &attr.value, 0, NULL));
		CHECK_TEXT(mock.mask, bit->name);
	}
	CHECK_TEXT(spell_ia_attr(&attr.value), mock.members);
	assert_untouched(attr.guard);

	mock.value = 1000;
	CHECK_OK(dat_ia_query(handle, NULL, DAT_IA_ALL, &attr.value, 0, NULL));
	CHECK_EQ(attr.value.max_iov_segments_per_dto, MOCK_MAX_SEGMENTS);
}

TEST(translation, provider_attributes)
{
	GUARDED(DAT_PROVIDER_ATTR) attr = { 0 };

	for (const struct named_bit *bit = provider_bits; bit->name; bit++) {
		CHECK_OK(dat_ia_query(handle, NULL, 0, NULL, bit->bit, &attr.value));
		CHECK_TEXT(mock.second_mask, bit->name);
	}
	CHECK_TEXT(spell_provider_attr(&attr.value), mock.members);
	CHECK(attr.value.dapl_version_major == 1 && attr.value.dapl_version_minor == 2);
	assert_untouched(attr.guard);
}

#define QUERY_TEST(object, type)                                                                   \
	TEST(translation, object##_parameters)                                                     \
	{                                                                                          \
		GUARDED(type) param = { 0 };                                                       \
                                                                                                   \
		for (const struct named_bit *bit = object##_bits; bit->name; bit++) {              \
			CHECK_OK(dat_##object##_query(handle, bit->bit, &param.value));            \
			CHECK_TEXT(mock.mask, bit->name);                                          \
		}                                                                                  \
		CHECK_TEXT(spell_##object##_param(&param.value), mock.members);                    \
		assert_untouched(param.guard);                                                     \
		CHECK_OK(dat_##object##_query(handle, 0, NULL));                                   \
	}

QUERY_TEST(ep, DAT_EP_PARAM)
QUERY_TEST(lmr, DAT_LMR_PARAM)
QUERY_TEST(rmr, DAT_RMR_PARAM)

TEST(translation, endpoint_attributes_go_in)
{
	DAT_EP_PARAM param;
	DAT_EP_HANDLE ep;

	CHECK_OK(dat_ep_query(handle, 0xffff, &param));
	CHECK_EQ(mock.flags, 0xfffb); /* all but 2.0's COMM */
	for (const struct named_bit *bit = ep_bits; bit->name; bit++) {
		CHECK_OK(dat_ep_modify(handle, bit->bit, &param));
		CHECK_TEXT(mock.mask, bit->name);
	}
	CHECK_TEXT(spell_ep_param(&param), mock.members);
	CHECK_OK(dat_ep_create(handle, NULL, NULL, NULL, NULL, &param.ep_attr, &ep));
	CHECK_TEXT(spell_ep_attr(&param.ep_attr), mock.members);

	param.ep_attr.max_rdma_size = 4 * GIB;
	CHECK_OK(dat_ep_create_with_srq(handle, NULL, NULL, NULL, NULL, handle, &param.ep_attr,
					&ep));
	CHECK_EQ(mock.value, UINT32_MAX);
	CHECK_OK(dat_ep_create(handle, NULL, NULL, NULL, NULL, NULL, &ep));
	CHECK_EQ(mock.members, NULL);
}

TEST(translation, states_and_agents)
{
	GUARDED(DAT_CNO_PARAM) cno = { 0 };
	DAT_SRQ_PARAM srq;
	DAT_EP_STATE state;

	CHECK_OK(dat_ep_get_status(handle, &state, NULL, NULL));
	CHECK_EQ(state, DAT_EP_STATE_CONNECTED);
	for (mock.value = 0; mock.value < 2; mock.value++) {
		CHECK_OK(dat_srq_query(handle, DAT_SRQ_FIELD_ALL, &srq));
		CHECK_EQ(srq.srq_state,
			 mock.value ? DAT_SRQ_STATE_ERROR : DAT_SRQ_STATE_OPERATIONAL);
		CHECK_OK(dat_cno_query(handle, DAT_CNO_FIELD_AGENT, &cno.value));
		CHECK_TEXT(mock.mask, "DAT_CNO_FIELD_ALL");
		CHECK_EQ(cno.value.ia_handle, handle);
		CHECK_EQ(cno.value.agent.instance_data, mock.value ? NULL : &mock);
	}
	assert_untouched(cno.guard);
	CHECK_EQ(dat_cno_query(handle, 4, &cno.value),
		 FAILURE(DAT_INVALID_PARAMETER, DAT_INVALID_ARG2));
}

TEST(translation, calls_that_gained_arguments)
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
	CHECK_OK(CREATE);
	CHECK(lmr == &mock && local == 1 && remote == 2 && size == 5 * GIB && address == 0x5000);
	CHECK(mock.flags == DAT_MEM_PRIV_ALL_FLAG && mock.value == 0);
	CHECK_OK(BIND);
	CHECK(mock.segments[0].key == 7 && mock.segments[0].address == 0x5000 &&
	      mock.segments[0].length == 64);
	CHECK(mock.value == DAT_MEM_PRIV_REMOTE_READ_FLAG && remote == 9);
	CHECK(mock.cookie == cookie.as_64 && mock.flags == DAT_COMPLETION_SUPPRESS_FLAG);
	CHECK_OK(dat_cr_reject(handle));
	CHECK(mock.count == 0 && mock.value == 0);

	mock.reply = FAILURE(DAT_INVALID_PARAMETER, V2_INVALID_ARG1 + 7);
	CHECK_EQ(DAT_GET_SUBTYPE(CREATE), DAT_INVALID_ARG7);
	CHECK_EQ(DAT_GET_SUBTYPE(BIND), DAT_INVALID_ARG6);
	mock.reply = FAILURE(DAT_INVALID_PARAMETER, V2_INVALID_ARG1 + 3);
	CHECK_EQ(DAT_GET_SUBTYPE(CREATE), DAT_INVALID_ARG4);
	CHECK_EQ(DAT_GET_SUBTYPE(BIND), DAT_INVALID_ARG3);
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
	CHECK_OK(post(which, count, segments));
	CHECK_TEXT(mock.call, posts[which]);
	CHECK(mock.count == count && mock.cookie == cookie.as_64);
	CHECK_EQ(mock.flags, which == 4 ? 0 : DAT_COMPLETION_BARRIER_FENCE_FLAG);
	for (DAT_COUNT i = 0; i < count; i++)
		CHECK(mock.segments[i].key == segments[i].lmr_context &&
		      mock.segments[i].address == segments[i].virtual_address &&
		      mock.segments[i].length == segments[i].segment_length);
	if (strstr(posts[which], "rdma"))
		CHECK(mock.remote.key == 0xabcd && mock.remote.address == 0x7f0000001000 &&
		      mock.remote.length == UINT32_MAX);
}

TEST(translation, triplets)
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
		CHECK_EQ(post(which, MOCK_MAX_SEGMENTS + 1, segments),
			 FAILURE(DAT_INVALID_PARAMETER, DAT_INVALID_ARG2));
		CHECK_EQ(DAT_GET_TYPE(post(which, 2, long_one)), DAT_LENGTH_ERROR);
		CHECK_EQ(DAT_GET_TYPE(post(which, 1, long_one + 1)), DAT_LENGTH_ERROR);
		CHECK_EQ(mock.call, NULL);
		post(which, 1, NULL);
		CHECK_EQ(mock.count, -1); /* the provider gets to refuse the NULL */
	}
}

TEST(translation, sync_covers_long_regions)
{
	DAT_LMR_TRIPLET segments[] = { { 1, 0, 0, 9 * GIB }, { 2, 0, 64, 8 } };

	CHECK_OK(dat_lmr_sync_rdma_read(handle, segments, 2));
	CHECK(mock.value == 9 * GIB + 8 && !strcmp(mock.call, "lmr_sync_rdma_read"));
	CHECK_OK(dat_lmr_sync_rdma_write(handle, segments + 1, 1));
	CHECK(mock.segments[0].key == 2 && !strcmp(mock.call, "lmr_sync_rdma_write"));
}

static DAT_EVENT next_event(const char *kind, int waiting)
{
	GUARDED(DAT_EVENT) event = { 0 };
	DAT_COUNT remaining;

	memset(&event.value, 0xdd, sizeof(event.value));
	mock.event = kind;
	CHECK_OK(waiting ? dat_evd_wait(handle, 0, 1, &event.value, &remaining)
			 : dat_evd_dequeue(handle, &event.value));
	CHECK_EQ(event.value.evd_handle, handle);
	assert_untouched(event.guard);
	return event.value;
}

TEST(translation, events)
{
	DAT_EVENT event;
	const DAT_DTO_COMPLETION_EVENT_DATA *dto = &event.event_data.dto_completion_event_data;
	const DAT_CR_ARRIVAL_EVENT_DATA *cr = &event.event_data.cr_arrival_event_data;
	const DAT_CONNECTION_EVENT_DATA *connection = &event.event_data.connect_event_data;
	DAT_COUNT remaining;

	CHECK_EQ(dat_evd_dequeue(handle, &event), DAT_QUEUE_EMPTY);
	CHECK_EQ(dat_evd_wait(handle, 0, 1, &event, &remaining), DAT_TIMEOUT_EXPIRED);
	for (int i = 0; i < 4; i++) {
		event = next_event(i < 2 ? "dto" : "immediate", i % 2);
		CHECK_EQ(event.event_number, DAT_DTO_COMPLETION_EVENT);
		CHECK(dto->ep_handle == (void *)1 && dto->user_cookie.as_64 == 2 &&
		      dto->status == 3 && dto->transfered_length == 4);
	}
	event = next_event("request", 0);
	CHECK_EQ(event.event_number, DAT_CONNECTION_REQUEST_EVENT);
	CHECK(cr->sp_handle.psp_handle == (void *)1 && cr->local_ia_address_ptr == (void *)2 &&
	      cr->conn_qual == 3 && cr->cr_handle == (void *)4);
	event = next_event("established", 1);
	CHECK(connection->ep_handle == (void *)1 && connection->private_data_size == 2 &&
	      connection->private_data == (void *)3);

	event.event_number = DAT_SOFTWARE_EVENT;
	event.event_data.software_event_data.pointer = &mock;
	CHECK_OK(dat_evd_post_se(handle, &event));
	CHECK(mock.flags == DAT_SOFTWARE_EVENT && mock.value == (uintptr_t)&mock);
}

int main(int argc, char **argv)
{
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;

	dat_ia_open("plain", 8, &async_evd, &handle);
	memset(&mock, 0, sizeof(mock));
	return run_tests(&(struct run_options){ .globs = argv + (argc > 0) });
}
