/* What dat-info says about adapters and settings. */
#include "dat/tools/info/report.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "dat/common/address.h"
#include "dat/common/provider_name.h"
#include "dat/common/settings.h"
#include "dat/common/text.h"
#include "dat/tools/info/output.h"
#include "dat/tools/info/same_host.h"

struct attributes {
	DAT_IA_ATTR ia;
	DAT_PROVIDER_ATTR provider;
	struct address_text address;
};

static bool query(DAT_IA_HANDLE ia, struct attributes *found)
{
	union address address = { 0 };

	if (!ia || dat_ia_query(ia, NULL, DAT_IA_FIELD_ALL, &found->ia, DAT_PROVIDER_FIELD_ALL,
				&found->provider))
		return false;
	if (found->ia.ia_address_ptr)
		address_copy(&address, found->ia.ia_address_ptr);
	found->address = address_format(&address);
	return true;
}

void report_adapter_briefly(const char *name, const struct diagnosis *diagnosis, bool listed)
{
	struct attributes found = { 0 };

	fputs("  ", stdout);
	print_column(name, 22);
	print_column(diagnosis->status, 13);
	if (diagnosis->remedy) {
		print_line(stdout, diagnosis->cause);
		printf("  %36s remedy: %s\n", "", diagnosis->remedy);
		return;
	}
	if (query(diagnosis->ia, &found)) {
		printf("%s (", found.address.text);
		text_print(stdout, serving_provider(&found.provider));
		putchar(')');
		if (named_attribute(&found.provider, SECOND_ADDRESS_ATTRIBUTE)) {
			fputs(", listens on ", stdout);
			text_print(stdout,
				   named_attribute(&found.provider, SECOND_ADDRESS_ATTRIBUTE));
			fputs(" too", stdout);
		}
	}
	puts(listed ? "" : ", by name only");
	if (diagnosis->open_mpi->advice)
		printf("  %36s %s\n", "", diagnosis->open_mpi->advice);
}

#define NUMBER(attr, member) output_number(#member, (int64_t)(attr)->member)
#define FLAG(attr, member)   output_flag(#member, (attr)->member)

static void report_named(const DAT_NAMED_ATTR *named, DAT_COUNT count)
{
	for (DAT_COUNT i = 0; i < count; i++)
		output_string(named[i].name, named[i].value);
}

static void report_limits(const DAT_IA_ATTR *ia)
{
	output_object("limits");
	NUMBER(ia, max_eps);
	NUMBER(ia, max_dto_per_ep);
	NUMBER(ia, max_iov_segments_per_dto);
	NUMBER(ia, max_iov_segments_per_rdma_read);
	NUMBER(ia, max_iov_segments_per_rdma_write);
	NUMBER(ia, max_message_size);
	NUMBER(ia, max_rdma_size);
	NUMBER(ia, max_rdma_read_per_ep_in);
	NUMBER(ia, max_rdma_read_per_ep_out);
	NUMBER(ia, max_evds);
	NUMBER(ia, max_evd_qlen);
	NUMBER(ia, max_pzs);
	NUMBER(ia, max_lmrs);
	NUMBER(ia, max_lmr_block_size);
	NUMBER(ia, max_rmrs);
	NUMBER(ia, max_srqs);
	NUMBER(ia, max_ep_per_srq);
	NUMBER(ia, max_recv_per_srq);
	output_end();
}

static void report_provider(const DAT_PROVIDER_ATTR *provider)
{
	output_object("provider");
	output_string("provider_name", provider->provider_name);
	NUMBER(provider, provider_version_major);
	NUMBER(provider, provider_version_minor);
	NUMBER(provider, max_private_data_size);
	NUMBER(provider, optimal_buffer_alignment);
	FLAG(provider, is_thread_safe);
	FLAG(provider, srq_supported);
	FLAG(provider, lmr_sync_req);
	output_end();
}

void report_adapter(const struct diagnosis *diagnosis)
{
	const struct conf_line *line = diagnosis->line;
	struct attributes found = { 0 };

	output_string("status", diagnosis->status);
	if (diagnosis->remedy) {
		output_string("cause", diagnosis->cause);
		output_string("remedy", diagnosis->remedy);
	} else {
		output_string("open_mpi", diagnosis->open_mpi->word);
		output_string("advice", diagnosis->open_mpi->advice);
	}
	if (line) {
		if (line->number)
			output_number("line", line->number);
		output_string("library", line->library);
		output_string("parameter", line->ia_params);
	}
	if (!query(diagnosis->ia, &found))
		return;
	output_string("address", found.address.text);
	output_string("adapter_name", found.ia.adapter_name);
	output_string("vendor_name", found.ia.vendor_name);
	if (strcmp(serving_provider(&found.provider), "redapl tcp") == 0)
		report_same_host();
	report_provider(&found.provider);
	report_limits(&found.ia);
	output_object("named_attributes");
	report_named(found.provider.provider_specific_attr,
		     found.provider.num_provider_specific_attr);
	report_named(found.ia.transport_attr, found.ia.num_transport_attr);
	report_named(found.ia.vendor_attr, found.ia.num_vendor_attr);
	output_end();
}

static const char *const origins[] = {
	[SETTING_DEFAULT] = "default",
	[SETTING_GIVEN] = "given",
	[SETTING_CLAMPED] = "clamped",
	[SETTING_IGNORED] = "ignored",
};

static enum setting_origin in_force(enum setting which, int64_t *value)
{
	return setting_parse(which, getenv(setting_table[which].name), value);
}

static void report_value(const char *key, int64_t value)
{
	if (value == SETTING_UNSET)
		output_string(key, NULL);
	else
		output_number(key, value);
}

void report_settings(void)
{
	for (enum setting which = 0; which < SETTING_COUNT; which++) {
		const struct setting_info *info = &setting_table[which];
		int64_t value;

		output_object(info->name);
		output_string("origin", origins[in_force(which, &value)]);
		report_value("value", value);
		report_value("default", info->fallback);
		NUMBER(info, min);
		NUMBER(info, max);
		output_string("unit", info->unit);
		output_string("help", info->help);
		output_end();
	}
}

/* The one setting that is not a number. */
static void report_scm_netdev(bool all)
{
	const char *name = getenv("DAPL_SCM_NETDEV");
	bool given = name && name[0];

	if (!all && !given)
		return;
	printf("  %-30s ", "DAPL_SCM_NETDEV");
	print_line(stdout, given ? name : "unset");
	if (all)
		puts("      scm: the interface whose address it uses");
}

void report_settings_briefly(bool all)
{
	for (enum setting which = 0; which < SETTING_COUNT; which++) {
		const struct setting_info *info = &setting_table[which];
		int64_t value;
		enum setting_origin origin = in_force(which, &value);

		if (!all && origin == SETTING_DEFAULT)
			continue;
		printf("  %-30s ", info->name);
		if (value == SETTING_UNSET)
			fputs("unset", stdout);
		else
			printf("%" PRId64, value);
		printf(" (%s; %s, %" PRId64 " to %" PRId64 ")\n", origins[origin], info->unit,
		       info->min, info->max);
		if (all)
			printf("      %s\n", info->help);
	}
	report_scm_netdev(all);
}
