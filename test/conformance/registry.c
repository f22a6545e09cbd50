/* The calls that need no open adapter. */
#include <string.h>

#include "test/conformance/conformance.h"

#include <dat2/dat_registry.h>

#define LISTED_MAX 256

static bool is_listed(const char *name)
{
	static DAT_PROVIDER_INFO entries[LISTED_MAX];
	DAT_PROVIDER_INFO *list[LISTED_MAX];
	DAT_COUNT count;

	for (int i = 0; i < LISTED_MAX; i++)
		list[i] = &entries[i];
	CHECK_OK(dat_registry_list_providers(LISTED_MAX, &count, list));
	for (int i = 0; i < count; i++)
		if (!strcmp(entries[i].ia_name, name))
			return true;
	return false;
}

TEST(registry, lists_adapters_in_file_order)
{
	DAT_PROVIDER_INFO entries[2], *list[] = { &entries[0], &entries[1] };
	DAT_COUNT count;

	use_dat_conf("zeta u2.0 nonthreadsafe default libdapltcp.so.2 dapl.2.0 \"lo 0\" \"\"\n"
		     "alpha u2.0 nonthreadsafe default libdapltcp.so.2 dapl.2.0 \"lo 0\" \"\"\n"
		     "third u2.0 nonthreadsafe default libdapltcp.so.2 dapl.2.0 \"lo 0\" \"\"\n");
	/* Open MPI passes a short array. */
	CHECK_OK(dat_registry_list_providers(COUNT_OF(list), &count, list));
	CHECK_EQ(count, 2);
	CHECK_TEXT(entries[0].ia_name, "zeta");
	CHECK_TEXT(entries[1].ia_name, "alpha");
	CHECK_EQ(entries[1].dapl_version_major, 2);
	CHECK_EQ(entries[1].dapl_version_minor, 0);
	CHECK(is_listed("third"));
	CHECK_ERROR(dat_registry_list_providers(2, NULL, list), DAT_INVALID_PARAMETER);
}

static DAT_RETURN refuse_open(const DAT_NAME_PTR name, DAT_COUNT length, DAT_EVD_HANDLE *evd,
			      DAT_IA_HANDLE *ia)
{
	(void)evd;
	(void)ia;
	CHECK_TEXT(name, "mine");
	CHECK_EQ(length, 5);
	return DAT_CLASS_ERROR | DAT_MODEL_NOT_SUPPORTED;
}

TEST(registry, takes_a_provider_from_the_program)
{
	static const DAT_PROVIDER provider = { .device_name = "mine", .ia_open_func = refuse_open };
	static const DAT_PROVIDER_INFO info = { "mine", 2, 0, DAT_FALSE };
	DAT_EVD_HANDLE evd = NULL;
	DAT_IA_HANDLE ia;

	CHECK_OK(dat_registry_add_provider(&provider, &info));
	CHECK_ERROR(dat_registry_add_provider(&provider, &info), DAT_PROVIDER_ALREADY_REGISTERED);
	CHECK_ERROR(dat_ia_open("mine", 5, &evd, &ia), DAT_MODEL_NOT_SUPPORTED);
	CHECK_OK(dat_registry_remove_provider(&provider, &info));
	CHECK_ERROR(dat_ia_open("mine", 5, &evd, &ia), DAT_PROVIDER_NOT_FOUND);
	CHECK_ERROR(dat_registry_add_provider(NULL, &info), DAT_INVALID_PARAMETER);
	CHECK_ERROR(dat_registry_remove_provider(&provider, NULL), DAT_INVALID_PARAMETER);
}

TEST(registry, adapters_are_not_related_for_failover)
{
	DAT_HA_RELATIONSHIP related = DAT_HA_CONFLICTING;
	char *name = (char *)adapter;

	open_bare(&client);
	CHECK_OK(dat_registry_providers_related(name, name, &related));
	CHECK_EQ(related, DAT_HA_FALSE);
	CHECK_ERROR(dat_registry_providers_related(name, name, NULL), DAT_INVALID_PARAMETER);
	CHECK_ERROR(dat_registry_providers_related(name, "no-such-adapter", &related),
		    DAT_PROVIDER_NOT_FOUND);
}

TEST(registry, strerror_names_type_and_subtype)
{
	const char *type, *subtype;

	CHECK_OK(dat_strerror(DAT_CLASS_ERROR | DAT_INVALID_STATE | DAT_INVALID_STATE_PZ_IN_USE,
			      &type, &subtype));
	CHECK_TEXT(type, "DAT_INVALID_STATE");
	CHECK_TEXT(subtype, "DAT_INVALID_STATE_PZ_IN_USE");
	CHECK_OK(dat_strerror(DAT_QUEUE_EMPTY, &type, &subtype));
	CHECK_TEXT(type, "DAT_QUEUE_EMPTY");
	CHECK_EQ(DAT_GET_TYPE(dat_strerror(0x07770000, &type, &subtype)), DAT_INVALID_PARAMETER);
}

TEST(registry, open_query_needs_no_open_adapter)
{
	DAT_PROVIDER_ATTR provider;
	DAT_IA_HANDLE handle;
	DAT_IA_ATTR attr;

	CHECK_OK(dat_ib_open_query(adapter, &handle, DAT_IA_FIELD_ALL, &attr,
				   DAT_PROVIDER_FIELD_ALL, &provider));
	open_bare(&client);
	CHECK_EQ(provider.max_private_data_size, PRIVATE_DATA_MAX);
	CHECK_TEXT(attr.adapter_name, client.limits.adapter_name);
	check_same_host(attr.ia_address_ptr, &client.address);
	CHECK_OK(dat_ib_close_query(handle));
	CHECK_ERROR(dat_ib_close_query(handle), DAT_INVALID_HANDLE);
	CHECK_ERROR(dat_ib_open_query("no-such-adapter", &handle, 0, NULL, 0, NULL),
		    DAT_PROVIDER_NOT_FOUND);
	CHECK_ERROR(dat_ib_open_query(adapter, &handle, DAT_IA_FIELD_ALL, NULL, 0, NULL),
		    DAT_INVALID_PARAMETER);
}
