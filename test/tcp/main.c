/* usage: tcp-test [GLOB...]. Tests of the tcp provider that look at the wire, on loopback. */
#include "test/tcp/peer.h"

int main(int argc, char **argv)
{
	struct run_options options = { .globs = argv + (argc > 0), .finish = close_pair };

	adapter = "tcp-lo";
	return run_tests(&options);
}
