/* Runs a check on two hosts at once. */
#include "test/check/remote.h"

#include <endian.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "test/check/across/ends.h"
#include "test/check/channel.h"
#include "test/check/report.h"
#include "test/check/run.h"

#define PROGRAM "dat-check "
/* How long a caller that says nothing may hold up the listener. */
#define GREETING_SECONDS 3
/* Longer than the watchdog lets a check last. */
#define PATIENCE (7 * (int)deadline_seconds + GREETING_SECONDS)

/* Begins every connection. Structures cross as they are, so both hosts must lay them out alike. */
struct greeting {
	char version[56];
	uint64_t run;
};

struct request {
	char name[124]; /* empty at the end */
	uint32_t deadline_seconds;
};

static struct greeting greeting;
static int listener, control;

static void compose_greeting(void)
{
	snprintf(greeting.version, sizeof(greeting.version), PROGRAM VERSION " (%zu-bit %s-endian)",
		 8 * sizeof(void *), BYTE_ORDER == LITTLE_ENDIAN ? "little" : "big");
}

static bool receive_greeting(int channel, struct greeting *theirs, int seconds)
{
	if (!channel_receive(channel, theirs, sizeof(*theirs), seconds))
		return false;
	channel_make_printable(theirs->version, sizeof(theirs->version));
	return !strncmp(theirs->version, PROGRAM, strlen(PROGRAM));
}

static void need_same_version(const struct greeting *theirs)
{
	if (strcmp(theirs->version, greeting.version))
		give_up("this is %s, but the other host has %s", greeting.version, theirs->version);
}

static void need_contact(bool has_contact)
{
	if (!has_contact)
		give_up("lost the other host: %s", strerror(errno));
}

static void run_over(int channel, bool near, const struct test *test, struct result *result)
{
	use_channel(channel, near);
	run_test(test->body, close_pair, result);
}

void reach_listener(const char *host, unsigned port)
{
	struct greeting theirs;

	compose_greeting();
	greeting.run = (uint64_t)now_us() << 22 | (uint64_t)getpid();
	control = channel_connect(host, port);
	if (!channel_send(control, &greeting, sizeof(greeting)) ||
	    !receive_greeting(control, &theirs, (int)deadline_seconds + GREETING_SECONDS))
		give_up("what listens on port %u of %s is not dat-check, or is in another run",
			port, host);
	need_same_version(&theirs);
}

static void send_request(const char *name)
{
	struct request request = { .deadline_seconds = deadline_seconds };

	snprintf(request.name, sizeof(request.name), "%s", name);
	need_contact(channel_send(control, &request, sizeof(request)));
}

void run_remotely(const struct test *test, struct result *here, struct result *there)
{
	int channel;

	send_request(test->name);
	channel = channel_connect_again(control);
	need_contact(channel >= 0 && channel_send(channel, &greeting, sizeof(greeting)));
	if (here)
		run_over(channel, true, test, here);
	close(channel);
	if (!channel_receive(control, there, sizeof(*there), PATIENCE))
		give_up("lost the other host during %s: %s", test->name, strerror(errno));
	channel_make_printable(there->reason, sizeof(there->reason));
	channel_make_printable(there->output, sizeof(there->output));
}

void dismiss_listener(void)
{
	send_request("");
}

/* Turns away whatever is not dat-check or, once a run has begun, is not of that run. */
static int accept_greeting(struct greeting *theirs, int seconds)
{
	for (;;) {
		int channel = channel_accept(listener, seconds);

		need_contact(channel >= 0);
		if (receive_greeting(channel, theirs, GREETING_SECONDS) &&
		    (!greeting.run || theirs->run == greeting.run))
			return channel;
		close(channel);
	}
}

void await_caller(unsigned port)
{
	struct greeting theirs;

	compose_greeting();
	listener = channel_listen(&port);
	printf("Waiting for the other host on TCP port %u\n", port);
	control = accept_greeting(&theirs, -1);
	greeting.run = theirs.run;
	need_contact(channel_send(control, &greeting, sizeof(greeting)));
	need_same_version(&theirs);
}

const char *next_request(void)
{
	static struct request request;

	need_contact(channel_receive(control, &request, sizeof(request), PATIENCE));
	channel_make_printable(request.name, sizeof(request.name));
	if (request.deadline_seconds >= 1 && request.deadline_seconds <= DEADLINE_MAX)
		deadline_seconds = request.deadline_seconds;
	return *request.name ? request.name : NULL;
}

void serve_request(const struct test *test, struct result *here)
{
	struct greeting theirs;
	int channel = accept_greeting(&theirs, PATIENCE);

	run_over(channel, false, test, here);
	close(channel);
	need_contact(channel_send(control, here, sizeof(*here)));
}
