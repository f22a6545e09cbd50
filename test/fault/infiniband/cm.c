/* The model's side of librdmacm, with the subnet administrator that its path queries would reach.
 */
#include <dlfcn.h>
#include <endian.h>
#include <errno.h>
#include <pthread.h>
#include <rdma/rdma_cma.h>
#include <stdlib.h>

#include "test/fault/infiniband/model.h"

/* The model does not link librdmacm, so that a program which has no use for it stays without. */
#define REAL(name)                                                                                 \
	({                                                                                         \
		static void *_Atomic real;                                                         \
		if (!real)                                                                         \
			real = dlsym(dlopen("librdmacm.so.1", RTLD_LAZY | RTLD_NOLOAD), #name);    \
		(__typeof__(name) *)real;                                                          \
	})

/* The headers of rdma-core 22 lack these two. */
// NOLINTNEXTLINE(readability-redundant-declaration)
int rdma_init_qp_attr(struct rdma_cm_id *id, struct ibv_qp_attr *attr, int *mask);
enum {
	OPTION_ACK_TIMEOUT = 3
};

/* A path query that is to fail. The event of a second id, on the same channel, becomes its own. */
struct doomed_query {
	struct doomed_query *next;
	struct rdma_cm_id *id, *messenger;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct doomed_query *doomed_queries;
static _Thread_local struct rdma_cm_event failure;

static void describe_route(struct rdma_cm_id *id)
{
	struct ibv_sa_path_rec *path = id->route.path_rec;

	id->route.addr.addr.ibaddr.pkey = htobe16(subnet.pkey);
	if (!id->route.num_paths)
		return;
	path->slid = htobe16(lid_of(&path->sgid));
	path->dlid = htobe16(lid_of(&path->dgid));
	path->pkey = htobe16(subnet.pkey);
	path->sl = subnet.service_level;
	path->rate = PATH_RATE;
}

int rdma_bind_addr(struct rdma_cm_id *id, struct sockaddr *address)
{
	int result = REAL(rdma_bind_addr)(id, address);

	describe_route(id);
	return result;
}

int rdma_set_option(struct rdma_cm_id *id, int level, int name, void *value, size_t size)
{
	if (subnet.refuses_ack_option && level == RDMA_OPTION_ID && name == OPTION_ACK_TIMEOUT) {
		errno = ENOSYS;
		return -1;
	}
	return REAL(rdma_set_option)(id, level, name, value, size);
}

int rdma_init_qp_attr(struct rdma_cm_id *id, struct ibv_qp_attr *attr, int *mask)
{
	if (REAL(rdma_init_qp_attr)(id, attr, mask))
		return -1;
	if (*mask & IBV_QP_PKEY_INDEX)
		attr->pkey_index = partition_index();
	if (*mask & IBV_QP_AV) {
		path_to_infiniband(&attr->ah_attr);
		*mask |= subnet.stray_mask_bits ? STRAY_MASK_BITS : 0;
	}
	return 0;
}

int rdma_resolve_route(struct rdma_cm_id *id, int timeout)
{
	struct doomed_query *query;

	subnet.path_queries++;
	if (subnet.busy_answers <= 0)
		return REAL(rdma_resolve_route)(id, timeout);
	subnet.busy_answers--;
	if (subnet.busy_status == -EAGAIN) {
		errno = EAGAIN;
		return -1;
	}
	query = calloc(1, sizeof(*query));
	if (!query || REAL(rdma_create_id)(id->channel, &query->messenger, NULL, RDMA_PS_IB))
		abort();
	pthread_mutex_lock(&lock);
	query->id = id;
	query->next = doomed_queries;
	doomed_queries = query;
	pthread_mutex_unlock(&lock);
	return REAL(rdma_resolve_addr)(query->messenger, NULL, rdma_get_peer_addr(id), timeout);
}

/* Ends the doomed query that has @either as one of its ids. Returns the id that asked, or NULL. */
static struct rdma_cm_id *end_query(const struct rdma_cm_id *either, struct rdma_cm_event *message)
{
	struct doomed_query **link = &doomed_queries, *query;
	struct rdma_cm_id *id;

	pthread_mutex_lock(&lock);
	while ((query = *link) && either != (message ? query->messenger : query->id))
		link = &query->next;
	if (query)
		*link = query->next;
	pthread_mutex_unlock(&lock);
	if (!query)
		return NULL;
	if (message)
		REAL(rdma_ack_cm_event)(message);
	REAL(rdma_destroy_id)(query->messenger);
	id = query->id;
	free(query);
	return id;
}

int rdma_destroy_id(struct rdma_cm_id *id)
{
	end_query(id, NULL);
	return REAL(rdma_destroy_id)(id);
}

int rdma_get_cm_event(struct rdma_event_channel *channel, struct rdma_cm_event **event)
{
	struct rdma_cm_id *refused;

	if (REAL(rdma_get_cm_event)(channel, event))
		return -1;
	refused = end_query((*event)->id, *event);
	if (refused) {
		failure = (struct rdma_cm_event){ .id = refused,
						  .event = RDMA_CM_EVENT_ROUTE_ERROR,
						  .status = subnet.busy_status };
		*event = &failure;
	} else if ((*event)->event == RDMA_CM_EVENT_ESTABLISHED) {
		if ((*event)->id->qp_type == IBV_QPT_UD)
			path_to_infiniband(&(*event)->param.ud.ah_attr);
	} else if ((*event)->event <= RDMA_CM_EVENT_CONNECT_REQUEST) {
		describe_route((*event)->id);
	}
	return 0;
}

int rdma_ack_cm_event(struct rdma_cm_event *event)
{
	return event == &failure ? 0 : REAL(rdma_ack_cm_event)(event);
}
