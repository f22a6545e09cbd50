/* What the log says of a program's mistakes. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "test/conformance/conformance.h"

static void send_past_the_end(void)
{
	CHECK_BAD_ARG(try_send(&client, SIDE_BUFFER_SIZE - 8, 24, 1, 0), 3);
}

/* The log holds "N bytes at ADDRESS", and then @rest. */
static void check_names_range(const char *log, size_t length, const void *address, const char *rest)
{
	char wanted[256];

	snprintf(wanted, sizeof(wanted), " %zu bytes at %p%s", length, address, rest);
	CHECK_CONTAINS(log, wanted);
}

static void check_names_access(const char *log, const struct buffer *buffer, size_t offset,
			       size_t length, unsigned key)
{
	char rest[32];

	snprintf(rest, sizeof(rest), " with key %#x", key);
	check_names_range(log, length, buffer->bytes + offset, rest);
}

TEST(log, line_has_time_host_and_pid)
{
	char host[256] = "", wanted[512];
	struct timespec before, after;
	const char *log, *rest;
	struct tm utc = { 0 };

	setenv("TZ", "FAR-11", 1);
	open_connected();
	begin_capture(STDERR_FILENO);
	clock_gettime(CLOCK_REALTIME, &before);
	send_past_the_end();
	clock_gettime(CLOCK_REALTIME, &after);
	log = end_capture();
	rest = strptime(log, "redapl: %Y-%m-%dT%H:%M:%S.", &utc);
	CHECK(rest);
	CHECK_AT_LEAST(timegm(&utc), before.tv_sec);
	CHECK_AT_MOST(timegm(&utc), after.tv_sec);
	CHECK_EQ(strspn(rest, "0123456789"), 3);
	gethostname(host, sizeof(host) - 1);
	snprintf(wanted, sizeof(wanted), "Z %.*s[%d]: %s: a post", (int)strcspn(host, "."), host,
		 (int)getpid(), adapter);
	CHECK_BYTES(rest + 3, wanted, strlen(wanted));
}

TEST(log, bad_segment_is_shown_with_its_region)
{
	struct side other;
	const char *log;

	open_connected();
	other = client;
	other.buffer = new_buffer(&client, 4096, DAT_MEM_PRIV_LOCAL_READ_FLAG);
	begin_capture(STDERR_FILENO);
	send_past_the_end();
	CHECK_ERROR(try_recv(&other, 16, 32, 1, 0), DAT_PRIVILEGES_VIOLATION);
	log = end_capture();
	CHECK_EQ(count_lines(log), 2);
	check_names_access(log, &client.buffer, SIDE_BUFFER_SIZE - 8, 24, client.buffer.key);
	check_names_range(log, SIDE_BUFFER_SIZE, client.buffer.bytes, ", does not hold them\n");
	check_names_access(log, &other.buffer, 16, 32, other.buffer.key);
	check_names_range(log, 4096, other.buffer.bytes, ", lacks the right\n");

	other.pz = new_pz(&client);
	other.buffer = new_buffer(&other, 8192, DAT_MEM_PRIV_ALL_FLAG);
	begin_capture(STDERR_FILENO);
	CHECK_ERROR(try_send(&other, 0, 40, 1, 0), DAT_PROTECTION_VIOLATION);
	CHECK_OK(dat_lmr_free(other.buffer.lmr));
	CHECK_ERROR(try_send(&other, 8, 48, 1, 0), DAT_PRIVILEGES_VIOLATION);
	log = end_capture();
	check_names_range(log, 8192, other.buffer.bytes, ", is in another protection zone\n");
	check_names_access(log, &other.buffer, 8, 48, other.buffer.key);
	CHECK_CONTAINS(log, "no region has that key\n");
}

/* On tcp the target tells. An RDMA device tells it nothing, so the requester does. */
static void check_refusal_is_shown(bool writes, unsigned rights, size_t size, const char *why)
{
	struct buffer target;
	const char *log;

	open_connected();
	need_acknowledged_requests();
	target = new_buffer(&server, size, rights);
	begin_capture(STDERR_FILENO);
	if (writes)
		post_write(&client, &target, 4090, 100, 1);
	else
		post_read(&client, &target, 4090, 100, 1);
	expect_access_refused(1);
	log = end_capture();
	check_names_access(log, &target, 4090, 100, target.remote_key);
	if (!on_tcp(&client))
		return;
	CHECK_CONTAINS(log, writes ? "the peer's write" : "the peer's read");
	check_names_range(log, size, target.bytes, why);
}

TEST(log, refused_write_is_shown)
{
	check_refusal_is_shown(true, DAT_MEM_PRIV_ALL_FLAG, 4096, ", does not hold them\n");
}

TEST(log, refused_read_is_shown)
{
	check_refusal_is_shown(false, DAT_MEM_PRIV_WRITE_FLAG, 8192, ", lacks the right\n");
}

/* As an MPI registers each send buffer, with every right. */
static const char *log_of_const_buffers(int count)
{
	uint8_t *page = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	open_connected();
	begin_capture(STDERR_FILENO);
	for (int i = 0; i < count; i++) {
		struct buffer buffer = { .bytes = page + 4 * i, .size = 100 + (size_t)i };

		CHECK_BAD_ARG(try_register_memory(&client, &buffer, DAT_MEM_PRIV_ALL_FLAG), 3);
	}
	send_past_the_end();
	return end_capture();
}

TEST(log, repeats_are_limited_and_hide_nothing_else)
{
	const char *log = log_of_const_buffers(200);

	CHECK_EQ(count_lines(log), 6);
	CHECK_CONTAINS(log, "cannot register 104 bytes");
	CHECK_CONTAINS(log, " (more like this are left out for up to 60 s)\nredapl: ");
	CHECK_CONTAINS(log, "a post names 24 bytes");
}

TEST(log, trace_has_every_repeat)
{
	setenv("DAPL_DBG_TYPE", "0xb", 1);
	CHECK_CONTAINS(log_of_const_buffers(20), "cannot register 119 bytes");
}
