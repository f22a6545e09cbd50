/* Who may look, what the records must not hold or cost, and records that are not to be trusted. */
#include <fcntl.h>
#include <glob.h>
#include <linux/memfd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "dat/common/record.h"
#include "test/hangs/look.h"

#define NO_ADAPTER "it shows no open adapter"

enum {
	NOBODY = 65534
};

/* -1 if it has none. */
static int open_records(pid_t pid)
{
	char pattern[32];
	glob_t paths;
	int fd = -1;

	snprintf(pattern, sizeof(pattern), "/proc/%d/fd/*", pid);
	CHECK_EQ(glob(pattern, 0, NULL, &paths), 0);
	for (size_t i = 0; i < paths.gl_pathc && fd < 0; i++) {
		char target[128] = "";

		if (readlink(paths.gl_pathv[i], target, sizeof(target) - 1) > 0 &&
		    strstr(target, RECORD_FILE_NAME))
			fd = open(paths.gl_pathv[i], O_RDONLY | O_CLOEXEC);
	}
	globfree(&paths);
	return fd;
}

static _Alignas(uint64_t) char records[RECORD_CHUNK];

static void copy_own_records(void)
{
	int fd = open_records(getpid());

	CHECK_EQ(read(fd, records, sizeof(records)), sizeof(records));
	close(fd);
}

/* Without the right to be another user, it hides as a set-user-ID program does. */
static void open_as_another_user(struct process parent)
{
	open_side(&server);
	prctl(PR_SET_DUMPABLE, !setresuid(NOBODY, NOBODY, NOBODY));
	meet(parent);
	meet(parent);
	_exit(0);
}

TEST(guard, another_user_is_refused)
{
	struct process child = start_process(open_as_another_user);
	char title[32];

	meet(child);
	/* So that root's dat-info is a user like any other. */
	for (int capability = 0; !prctl(PR_CAPBSET_DROP, capability); capability++)
		;
	check_line(dat_info(1, "--pid %d", child.pid),
		   "^dat-info: pid %d: only its owner and root may look at it$", child.pid);
	snprintf(title, sizeof(title), "pid %d ", child.pid);
	check_lacks(dat_info(0, "--processes || true"), title);
	kill_process(child);
}

TEST(guard, nothing_is_left_after_a_kill)
{
	struct process child = start_process(idle_server);
	struct stat file;
	int fd;

	open_side(&client);
	connect_to_process(child);
	fd = open_records(child.pid);
	CHECK_EQ(fstat(fd, &file), 0);
	CHECK_EQ(file.st_nlink, 0);
	CHECK_EQ(file.st_mode & ALLPERMS, S_IRUSR);
	kill_process(child);
	CHECK_CONTAINS(dat_info(1, "--pid %d", child.pid), "no such process");

	/* Nor after a close, though this process now holds another's records, as a dat-info does.
	 */
	close_side(&client);
	CHECK_CONTAINS(dat_info(1, "--pid %d", getpid()), NO_ADAPTER);
}

TEST(guard, records_hold_no_payload_or_key)
{
	static const char secret[] = "a secret of the program's";
	const DAT_DTO_COOKIE cookie = { .as_64 = 0x5ec2e75ec2e75ec2 };
	struct buffer buffer;

	open_pair();
	start_listening(&server);
	CHECK_OK(try_connect(&client, &server, DAT_TIMEOUT_INFINITE, sizeof(secret), secret));
	CHECK_OK(dat_cr_accept(expect_cr(&server), server.ep, sizeof(secret), (void *)secret));
	expect_connection(&client, DAT_CONNECTION_EVENT_ESTABLISHED);
	/* A small key would be found among the counts. */
	do
		buffer = register_memory(&server, server.buffer.bytes, KIB, DAT_MEM_PRIV_ALL_FLAG);
	while (buffer.remote_key < 0x10000 || !(uint8_t)buffer.remote_key);
	memcpy(client.buffer.bytes, secret, sizeof(secret));
	post_write(&client, &buffer, 0, sizeof(secret), cookie.as_64);
	post_send(&client, 0, sizeof(secret), cookie.as_64);
	expect_request(&client, cookie.as_64, sizeof(secret));
	copy_own_records();
	CHECK(memmem(records, sizeof(records), adapter, strlen(adapter)));
	CHECK(!memmem(records, sizeof(records), "secret", strlen("secret")));
	CHECK(!memmem(records, sizeof(records), &cookie, sizeof(cookie)));
	CHECK(!memmem(records, sizeof(records), &buffer.bytes, sizeof(buffer.bytes)));
	for (size_t at = 0; at < sizeof(records); at += sizeof(uint64_t)) {
		const uint32_t *words = (void *)(records + at);

		/* Not as half of a time or a handle, which could be anything. */
		CHECK(words[1] || (words[0] != buffer.remote_key && words[0] != buffer.key));
	}
}

static void use_stale_handles(struct process parent)
{
	DAT_EVENT event;

	CHECK_ERROR(try_recv(&client, 0, 8, 0, 0), DAT_INVALID_HANDLE);
	CHECK_ERROR(dat_evd_dequeue(client.recv_evd, &event), DAT_INVALID_HANDLE);
	CHECK_ERROR(dat_ia_close(client.ia, DAT_CLOSE_ABRUPT_FLAG), DAT_INVALID_HANDLE);
	CHECK_EQ(open_records(getpid()), -1);
	open_side(&server);
	post_recv(&server, 0, 8, 0);
	meet(parent);
	meet(parent);
}

TEST(guard, forked_child_has_records_of_its_own)
{
	static char before[sizeof(records)];
	struct process child;
	const char *output;
	char handle[32];

#ifdef __SANITIZE_THREAD__
	exclude("ThreadSanitizer cannot start threads in the child of a threaded process");
#endif
	open_side(&client);
	copy_own_records();
	memcpy(before, records, sizeof(before));
	child = start_process(use_stale_handles);
	meet(child);
	copy_own_records();
	CHECK_BYTES(records, before, sizeof(before));
	output = dat_info(0, "--pid %d", child.pid);
	check_line(output, " unconnected .* 0 +1 ");
	snprintf(handle, sizeof(handle), "%p", client.ep);
	check_lacks(output, handle);
	meet(child);
	join_process(child);
}

static void limit_file_size(rlim_t size)
{
	struct rlimit limit;

	CHECK_EQ(getrlimit(RLIMIT_FSIZE, &limit), 0);
	limit.rlim_cur = size;
	CHECK_EQ(setrlimit(RLIMIT_FSIZE, &limit), 0);
}

TEST(guard, adapter_works_when_its_records_cannot_be_shown)
{
	limit_file_size(RECORD_CHUNK);
	open_connected();
	CHECK_AT_LEAST(open_records(getpid()), 0);
	for (int i = 0; i < 500; i++)
		new_ep(&client, NULL);
	check_connected(&client, &server);
	CHECK_CONTAINS(dat_info(1, "--pid %d", getpid()), NO_ADAPTER);

	close_pair();
	limit_file_size(RECORD_CHUNK / 2);
	open_connected();
	check_connected(&client, &server);
}

static const char *forged_name = RECORD_FILE_NAME;

static void show_records(struct process parent)
{
	int fd = (int)syscall(SYS_memfd_create, forged_name, MFD_CLOEXEC);

	CHECK_EQ(write(fd, records, sizeof(records)), sizeof(records));
	meet(parent);
	for (;;)
		pause();
}

static struct process start_forger(void)
{
	struct process child = start_process(show_records);

	meet(child);
	return child;
}

/* Their heads stay, so that dat-info reads on. With a @seed of 0, every bit is set. */
static void scramble_records(unsigned seed)
{
	struct record *record = (void *)(records + RECORD_FIRST);
	bool all = !seed;

	for (; record->size; record = (void *)((char *)record + record->size))
		for (size_t at = sizeof(*record); at < record->size; at++)
			if (all || rand_r(&seed) % 8 == 0)
				((char *)record)[at] = (char)(all ? -1 : rand_r(&seed));
}

TEST(guard, damaged_records_do_no_harm)
{
	struct process forgers[16], refused[4];
	struct record *first = (void *)(records + RECORD_FIRST);
	char pids[512] = "";
	const char *output;

	open_connected();
	new_srq(&server, 1);
	for (int i = 0; i < COUNT_OF(forgers); i++) {
		copy_own_records();
		scramble_records((unsigned)i);
		forgers[i] = start_forger();
		snprintf(pids + strlen(pids), sizeof(pids) - strlen(pids), " --pid %d",
			 forgers[i].pid);
	}
	output = dat_info(0, "--watch=0.1 --count 1 %s", pids);
	for (const char *at = output; *at; at++)
		CHECK(*at == '\n' || (unsigned char)*at >= ' ');
	dat_info(0, "--json --watch=0.1 --count 1 %s | python3 -m json.tool", pids);

	first->size = UINT16_MAX - 7;
	refused[0] = start_forger();
	first->size = sizeof(*first);
	refused[1] = start_forger();
	copy_own_records();
	forged_name = RECORD_FILE_PREFIX "0";
	refused[2] = start_forger();
	forged_name = RECORD_FILE_NAME;
	first->kind = RECORD_KINDS;
	refused[3] = start_forger();
	output = dat_info(1, "--pid %d --pid %d --pid %d --pid %d", refused[0].pid, refused[1].pid,
			  refused[2].pid, refused[3].pid);
	for (int i = 0; i < COUNT_OF(refused); i++) {
		check_line(output, "pid %d: its records are damaged or of another", refused[i].pid);
		kill_process(refused[i]);
	}
	for (int i = 0; i < COUNT_OF(forgers); i++)
		kill_process(forgers[i]);
}
