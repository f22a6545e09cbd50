/* A call that the device or the system refuses leaves no trace. */
#include <string.h>

#include "test/fault/interposer/interposer.h"
#include "test/fixture/fixture.h"

/* Runs @action once to learn where it calls @function, and plans the failure of the next such call.
 */
static void plan_failure_of(const char *function, void (*action)(void))
{
	static struct call_log log;

	log_calls(&log);
	expose_calls(true);
	action();
	expose_calls(false);
	for (int i = 0; i < log.count; i++) {
		if (strstr(log.sites[i].function, function)) {
			plan_fault(&log.sites[i], 1);
			return;
		}
	}
	fail("%s was not called", function);
}

static void write_once(void)
{
	post_write(&client, &server.buffer, 0, 8, 1);
	expect_request(&client, 1, 8);
}

TEST(refused, a_post_leaves_earlier_suppressed_ones_to_succeed)
{
	lengthen_timeouts();
	open_connected();
	plan_failure_of("post_send", write_once);
	CHECK_OK(try_write(&client, &server.buffer, 0, 8, 2, DAT_COMPLETION_SUPPRESS_FLAG));
	expose_calls(true);
	CHECK_ERROR(try_write(&client, &server.buffer, 0, 8, 3, 0), DAT_INSUFFICIENT_RESOURCES);
	expose_calls(false);
	disconnect_sides(&client, &server, DAT_CLOSE_GRACEFUL_FLAG);
	expect_empty(client.request_evd);
}
