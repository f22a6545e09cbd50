/* Which path a connection on this host takes, and what is left of it. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "test/tcp/peer.h"

#define LONG (MIB + 777)

enum {
	NOBODY = 65534
};

static void open_long(struct side *side)
{
	open_side(side);
	replace_buffer(side, LONG, DAT_MEM_PRIV_ALL_FLAG);
}

static void forbid(long call)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	CHECK_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
	CHECK_EQ(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
			 &(struct sock_fprog){ COUNT_OF(steps), steps }),
		 0);
}

static void (*before_opening)(void), (*between_messages)(void);

static void echo_twice(struct process parent)
{
	open_long(&server);
	serve_process(parent);
	for (int round = 1; round <= 2; round++) {
		post_recv(&server, 0, LONG, 1);
		meet(parent);
		expect_receive(&server, 1, LONG);
		check_filled(server.buffer.bytes, LONG, round);
		fill(server.buffer.bytes, LONG, round + 10);
		post_send(&server, 0, LONG, 2);
		expect_request(&server, 2, LONG);
		if (round == 1 && between_messages)
			between_messages();
	}
	meet(parent);
	close_side(&server);
}

static void echo(struct process parent)
{
	if (before_opening)
		before_opening();
	echo_twice(parent);
}

static void check_echo(bool shares_memory)
{
	struct process child = start_process(echo);
	struct side far;

	open_long(&client);
	far = connect_to_process(child);
	CHECK_EQ(count_rings(), shares_memory);
	for (int round = 1; round <= 2; round++) {
		fill(client.buffer.bytes, LONG, round);
		post_recv(&client, 0, LONG, 1);
		meet(child);
		post_send(&client, 0, LONG, 2);
		expect_request(&client, 2, LONG);
		expect_receive(&client, 1, LONG);
		check_filled(client.buffer.bytes, LONG, round + 10);
	}
	memset(client.buffer.bytes, 0, LONG);
	post_read(&client, &far.buffer, 0, LONG, 3);
	expect_request(&client, 3, LONG);
	check_filled(client.buffer.bytes, LONG, 12);
	meet(child);
	join_process(child);
	expect_connection(&client, DAT_CONNECTION_EVENT_DISCONNECTED);
	CHECK_EQ(count_rings(), 0);
}

TEST(local, two_processes_share_memory_and_stay_as_guarded)
{
	CHECK_EQ(prctl(PR_SET_DUMPABLE, 0), 0);
	check_echo(true);
	CHECK_EQ(prctl(PR_GET_DUMPABLE), 0);
	prctl(PR_SET_DUMPABLE, 1);
}

static void forbid_pulling(void)
{
	forbid(SYS_process_vm_readv);
}

TEST(local, the_ring_serves_where_pulling_is_forbidden)
{
	before_opening = forbid_pulling;
	check_echo(true);
}

TEST(local, the_ring_takes_over_when_pulling_is_forbidden_later)
{
	between_messages = forbid_pulling;
	check_echo(true);
}

static void become_nobody(void)
{
	DAT_EVD_HANDLE evd = NULL;
	DAT_IA_HANDLE ia;

	/* That user may not be able to read the libraries. */
	CHECK_OK(dat_ia_open((char *)adapter, 8, &evd, &ia));
	CHECK_OK(dat_ia_close(ia, DAT_CLOSE_ABRUPT_FLAG));
	if (setuid(NOBODY))
		exclude("only root can be another user");
}

TEST(local, the_ring_serves_another_user)
{
	before_opening = become_nobody;
	check_echo(true);
}

static void enter_pid_namespace(void)
{
	pid_t inside;
	int status;

	if (unshare(CLONE_NEWPID))
		exclude("only root can make a pid namespace");
	inside = fork();
	if (!inside)
		return;
	CHECK_EQ(waitpid(inside, &status, 0), inside);
	_exit(status != 0);
}

TEST(local, the_ring_serves_another_pid_namespace)
{
	before_opening = enter_pid_namespace;
	check_echo(true);
}

static void forbid_memfd(void)
{
	forbid(SYS_memfd_create);
}

TEST(local, tcp_serves_where_there_is_no_memfd)
{
	before_opening = forbid_memfd;
	check_echo(false);
}

static void limit_file_size(void)
{
	CHECK_EQ(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 64 * KIB, 64 * KIB }), 0);
}

TEST(local, tcp_serves_under_a_low_limit_on_file_size)
{
	before_opening = limit_file_size;
	check_echo(false);
}

static void turn_off(void)
{
	setenv("DAPL_TCP_SHM", "0", true);
}

TEST(local, tcp_serves_if_either_end_asks)
{
	before_opening = turn_off;
	check_echo(false);
}

static void check_no_rings(struct process parent)
{
	(void)parent;
	CHECK_EQ(count_rings(), 0);
}

TEST(local, a_child_gets_none_of_the_memory)
{
	open_connected();
	CHECK_EQ(count_rings(), 2);
	join_process(start_process(check_no_rings));
	check_connected(&client, &server);
}

TEST(local, peers_on_both_paths_share_an_evd_and_an_srq)
{
	enum {
		MESSAGES = 2000
	};
	struct side near;
	struct peer far;
	DAT_SRQ_HANDLE srq;
	DAT_EVENT event;

	open_pair();
	srq = new_srq(&server, 2);
	use_srq(&server, srq);
	far = connect_peer(&server, &usual_terms);
	near = sibling(&server);
	use_srq(&near, srq);
	connect_sides(&client, &near);
	CHECK_EQ(count_rings(), 2);
	for (int i = 0; i < MESSAGES; i++) {
		bool is_far = i % 100 == 99;

		CHECK_OK(dat_srq_post_recv(srq, 1, LOCAL(server.buffer, 0, 16), COOKIE(i)));
		if (is_far)
			put_frame(&far, send_frame(&far, 16));
		else
			CHECK_OK(try_send(&client, 0, 8, 0, DAT_COMPLETION_SUPPRESS_FLAG));
		while (dat_evd_dequeue(server.recv_evd, &event))
			;
		CHECK_EQ(event.event_data.dto_completion_event_data.ep_handle,
			 is_far ? server.ep : near.ep);
		CHECK_EQ(event.event_data.dto_completion_event_data.transfered_length,
			 is_far ? 16 : 8);
	}
}
