/* On rdmacm, posting and dequeuing make no system call of ours. The kernel is the judge. */
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "test/fault/interposer/rdma.h"

#include "test/fault/fast_path.h"
#include "test/fixture/fixture.h"

static atomic_int forbidden_call = -1, rounds_done, futex_calls;
static void *forbidden_caller;
static atomic_bool finished;

static void note_forbidden_call(int number, siginfo_t *info, void *context)
{
	(void)number, (void)context;
	if (forbidden_call != -1)
		return;
	forbidden_caller = info->si_call_addr;
	forbidden_call = info->si_syscall;
}

#define LOAD(member)	BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define RETURN(verdict) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_##verdict)
#define RETURN_IF(test, value, verdict)                                                            \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, !(test), test), RETURN(verdict)

/* Allowed: the lock's futex, which is counted, and the write that is Soft-RoCE's doorbell. */
static void exercise_under_filter(void *context)
{
	struct sock_filter steps[] = {
		LOAD(nr),
		RETURN_IF(true, SYS_futex, ALLOW),
		RETURN_IF(true, SYS_rt_sigreturn, ALLOW),
		RETURN_IF(false, SYS_write, TRAP),
		LOAD(args[0]),
		RETURN_IF(true, ((struct ibv_context *)context)->cmd_fd, ALLOW),
		RETURN(TRAP),
	};
	sem_t never;

	sem_init(&never, 0, 0);
	CHECK_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
	/* Not a CHECK, which makes a system call. */
	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
		  &(struct sock_fprog){ COUNT_OF(steps), steps }))
		fail("seccomp: %m");
	rounds_done = exercise();
	futex_calls = count_futex_calls();
	finished = true;
	/* Ending a thread takes system calls. */
	sem_wait(&never);
}

TEST(rdma_fast_path, makes_no_system_call)
{
	static struct thread thread;
	Dl_info caller;

#ifdef __SANITIZE_ADDRESS__
	exclude("AddressSanitizer maps memory in the thread");
#endif
	sigaction(
		SIGSYS,
		&(struct sigaction){ .sa_sigaction = note_forbidden_call, .sa_flags = SA_SIGINFO },
		NULL);
	prepare_exercise();
	start_thread(&thread, exercise_under_filter, newest(HELD_CONTEXT));
	AWAIT(finished || forbidden_call != -1);
	if (forbidden_call != -1)
		fail("system call %d, from %s", forbidden_call,
		     dladdr(forbidden_caller, &caller) ? caller.dli_fname : "?");
	CHECK_EQ(rounds_done, ROUNDS);
	/* Only when the progress thread's timer happens to want the lock. */
	CHECK_AT_MOST(futex_calls, ROUNDS - 1);
}
