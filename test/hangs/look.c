/* Running dat-info, and reading what it says. */
#include "test/hangs/look.h"

#include <regex.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

const char *dat_info(int wanted_status, const char *format, ...)
{
	static char
		output[64 * MIB]; /* --processes also shows the tests that run beside this one */
	char command[4096] = "exec 2>&1; \"$DAT_INFO\" ";
	va_list arguments;
	FILE *pipe;
	int status;

	va_start(arguments, format);
	vsnprintf(command + strlen(command), sizeof(command) - strlen(command), format, arguments);
	va_end(arguments);
	// NOLINTNEXTLINE(cert-env33-c): some tests need a pipeline
	pipe = popen(command, "re");
	CHECK(pipe);
	output[fread(output, 1, sizeof(output) - 1, pipe)] = '\0';
	status = pclose(pipe);
	if (!WIFEXITED(status) || WEXITSTATUS(status) != wanted_status) {
		fputs(output, stderr);
		fail("status %#x from %s", status, command);
	}
	return output;
}

const char *await_finding(pid_t pid, const char *words)
{
	for (int64_t began = now_us();;) {
		const char *output = dat_info(0, "--pid %d", pid);

		if (strstr(output, words))
			return output;
		if (now_us() - began > DEADLINE_US) {
			fputs(output, stderr);
			fail("dat-info never said: %s", words);
		}
	}
}

void check_line(const char *output, const char *format, ...)
{
	char pattern[512];
	va_list arguments;
	regex_t regex;

	va_start(arguments, format);
	vsnprintf(pattern, sizeof(pattern), format, arguments);
	va_end(arguments);
	CHECK_EQ(regcomp(&regex, pattern, REG_EXTENDED | REG_NEWLINE | REG_NOSUB), 0);
	if (regexec(&regex, output, 0, NULL, 0)) {
		fputs(output, stderr);
		fail("no line matches %s", pattern);
	}
	regfree(&regex);
}

void check_lacks(const char *output, const char *words)
{
	if (strstr(output, words)) {
		fputs(output, stderr);
		fail("dat-info said: %s", words);
	}
	count_check();
}

void look_often(void)
{
	if (strncmp(adapter, "tcp-", strlen("tcp-")) != 0)
		setenv("DAPL_PEER_TIMEOUT_MS", "4000", 1);
}
