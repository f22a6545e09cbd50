/* The floor for anything over TCP: a ping-pong or a stream on one socket. Prints JSON. */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "dat/tools/perf/clock.h"
#include "dat/tools/perf/histogram.h"

#define USAGE "give latency|stream, poll|block, SIZE, ADDRESS, PORT and, to the client, SECONDS"

#define WARM_UP_SHARE	      10
#define WRITES_PER_CLOCK_READ 16

static int peer, wait_flag;
static char *buffer;
static size_t size;

static void give(void)
{
	for (size_t done = 0; done < size;) {
		ssize_t sent = send(peer, buffer + done, size - done, wait_flag);

		if (sent < 0 && errno != EAGAIN)
			err(1, "send");
		done += sent < 0 ? 0 : (size_t)sent;
	}
}

/* False at the end of the stream. */
static bool take(void)
{
	for (size_t done = 0; done < size;) {
		ssize_t received = recv(peer, buffer + done, size - done, wait_flag);

		if (received == 0)
			return false;
		if (received < 0 && errno != EAGAIN)
			err(1, "recv");
		done += received < 0 ? 0 : (size_t)received;
	}
	return true;
}

static void open_socket(const char *host, uint16_t port, bool server)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons(port),
				       .sin_addr.s_addr = inet_addr(host) };
	const int on = 1;

	peer = socket(AF_INET, SOCK_STREAM, 0);
	if (peer < 0 || setsockopt(peer, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) != 0)
		err(1, "socket");
	if (server) {
		if (bind(peer, (struct sockaddr *)&address, sizeof(address)) != 0 ||
		    listen(peer, 1) != 0 || (peer = accept(peer, NULL, NULL)) < 0)
			err(1, "listen");
	} else if (connect(peer, (struct sockaddr *)&address, sizeof(address)) != 0) {
		err(1, "connect");
	}
	if (setsockopt(peer, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)) != 0)
		err(1, "TCP_NODELAY");
}

/* Returns the time that it took. */
static uint64_t ping_pong(uint64_t time, struct histogram *round_trips)
{
	uint64_t start = clock_now(), now = start;

	do {
		uint64_t sent = now;

		give();
		if (!take())
			errx(1, "the server has gone");
		now = clock_now();
		histogram_add(round_trips, now - sent);
	} while (now - start < time);
	return now - start;
}

static void measure_latency(uint64_t time)
{
	static struct histogram warm_up, round_trips;
	const double one_way = 2.0 * MICROSECOND;

	ping_pong(time / WARM_UP_SHARE, &warm_up);
	time = ping_pong(time, &round_trips);
	printf("{\"median_us\": %f, \"mean_us\": %f}\n",
	       (double)histogram_percentile(&round_trips, 50) / one_way,
	       (double)time / (double)round_trips.count / one_way);
}

/* Returns the number of messages. */
static uint64_t stream(uint64_t time)
{
	uint64_t deadline = clock_now() + time, messages = 0;

	do
		give();
	while (++messages % WRITES_PER_CLOCK_READ || clock_now() < deadline);
	return messages;
}

static void measure_stream(uint64_t time)
{
	uint64_t start, messages;

	stream(time / WARM_UP_SHARE);
	start = clock_now();
	messages = stream(time);
	/* The server closes once it has read everything. */
	shutdown(peer, SHUT_WR);
	take();
	printf("{\"mib_per_second\": %f}\n",
	       (double)(messages * size) / (1 << 20) / in_seconds(clock_now() - start));
}

static bool is_first(const char *word, const char *first, const char *second)
{
	if (strcmp(word, first) != 0 && strcmp(word, second) != 0)
		errx(2, USAGE);
	return strcmp(word, first) == 0;
}

static double positive(const char *word)
{
	char *end;
	double number = strtod(word, &end);

	if (*end || !(number > 0))
		errx(2, USAGE);
	return number;
}

int main(int argc, char **argv)
{
	bool server = argc == 6, latency;

	if (argc != 6 && argc != 7)
		errx(2, USAGE);
	latency = is_first(argv[1], "latency", "stream");
	wait_flag = is_first(argv[2], "poll", "block") ? MSG_DONTWAIT : 0;
	size = (size_t)positive(argv[3]);
	buffer = mmap(NULL, size, PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	if (buffer == MAP_FAILED)
		err(1, "mmap");
	open_socket(argv[4], (uint16_t)positive(argv[5]), server);

	if (!server)
		(latency ? measure_latency
			 : measure_stream)((uint64_t)(positive(argv[6]) * (double)SECOND));
	while (server && take())
		if (latency)
			give();
	return 0;
}
