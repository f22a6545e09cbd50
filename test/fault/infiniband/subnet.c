/* The subnet's LIDs, partitions and paths. */
#include <errno.h>
#include <netinet/in.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "test/fault/infiniband/model.h"

enum {
	GIDS_SEARCHED = 16,
	HOST_BYTE = 15,
	HOP_LIMIT = 64
};

struct subnet subnet = { .pkeys = { 0xffff, 0x8001, 0x8002 }, .busy_status = -EINVAL };

long model_setting(const char *name, long fallback)
{
	const char *text = getenv(name);

	return text && *text ? strtol(text, NULL, 0) : fallback;
}

static __attribute__((constructor)) void read_settings(void)
{
	subnet.lid_base = model_setting("IB_MODEL_LID_BASE", 0x2a00);
	subnet.pkey = model_setting("IB_MODEL_PKEY", 0x8002);
	subnet.service_level = model_setting("IB_MODEL_SL", 3);
	subnet.needs_grh = model_setting("IB_MODEL_GRH", 0);
	subnet.busy_answers = model_setting("IB_MODEL_BUSY_SA", 0);
}

bool refuse(const char *format, ...)
{
	char reason[128];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(reason, sizeof(reason), format, arguments);
	va_end(arguments);
	fprintf(stderr, "infiniband-model: ERROR: %s\n", reason);
	subnet.refusals++;
	errno = EINVAL;
	return false;
}

uint16_t lid_of(const union ibv_gid *gid)
{
	return subnet.lid_base + gid->raw[HOST_BYTE];
}

int partition_index(void)
{
	for (int index = 0; index < PKEY_TABLE_LENGTH; index++)
		if (!((subnet.pkeys[index] ^ subnet.pkey) & PARTITION_MASK))
			return index;
	return -1;
}

/* With no IPv4 address it is the link-local one. Two guests differ in the last byte of either. */
uint8_t roce_gid(struct ibv_context *context, uint8_t port, union ibv_gid *gid)
{
	for (int index = 0; index < GIDS_SEARCHED; index++)
		if (!ibv_query_gid(context, port, index, gid) &&
		    IN6_IS_ADDR_V4MAPPED((struct in6_addr *)gid))
			return index;
	ibv_query_gid(context, port, 0, gid);
	return 0;
}

void path_to_infiniband(struct ibv_ah_attr *path)
{
	*path = (struct ibv_ah_attr){
		.grh = subnet.needs_grh ? path->grh : (struct ibv_global_route){ .hop_limit = 0 },
		.dlid = lid_of(&path->grh.dgid),
		.sl = subnet.service_level,
		.static_rate = PATH_RATE,
		.is_global = subnet.needs_grh,
		.port_num = path->port_num,
	};
}

bool path_to_roce(struct ibv_context *context, struct ibv_ah_attr *path)
{
	struct ibv_global_route route = { .hop_limit = HOP_LIMIT };
	uint16_t host = path->dlid - subnet.lid_base;

	subnet.last_path = *path;
	if (host > UINT8_MAX)
		return refuse("no port has LID %#x", path->dlid);
	if (path->sl != subnet.service_level)
		return refuse("service level %u is not the path's, %u", path->sl,
			      subnet.service_level);
	if (!path->is_global == subnet.needs_grh)
		return refuse("the path has %s GRH", subnet.needs_grh ? "no" : "a needless");
	route.sgid_index = roce_gid(context, path->port_num, &route.dgid);
	route.dgid.raw[HOST_BYTE] = host;
	*path = (struct ibv_ah_attr){ .grh = route, .is_global = 1, .port_num = path->port_num };
	return true;
}
