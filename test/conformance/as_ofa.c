/* What programs learnt from OFA's library. test/interop runs these on that library too. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#include "test/conformance/conformance.h"

static uint8_t *inherited;
static size_t inherited_size;

static void read_and_exec(struct process parent)
{
	(void)parent;
	check_filled(inherited, inherited_size, 1);
	execl("/bin/true", "true", NULL);
	fail("the child cannot exec");
}

/* The child reads all of @bytes, of which only the first @registered are. */
static void fork_with(uint8_t *bytes, size_t size, size_t registered)
{
	struct buffer buffer;

	inherited = bytes;
	inherited_size = size;
	fill(bytes, size, 1);
	open_side(&client);
	buffer = register_memory(&client, bytes, registered, DAT_MEM_PRIV_ALL_FLAG);
	join_process(start_process(read_and_exec));
	CHECK_OK(dat_lmr_free(buffer.lmr));
}

TEST(as_ofa, child_reads_a_registered_heap_block_and_its_neighbours)
{
	uint8_t *block = malloc(512);

	fork_with(block, 512, 256);
	free(block);
}

TEST(as_ofa, child_execs_while_a_stack_array_is_registered)
{
	uint8_t array[32 * KIB];

	fork_with(array, sizeof(array), sizeof(array));
}

static void reserve_a_huge_page(void)
{
	int file = open("/proc/sys/vm/nr_hugepages", O_WRONLY | O_CLOEXEC);

	CHECK_EQ(write(file, "1", 1), 1);
	close(file);
}

TEST(as_ofa, part_of_a_huge_page_can_be_registered)
{
	uint8_t *page;

	if (getenv("RDMA_VM_NODE"))
		reserve_a_huge_page();
	page = mmap(NULL, 2 * MIB, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB, -1, 0);
	if (page == MAP_FAILED && !getenv("RDMA_VM_NODE"))
		exclude("no huge page is reserved, and only a guest's may be changed");
	CHECK(page != MAP_FAILED);
	open_connected();
	server.buffer = register_memory(&server, page + 8 * KIB, 64 * KIB, DAT_MEM_PRIV_ALL_FLAG);
	transfer(&client, &server, 64 * KIB);
}

static DAT_CNO_HANDLE cno;
static DAT_EVD_HANDLE evd;
static DAT_EVENT event;
static DAT_COUNT more;
static volatile sig_atomic_t signals;

static void count_signal(int number)
{
	(void)number;
	signals++;
}

static void signal_every(suseconds_t period, int flags)
{
	struct sigaction action = { .sa_handler = count_signal, .sa_flags = flags };

	CHECK_EQ(sigaction(SIGALRM, &action, NULL), 0);
	CHECK_EQ(setitimer(ITIMER_REAL, &(struct itimerval){ { 0, period }, { 0, period } }, NULL),
		 0);
}

static DAT_EVD_HANDLE attached_evd(const struct side *side, DAT_EVD_FLAGS flags)
{
	DAT_EVD_HANDLE made;

	CHECK_OK(dat_evd_create(side->ia, 8, cno, flags, &made));
	return made;
}

/* With no EVD, it waits on the CNO. */
static void check_waits_through_signals(DAT_EVD_HANDLE waited)
{
	for (signals = 0; signals < 3;) {
		int64_t began = now_us();

		if (waited)
			CHECK_EQ(DAT_GET_TYPE(dat_evd_wait(waited, QUIET_US, 1, &event, &more)),
				 DAT_TIMEOUT_EXPIRED);
		else
			CHECK_RETURN(dat_cno_wait(cno, QUIET_US, &evd), DAT_QUEUE_EMPTY);
		check_timed_out(began, QUIET_US);
	}
}

TEST(as_ofa, signal_ends_no_wait_on_a_cno_or_for_other_events_than_completions)
{
	open_side(&client);
	cno = new_cno(&client);
	for (int restart = 0; restart < 2; restart++) {
		signal_every(5000, restart ? SA_RESTART : 0);
		check_waits_through_signals(client.connect_evd);
		check_waits_through_signals(client.cr_evd);
		check_waits_through_signals(client.async_evd);
		check_waits_through_signals(new_evd(&client, 8, DAT_EVD_SOFTWARE_FLAG));
		check_waits_through_signals(attached_evd(&client, DAT_EVD_DTO_FLAG));
		check_waits_through_signals(attached_evd(&client, DAT_EVD_RMR_BIND_FLAG));
		check_waits_through_signals(NULL);
	}
	signal_every(0, 0);
}

TEST(as_ofa, signal_ends_a_wait_for_completions_with_the_bare_value)
{
	static const DAT_EVD_FLAGS kinds[] = { DAT_EVD_DTO_FLAG, DAT_EVD_RMR_BIND_FLAG,
					       DAT_EVD_DTO_FLAG | DAT_EVD_SOFTWARE_FLAG };

	open_bare(&client);
	for (int i = 0; i < 2 * COUNT_OF(kinds); i++) {
		evd = new_evd(&client, 8, kinds[i / 2]);
		signal_every(5000, i % 2 ? SA_RESTART : 0);
		CHECK_RETURN(dat_evd_wait(evd, DEADLINE_US, 1, &event, &more),
			     DAT_INTERRUPTED_CALL);
		CHECK_EQ(more, 0);
		signal_every(0, 0);
	}
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static atomic_int calls_begun, calls_ended;
static _Atomic(DAT_EVD_HANDLE) named;

static void take_mutex(void *argument, DAT_EVD_HANDLE ready)
{
	CHECK_EQ(argument, &mutex);
	named = ready;
	calls_begun++;
	pthread_mutex_lock(&mutex);
	pthread_mutex_unlock(&mutex);
	calls_ended++;
}

#define AGENT ((DAT_OS_WAIT_PROXY_AGENT){ &mutex, take_mutex })

static void open_with_agent(void)
{
	open_side(&server);
	CHECK_OK(dat_cno_create(server.ia, AGENT, &cno));
	evd = attached_evd(&server, DAT_EVD_SOFTWARE_FLAG);
}

/* OFA's CNO notices nothing more until it has been waited on. */
static void reset_cno(void)
{
	DAT_EVD_HANDLE ready;

	CHECK_OK(dat_cno_wait(cno, 0, &ready));
	CHECK_EQ(ready, evd);
}

static void check_calls(int wanted)
{
	AWAIT(calls_ended >= wanted);
	stay_quiet();
	CHECK_EQ(calls_begun, wanted);
}

TEST(as_ofa, agent_is_dropped_once_it_is_called)
{
	DAT_CNO_PARAM param;

	open_with_agent();
	post_software_event(evd, 1);
	check_calls(1);
	CHECK_EQ(named, evd);
	CHECK_OK(dat_cno_query(cno, DAT_CNO_FIELD_ALL, &param));
	CHECK(!param.proxy.agent.proxy_agent_func);
	reset_cno();
	post_software_event(evd, 2);
	check_calls(1);

	/* Events that are already there do not call a new one. */
	reset_cno();
	CHECK_OK(dat_cno_modify_agent(cno, AGENT));
	check_calls(1);
	post_software_event(evd, 3);
	check_calls(2);
	close_side(&server);
	check_calls(2);
}

/* We wait for it only so long, and a busy machine may use that up. */
TEST(as_ofa, agent_has_returned_before_the_post_of_its_software_event_does)
{
	open_with_agent();
	for (int n = 1; n <= 100; n++) {
		int64_t began = now_us();

		post_software_event(evd, n);
		CHECK(calls_ended == n || now_us() - began >= 250000);
		AWAIT(calls_ended == n);
		reset_cno();
		expect_software_event(evd, n);
		CHECK_OK(dat_cno_modify_agent(cno, AGENT));
	}
}

TEST(as_ofa, agent_is_set_again_under_the_mutex_that_it_takes)
{
	open_with_agent();
	open_side(&client);
	evd = server.recv_evd = attached_evd(&server, DAT_EVD_DTO_FLAG);
	replace_ep(&server, NULL);
	connect_sides(&client, &server);
	for (int n = 1; n <= 3; n++) {
		pthread_mutex_lock(&mutex);
		post_recv(&server, 0, 8, n);
		post_send(&client, 0, 8, n);
		AWAIT(calls_begun == n);
		CHECK_EQ(named, evd);
		reset_cno();
		expect_queued(evd, DAT_DTO_COMPLETION_EVENT);
		CHECK_OK(dat_cno_modify_agent(cno, AGENT));
		pthread_mutex_unlock(&mutex);
		AWAIT(calls_ended == n);
	}
}

static struct thread poster;

static void post_an_event(void *target)
{
	post_software_event(target, 1);
}

static void block_the_agent(void)
{
	open_with_agent();
	pthread_mutex_lock(&mutex);
	start_thread(&poster, post_an_event, evd);
	AWAIT(calls_begun == 1);
}

static void release_the_agent(void)
{
	pthread_mutex_unlock(&mutex);
	join_thread(&poster);
	check_calls(1);
}

TEST(as_ofa, cno_is_freed_under_the_mutex_that_its_agent_wants)
{
	block_the_agent();
	CHECK_OK(dat_evd_free(evd));
	CHECK_OK(dat_cno_free(cno));
	release_the_agent();
}

static void raise_flag(void *flag, DAT_EVD_HANDLE ready)
{
	*(atomic_bool *)flag = ready;
}

TEST(as_ofa, slow_agent_delays_no_connection_and_no_other_ia_s_agent)
{
	static atomic_bool called;

	block_the_agent();
	open_side(&client);
	CHECK_OK(dat_cno_create(client.ia, (DAT_OS_WAIT_PROXY_AGENT){ &called, raise_flag }, &cno));
	post_software_event(attached_evd(&client, DAT_EVD_SOFTWARE_FLAG), 1);
	AWAIT(called);
	connect_sides(&client, &server);
	release_the_agent();
}

TEST(as_ofa, agent_hears_nothing_of_an_end_that_no_thread_waits_for)
{
	open_with_agent();
	CHECK_OK(dat_evd_modify_cno(evd, NULL));
	check_calls(0);
	CHECK_OK(dat_evd_free(attached_evd(&server, DAT_EVD_SOFTWARE_FLAG)));
	check_calls(0);
	attached_evd(&server, DAT_EVD_SOFTWARE_FLAG);
	close_side(&server);
	check_calls(0);
}

TEST(as_ofa, agent_and_waiter_get_no_evd_when_the_last_is_freed)
{
	struct waiter waiter;

	open_with_agent();
	named = evd;
	start_cno_waiter(&waiter, cno);
	CHECK_OK(dat_evd_free(evd));
	CHECK_OK(join_waiter(&waiter));
	CHECK_EQ(waiter.ready, NULL);
	check_calls(1);
	CHECK_EQ(named, NULL);
}

static void expect_woken(struct waiter *waiter, uint64_t cookie, DAT_COUNT left)
{
	CHECK_OK(join_waiter(waiter));
	CHECK_EQ(waiter->event.event_data.dto_completion_event_data.user_cookie.as_64, cookie);
	CHECK_EQ(waiter->more, left);
}

TEST(as_ofa, unsignalled_is_ignored_on_an_endpoint_not_set_up_for_it)
{
	const unsigned flag = DAT_COMPLETION_UNSIGNALLED_FLAG;
	struct waiter sender, receiver;

	open_connected();
	start_waiter(&sender, client.request_evd, 1);
	start_waiter(&receiver, server.recv_evd, 1);
	CHECK_OK(try_recv(&server, 0, 8, 1, flag));
	CHECK_OK(try_send(&client, 0, 8, 2, flag));
	expect_woken(&receiver, 1, 0);
	expect_woken(&sender, 2, 0);
	start_waiter(&sender, client.request_evd, 1);
	CHECK_OK(try_write(&client, &server.buffer, 0, 8, 3, flag));
	expect_woken(&sender, 3, 0);
	start_waiter(&sender, client.request_evd, 1);
	CHECK_OK(try_read(&client, &server.buffer, 0, 8, 4, flag));
	expect_woken(&sender, 4, 0);
}

TEST(as_ofa, receive_ignores_the_flags_of_requests_and_gives_its_event)
{
	static const unsigned flags[] = {
		DAT_COMPLETION_SUPPRESS_FLAG,
		DAT_COMPLETION_SUPPRESS_FLAG | DAT_COMPLETION_UNSIGNALLED_FLAG,
		DAT_COMPLETION_BARRIER_FENCE_FLAG,
		DAT_COMPLETION_LMR_INVALIDATE_FENCE_FLAG,
	};
	struct waiter receiver;

	open_connected();
	for (int i = 0; i < COUNT_OF(flags); i++) {
		start_waiter(&receiver, server.recv_evd, 1);
		CHECK_OK(try_recv(&server, 0, 8, i, flags[i]));
		post_send(&client, 0, 8, i);
		expect_woken(&receiver, i, 0);
	}
}

static void check_threshold_counts_all(unsigned recv_flags)
{
	struct waiter sender, receiver;

	open_pair();
	use_completion_flags(&server, recv_flags, DAT_COMPLETION_DEFAULT_FLAG);
	use_completion_flags(&client, DAT_COMPLETION_DEFAULT_FLAG, DAT_COMPLETION_UNSIGNALLED_FLAG);
	connect_sides(&client, &server);
	start_waiter(&sender, client.request_evd, 2);
	start_waiter(&receiver, server.recv_evd, 2);
	for (int n = 1; n <= 2; n++) {
		expect_still_waiting(&sender);
		expect_still_waiting(&receiver);
		CHECK_OK(try_recv(&server, 0, 8, n, recv_flags));
		CHECK_OK(try_send(&client, 0, 8, n, DAT_COMPLETION_UNSIGNALLED_FLAG));
	}
	expect_woken(&sender, 1, 1);
	expect_woken(&receiver, 1, 1);
}

TEST(as_ofa, threshold_counts_unsignalled_completions)
{
	check_threshold_counts_all(DAT_COMPLETION_UNSIGNALLED_FLAG);
}

TEST(as_ofa, threshold_counts_unsolicited_receives)
{
	check_threshold_counts_all(DAT_COMPLETION_SOLICITED_WAIT_FLAG);
}
