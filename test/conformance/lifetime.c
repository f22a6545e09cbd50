/* The library and its process: fork, exec, exit, and loading as a plug-in. */
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "test/conformance/conformance.h"

static void try_inherited_handles(struct process parent)
{
	DAT_EVENT event;

	(void)parent;
	CHECK_ERROR(try_send(&client, 0, 8, 1, 0), DAT_INVALID_HANDLE);
	CHECK_ERROR(dat_evd_dequeue(server.recv_evd, &event), DAT_INVALID_HANDLE);
	CHECK_ERROR(dat_ep_disconnect(client.ep, DAT_CLOSE_ABRUPT_FLAG), DAT_INVALID_HANDLE);
	CHECK_ERROR(dat_ia_close(server.ia, DAT_CLOSE_ABRUPT_FLAG), DAT_INVALID_HANDLE);
}

TEST(fork, child_cannot_harm_the_parent_s_connection)
{
	open_connected();
	join_process(start_process(try_inherited_handles));
	CHECK(run_program("true"));
	check_connected(&client, &server);
	expect_empty(client.connect_evd);
}

static void linger(struct process parent)
{
	meet(parent);
	meet(parent);
}

TEST(fork, living_child_keeps_no_connection_or_port_open)
{
	struct process child;

	open_connected();
	child = start_process(linger);
	meet(child);
	/* The parent's pages are its own still, though it writes them after the fork. */
	check_connected(&client, &server);
	disconnect_sides(&client, &server, DAT_CLOSE_ABRUPT_FLAG);
	CHECK_OK(dat_psp_free(server.psp));
	CHECK_OK(dat_psp_create(server.ia, server.qualifier, server.cr_evd, 0, &server.psp));
	meet(child);
	join_process(child);
}

/* The orphan ends with the test, which holds the other end of the channel. */
static void serve_and_leave_an_orphan(struct process test)
{
	char none;

	open_side(&server);
	serve_process(test);
	if (!fork())
		_exit((int)read(test.channel, &none, 1));
	_exit(0);
}

TEST(fork, exit_is_noticed_though_a_child_lives_on)
{
	struct process child = start_process(serve_and_leave_an_orphan);
	DAT_CONN_QUAL qualifier;

	lengthen_timeouts();
	open_side(&client);
	if (on_ucm(&client))
		exclude("on ucm only the QP's death tells of _exit(), and the child keeps it "
			"alive");
	qualifier = connect_to_process(child).qualifier;
	expect_connection(&client, DAT_CONNECTION_EVENT_DISCONNECTED);
	join_process(child);
	CHECK_OK(dat_psp_create(client.ia, qualifier, client.cr_evd, 0, &client.psp));
}

/* Exits with everything open. */
static void serve_one_message(struct process parent)
{
	open_side(&server);
	post_recv(&server, 0, 8, 1);
	post_recv(&server, 0, 8, 2);
	serve_process(parent);
	expect_receive(&server, 1, 8);
	meet(parent);
}

static void use_a_short_lived_server(void (*body)(struct process))
{
	struct process child = start_process(body);

	if (!client.ia)
		open_side(&client);
	connect_to_process(child);
	post_send(&client, 0, 8, 1);
	expect_request(&client, 1, 8);
	meet(child);
	join_process(child);
	expect_connection(&client, DAT_CONNECTION_EVENT_DISCONNECTED);
}

TEST(fork, child_opens_an_adapter_of_its_own)
{
#ifdef __SANITIZE_THREAD__
	exclude("ThreadSanitizer cannot start threads in the child of a threaded process");
#endif
	open_side(&client);
	use_a_short_lived_server(serve_one_message);
}

TEST(fork, descriptors_close_on_exec)
{
	bool before[256];
	DAT_CNO_HANDLE cno;
	DAT_FD cno_fd;

	for (int fd = 0; fd < COUNT_OF(before); fd++)
		before[fd] = fcntl(fd, F_GETFD) >= 0;
	open_connected();
	check_connected(&client, &server);
	CHECK_OK(dat_cno_fd_create(client.ia, &cno_fd, &cno));
	for (int fd = 0; fd < COUNT_OF(before); fd++) {
		char link[32], target[128] = "";

		snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
		if (!before[fd] && fcntl(fd, F_GETFD) == 0 &&
		    readlink(link, target, sizeof(target) - 1) > 0)
			fail("descriptor %d, %s, would survive an exec", fd, target);
	}
}

static void serve_with_a_waiter(struct process parent)
{
	static struct waiter waiter;

	serve_one_message(parent);
	start_waiter(&waiter, server.recv_evd, 1);
}

TEST(exit, with_everything_open_is_clean_and_disconnects)
{
	use_a_short_lived_server(serve_with_a_waiter);
}

static void close_at_exit(struct process parent)
{
	CHECK_EQ(atexit(close_pair), 0);
	serve_one_message(parent);
}

TEST(exit, handler_may_close_the_adapter)
{
	use_a_short_lived_server(close_at_exit);
}

static void become_plugin_host(struct process parent)
{
	char path[PATH_MAX];
	char *self = realpath("/proc/self/exe", NULL);

	(void)parent;
	CHECK(self);
	snprintf(path, sizeof(path), "%s/plugin-host", dirname(self));
	free(self);
	execl(path, path, adapter, NULL);
	fail("cannot run %s", path);
}

TEST(plugin, loads_locally_and_unloads_without_leaking)
{
	join_process(start_process(become_plugin_host));
}
