/*
 * dat_lmr_free() from inside free(), where an MPI's registration cache calls it. Here every free()
 * of every thread does so, each with a fresh LMR. This file replaces the allocator's entry points,
 * so it has a program to itself.
 */
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

#include "test/conformance/conformance.h"

#define STOCK 1000

static DAT_LMR_HANDLE stock[STOCK];
static atomic_bool armed;
static atomic_int taken, hooks_running;
static _Atomic DAT_RETURN refusal;
static _Thread_local bool allocating_for_stock;

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define HOOKS_FREE false
#else
#define HOOKS_FREE true

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t nmemb, size_t size);
void __libc_free(void *block);

/*
 * Freeing an LMR frees blocks too. Were those to free the next LMR, the first free() would use up
 * the stock. So they end in a tag, and the hook lets them pass.
 */
static uintptr_t *tag_place(void *block)
{
	return (uintptr_t *)((char *)block + malloc_usable_size(block)) - 1;
}

static uintptr_t tag_for(const void *block)
{
	return (uintptr_t)block ^ (uintptr_t)0x9e3779b97f4a7c15;
}

static void *allocate_tagged(size_t size)
{
	void *block = __libc_calloc(1, size + sizeof(uintptr_t));

	if (block)
		*tag_place(block) = tag_for(block);
	return block;
}

void *malloc(size_t size)
{
	return allocating_for_stock ? allocate_tagged(size) : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
	return allocating_for_stock ? allocate_tagged(nmemb * size) : __libc_calloc(nmemb, size);
}

static void evict(void)
{
	int index = taken++, saved_errno = errno;
	bool nested = allocating_for_stock;
	DAT_RETURN status;

	allocating_for_stock = true;
	status = index < STOCK ? dat_lmr_free(stock[index]) : DAT_SUCCESS;
	allocating_for_stock = nested;
	if (status)
		refusal = status;
	errno = saved_errno;
}

void free(void *ptr)
{
	if (!ptr)
		return;
	hooks_running++;
	if (*tag_place(ptr) == tag_for(ptr))
		*tag_place(ptr) = 0;
	else if (armed)
		evict();
	hooks_running--;
	__libc_free(ptr);
}
#endif

/* The stock is in the server's zone, which the traffic uses too. */
static void open_with_hook(void)
{
	if (!HOOKS_FREE)
		exclude("a sanitizer owns free()");
	open_pair();
	allocating_for_stock = true;
	for (int i = 0; i < STOCK; i++)
		stock[i] =
			register_memory(&server, server.buffer.bytes, 1, DAT_MEM_PRIV_ALL_FLAG).lmr;
	allocating_for_stock = false;
	armed = true;
}

static void disarm(void)
{
	armed = false;
	AWAIT(!hooks_running);
	CHECK_AT_LEAST(taken, 1);
}

static void check_stock_is_gone(void)
{
	DAT_LMR_PARAM param;

	for (int i = 0; i < STOCK; i++)
		CHECK_ERROR(dat_lmr_query(stock[i], DAT_LMR_FIELD_ALL, &param), DAT_INVALID_HANDLE);
}

/* The last LMR goes from inside dat_ep_free(), so that no later free of an LMR can tidy up. */
static void close_with_hook(void)
{
	close_side(&client);
	if (server.psp)
		CHECK_OK(dat_psp_free(server.psp));
	CHECK_OK(dat_lmr_free(server.buffer.lmr));
	disarm();
	CHECK_AT_MOST(taken, STOCK - 1);
	while (taken < STOCK - 1)
		CHECK_OK(dat_lmr_free(stock[taken++]));
	armed = true;
	CHECK_OK(dat_ep_free(server.ep));
	disarm();
	CHECK_AT_LEAST(taken, STOCK);
	CHECK_OK(refusal);
	CHECK_OK(dat_pz_free(server.pz));
	check_stock_is_gone();
	server.ep = server.psp = server.buffer.lmr = server.pz = NULL;
	dismantle_side(&server);
}

TEST(free_hook, while_memory_is_registered_and_freed)
{
	struct side other;
	struct buffer buffers[100]; /* enough that tables grow */

	open_with_hook();
	other = server;
	other.pz = new_pz(&server);
	for (int i = 0; i < COUNT_OF(buffers); i++)
		buffers[i] = new_buffer(i % 2 ? &server : &other, KIB, DAT_MEM_PRIV_ALL_FLAG);
	for (int i = 0; i < COUNT_OF(buffers); i++)
		free_buffer(&buffers[i]);
	CHECK_OK(dat_pz_free(other.pz));
	close_with_hook();
}

TEST(free_hook, while_evds_and_cnos_are_made_changed_and_freed)
{
	DAT_CNO_HANDLE cno, with_fd;
	DAT_EVD_HANDLE evd, ready;
	struct waiter waiter;
	DAT_FD fd;

	open_with_hook();
	cno = new_cno(&server);
	CHECK_OK(dat_cno_fd_create(server.ia, &fd, &with_fd));
	evd = new_evd(&server, 8, DAT_EVD_SOFTWARE_FLAG | DAT_EVD_DTO_FLAG);
	CHECK_OK(dat_evd_modify_cno(server.recv_evd, with_fd));
	CHECK_OK(dat_evd_modify_cno(evd, cno));
	post_software_event(evd, 1);
	CHECK_OK(dat_cno_wait(cno, DEADLINE_US, &ready));
	CHECK_OK(dat_evd_resize(evd, 200));
	expect_software_event(evd, 1);
	for (int n = 0; n < 100; n++)
		post_software_event(evd, n);
	for (int n = 0; n < 50; n++)
		expect_software_event(evd, n);
	start_waiter(&waiter, evd, 100);
	CHECK_OK(dat_evd_free(evd));
	CHECK_ERROR(join_waiter(&waiter), DAT_ABORT);
	CHECK_OK(dat_evd_modify_cno(server.recv_evd, NULL));
	CHECK_OK(dat_cno_free(cno));
	CHECK_OK(dat_cno_free(with_fd));
	close_with_hook();
}

TEST(free_hook, while_endpoints_are_modified_reset_and_freed)
{
	const DAT_EP_PARAM deeper = { .ep_attr = { .max_recv_dtos = 40, .max_request_dtos = 40 } };
	struct side passive;

	open_with_hook();
	post_recv(&server, 0, 100, 1);
	CHECK_OK(dat_ep_modify(server.ep,
			       DAT_EP_FIELD_EP_ATTR_MAX_RECV_DTOS |
				       DAT_EP_FIELD_EP_ATTR_MAX_REQUEST_DTOS,
			       &deeper));
	connect_sides(&client, &server);
	disconnect_sides(&client, &server, DAT_CLOSE_GRACEFUL_FLAG);
	expect_status(server.recv_evd, 1, DAT_DTO_ERR_FLUSHED);
	CHECK_OK(dat_ep_reset(client.ep));
	CHECK_OK(dat_ep_reset(server.ep));
	connect_sides(&client, &server);
	check_connected(&client, &server);
	disconnect_sides(&server, &client, DAT_CLOSE_ABRUPT_FLAG);

	/* The last completion of a freed endpoint takes its queues with it. */
	CHECK_OK(dat_ep_reset(client.ep));
	passive = sibling(&server);
	connect_sides(&client, &passive);
	post_recv(&passive, 0, 100, 2);
	post_recv(&passive, 0, 100, 3);
	CHECK_OK(dat_ep_free(passive.ep));
	expect_connection_end(&client);
	expect_status(server.recv_evd, 2, DAT_DTO_ERR_FLUSHED);
	expect_queued(server.recv_evd, DAT_DTO_COMPLETION_EVENT);
	close_with_hook();
}

TEST(free_hook, while_requests_are_rejected_handed_off_and_dropped)
{
	struct side active, reserved;
	DAT_RSP_HANDLE rsp;

	open_with_hook();
	CHECK_OK(dat_cr_reject(request_connection(&client, &server), 3, (char[]){ "no" }));
	expect_connection(&client, DAT_CONNECTION_EVENT_PEER_REJECTED);

	active = sibling(&client);
	reserved = sibling(&server);
	reserved.qualifier = free_qualifier(&server);
	CHECK_OK(dat_rsp_create(server.ia, reserved.qualifier, reserved.ep, server.cr_evd, &rsp));
	CHECK_OK(dat_cr_handoff(request_connection(&active, &server), reserved.qualifier));
	accept_connection(expect_cr(&reserved), &active, &reserved);
	CHECK_OK(dat_rsp_free(rsp));
	disconnect_sides(&active, &reserved, DAT_CLOSE_ABRUPT_FLAG);
	CHECK_OK(dat_ep_free(reserved.ep));

	CHECK_OK(dat_ep_reset(client.ep));
	CHECK_OK(try_connect(&client, &reserved, DAT_TIMEOUT_INFINITE, 0, NULL));
	expect_connection(&client, DAT_CONNECTION_EVENT_NON_PEER_REJECTED);
	close_with_hook();
}

TEST(free_hook, while_data_moves_and_threads_wait)
{
	struct waiter waiter;

	open_with_hook();
	replace_buffer(&client, MIB, DAT_MEM_PRIV_ALL_FLAG);
	replace_buffer(&server, MIB, DAT_MEM_PRIV_ALL_FLAG);
	connect_sides(&client, &server);
	transfer(&client, &server, MIB);
	post_write(&server, &client.buffer, 0, MIB, 1);
	post_read(&server, &client.buffer, 0, MIB, 2);
	expect_request(&server, 1, MIB);
	expect_request(&server, 2, MIB);
	post_recv(&server, 0, 100, 3);
	start_waiter(&waiter, server.recv_evd, 1);
	post_send(&client, 0, 100, 4);
	CHECK_OK(join_waiter(&waiter));
	expect_request(&client, 4, 100);
	close_with_hook();
}

static void send_before_the_receives(bool dequeues)
{
	open_with_hook();
	need_waiting_sends();
	connect_sides(&client, &server);
	fill(client.buffer.bytes, 8 * KIB, 1);
	for (int n = 0; n < 8; n++)
		post_send(&client, n * KIB, KIB, n);
	expect_quiet(server.recv_evd);
	for (int n = 0; n < 8; n++) {
		DAT_EVENT event;

		post_recv(&server, n * KIB, KIB, n);
		if (dequeues)
			AWAIT(dat_evd_dequeue(server.recv_evd, &event) == DAT_SUCCESS);
		else
			expect_receive(&server, n, KIB);
		expect_request(&client, n, KIB);
	}
	check_filled(server.buffer.bytes, 8 * KIB, 1);
	/* This one is still held when the connection ends. */
	post_send(&client, 0, KIB, 8);
	expect_quiet(server.recv_evd);
	close_with_hook();
}

TEST(free_hook, while_sends_wait_for_a_sleeping_receiver)
{
	send_before_the_receives(false);
}

TEST(free_hook, while_sends_wait_for_a_polling_receiver)
{
	send_before_the_receives(true);
}

TEST(free_hook, while_windows_are_bound_invalidated_and_freed)
{
	DAT_RMR_CONTEXT key;
	DAT_RMR_HANDLE rmr;

	open_with_hook();
	if (!server.limits.max_rmrs)
		exclude("the adapter lacks memory windows");
	connect_sides(&client, &server);
	CHECK_OK(dat_rmr_create_for_ep(server.pz, &rmr));
	for (int n = 0; n < 3; n++) {
		CHECK_OK(dat_rmr_bind(rmr, server.buffer.lmr, LOCAL(server.buffer, 0, KIB),
				      DAT_MEM_PRIV_REMOTE_WRITE_FLAG, DAT_VA_TYPE_VA, server.ep,
				      COOKIE(n), 0, &key));
		expect_event(server.request_evd, DAT_RMR_BIND_COMPLETION_EVENT);
		if (n != 1)
			continue;
		post_recv(&server, 0, 100, 1);
		CHECK_OK(dat_ep_post_send_with_invalidate(client.ep, 1, LOCAL(client.buffer, 0, 20),
							  COOKIE(2), 0, DAT_TRUE, key));
		CHECK_EQ(expect_receive(&server, 1, 20).rmr_context, key);
		expect_request(&client, 2, 20);
	}
	CHECK_OK(dat_rmr_free(rmr));
	close_with_hook();
}

TEST(free_hook, while_an_srq_is_used_resized_and_freed)
{
	DAT_SRQ_HANDLE srq;
	struct side passive;
	DAT_RETURN resized;

	open_with_hook();
	if (!server.limits.max_srqs)
		exclude("the adapter lacks SRQs");
	start_listening(&server);
	srq = new_srq(&server, 4);
	passive = sibling(&server);
	use_srq(&passive, srq);
	connect_sides(&client, &passive);
	for (int n = 0; n < 3; n++)
		CHECK_OK(dat_srq_post_recv(srq, 1, LOCAL(server.buffer, 0, 100), COOKIE(n)));
	resized = dat_srq_resize(srq, 100);
	CHECK(!resized || DAT_GET_TYPE(resized) == DAT_MODEL_NOT_SUPPORTED);
	CHECK_OK(dat_srq_set_lw(srq, 3));
	post_send(&client, 0, 100, 1);
	expect_receive(&passive, 0, 100);
	expect_request(&client, 1, 100);
	expect_async(&server, DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR, srq,
		     DAT_SRQ_LOW_WATERMARK_EVENT);
	CHECK_OK(dat_ep_free(passive.ep));
	CHECK_OK(dat_srq_free(srq));
	close_with_hook();
}

TEST(free_hook, while_other_ias_are_opened_and_closed)
{
	struct side other;

	open_with_hook();
	open_side(&other);
	dismantle_side(&other);
	open_side(&other);
	connect_sides(&other, &server);
	post_recv(&other, 0, 100, 1);
	close_side(&other);
	expect_connection_end(&server);
	close_with_hook();
}

/* The close may have freed the LMR first. */
TEST(free_hook, while_its_own_ia_closes_abruptly)
{
	open_with_hook();
	connect_sides(&client, &server);
	close_side(&client);
	CHECK_OK(refusal);
	close_side(&server);
	disarm();
	CHECK(!refusal || DAT_GET_TYPE(refusal) == DAT_INVALID_HANDLE);
	check_stock_is_gone();
}
