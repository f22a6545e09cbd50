/* What every test of a hostile peer checks. */
#include "test/tcp/hostile.h"

static struct side bystander;

struct peer begin_hostility(const struct mpa_terms *terms)
{
	open_pair();
	start_listening(&server);
	bystander = stranger_to(&server);
	connect_sides(&client, &bystander);
	return connect_peer(&server, terms);
}

void end_hostility(const struct peer *peer, uint16_t code)
{
	expect_terminate(peer, &server, code);
	check_zero(server.buffer.bytes, server.buffer.size);
	check_connected(&client, &bystander);
}
