/* Running out of descriptors and of locked memory. */
#include <linux/capability.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "test/stress/stress.h"

static rlim_t set_limit(int resource, rlim_t value)
{
	struct rlimit limit;
	rlim_t before;

	CHECK_EQ(getrlimit(resource, &limit), 0);
	before = limit.rlim_cur;
	limit.rlim_cur = value;
	CHECK_EQ(setrlimit(resource, &limit), 0);
	return before;
}

static rlim_t plenty;

static void begin_famine(int spare)
{
	int first_free;

	begin_capture(STDERR_FILENO);
	first_free = dup(STDERR_FILENO);
	close(first_free);
	plenty = set_limit(RLIMIT_NOFILE, first_free + spare);
}

/* Below every descriptor of the library's, so that none that its thread closes meanwhile helps. */
static void begin_total_famine(void)
{
	begin_capture(STDERR_FILENO);
	plenty = set_limit(RLIMIT_NOFILE, STDERR_FILENO + 1);
}

static const char *end_famine(void)
{
	set_limit(RLIMIT_NOFILE, plenty);
	return end_capture();
}

/* Ends the famine, and returns whether the call felt it. */
static bool starved(DAT_RETURN status)
{
	const char *log = end_famine();

	if (status) {
		fputs(log, stderr);
		CHECK_ERROR(status, DAT_INSUFFICIENT_RESOURCES);
		CHECK_CONTAINS(log, "RLIMIT_NOFILE");
	}
	return status;
}

static struct {
	int spare;
	bool opened;
} * sweep;

static void open_in_famine(struct process parent)
{
	DAT_EVD_HANDLE evd = NULL;
	DAT_IA_HANDLE ia;

	(void)parent;
	begin_famine(sweep->spare);
	sweep->opened = !starved(dat_ia_open((char *)adapter, 8, &evd, &ia));
	if (sweep->opened)
		CHECK_OK(dat_ia_close(ia, DAT_CLOSE_ABRUPT_FLAG));
	open_connected();
	check_connected(&client, &server);
	close_pair();
}

/* A new process each time, since the first open loads the provider and finds the devices. */
TEST(descriptors, open_names_the_limit_wherever_it_strikes_and_works_later)
{
	sweep = shared_memory(sizeof(*sweep));
	for (; !sweep->opened; sweep->spare++) {
		printf("%d to spare\n", sweep->spare);
		fflush(stdout);
		join_process(start_process(open_in_famine));
	}
	CHECK_AT_LEAST(sweep->spare, 2);
}

static bool listens_on_a_socket(void)
{
	return on_tcp(&server) || on_scm(&server);
}

/* On rdmacm and ucm, neither a service point nor a connect needs a descriptor. */
TEST(descriptors, calls_name_the_limit_and_work_later)
{
	DAT_CNO_HANDLE cno;
	DAT_FD fd;

	open_pair();
	begin_total_famine();
	CHECK(starved(dat_cno_fd_create(server.ia, &fd, &cno)));
	begin_total_famine();
	CHECK_EQ(starved(dat_psp_create_any(server.ia, &server.qualifier, server.cr_evd,
					    DAT_PSP_CONSUMER_FLAG, &server.psp)),
		 listens_on_a_socket());
	start_listening(&server);
	begin_total_famine();
	CHECK_EQ(starved(try_connect(&client, &server, DAT_TIMEOUT_INFINITE, 0, NULL)),
		 listens_on_a_socket());
	if (listens_on_a_socket())
		CHECK_OK(try_connect(&client, &server, DAT_TIMEOUT_INFINITE, 0, NULL));
	accept_connection(expect_cr(&server), &client, &server);
	check_connected(&client, &server);
}

TEST(descriptors, connections_and_waits_go_on_without_any)
{
	DAT_EVENT event;
	DAT_COUNT more;

	open_connected();
	begin_famine(0);
	CHECK_RETURN(dat_evd_wait(server.recv_evd, 1000, 1, &event, &more), DAT_TIMEOUT_EXPIRED);
	check_connected(&client, &server);
	disconnect_sides(&client, &server, DAT_CLOSE_GRACEFUL_FLAG);
	CHECK_TEXT(end_famine(), "");
}

static void connect_when_told(struct process other)
{
	struct side peer;

	open_side(&client);
	hear(other, &peer, sizeof(peer));
	CHECK_OK(try_connect(&client, &peer, DAT_TIMEOUT_INFINITE, 0, NULL));
	meet(other);
	expect_connection(&client, DAT_CONNECTION_EVENT_ESTABLISHED);
	meet(other);
	close_side(&client);
}

TEST(descriptors, a_request_waits_for_one_with_no_busy_loop)
{
	struct process other = start_process(connect_when_told);
	const char *log;
	clock_t used;

	open_side(&server);
	start_listening(&server);
	begin_total_famine();
	tell(other, &server, sizeof(server));
	meet(other);
	used = clock();
	usleep(500000);
	used = clock() - used;
	log = end_famine();
	CHECK_AT_MOST(used, CLOCKS_PER_SEC / 10);
	CHECK_EQ(count_lines(log), listens_on_a_socket());
	if (listens_on_a_socket())
		CHECK_CONTAINS(log, "RLIMIT_NOFILE");
	CHECK_OK(dat_cr_accept(expect_cr(&server), server.ep, 0, NULL));
	expect_connection(&server, DAT_CONNECTION_EVENT_ESTABLISHED);
	meet(other);
	join_process(other);
}

/* With CAP_IPC_LOCK the limit would not apply. */
static void drop_capabilities(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };

	CHECK_EQ(syscall(SYS_capset, &header, none), 0);
}

/* The tcp provider locks no memory. */
TEST(locked_memory, registration_names_the_limit_and_the_rest_goes_on)
{
	static uint8_t memory[4 * MIB];
	struct buffer buffer = { .bytes = memory, .size = sizeof(memory) };
	DAT_RETURN status;
	const char *log;

	drop_capabilities();
	set_limit(RLIMIT_MEMLOCK, MIB);
	open_connected();
	begin_capture(STDERR_FILENO);
	status = try_register_memory(&server, &buffer, DAT_MEM_PRIV_ALL_FLAG);
	log = end_capture();
	if (on_tcp(&server)) {
		CHECK_OK(status);
	} else {
		CHECK_ERROR(status, DAT_INSUFFICIENT_RESOURCES);
		CHECK_CONTAINS(log, "(RLIMIT_MEMLOCK) is 1024 KiB");
		CHECK_EQ(count_lines(log), 1);
	}
	replace_buffer(&server, 512 * KIB, DAT_MEM_PRIV_ALL_FLAG);
	check_connected(&client, &server);
}
