/* Packet loss: nftables on the way in for tcp, and netem on the way out in a guest. */
#include <string.h>
#include <unistd.h>

#include "test/stress/far.h"

void lose_packets(const struct side *side, int percent)
{
	if (!on_tcp(side)) {
		/* A new qdisc counts from 0. */
		CHECK(run_program("tc qdisc replace dev " LINK " root pfifo"));
		CHECK(run_program("tc qdisc replace dev " LINK " root netem loss %d%%", percent));
		return;
	}
	CHECK(run_program("nft add table inet loss ; flush table inet loss ; "
			  "add chain inet loss in { type filter hook input priority 0 ; }"));
	if (percent)
		CHECK(run_program("nft add rule inet loss in iifname " LINK
				  " numgen random mod 100 <= %d counter drop",
				  percent - 1));
}

bool packets_were_lost(const struct side *side)
{
	const char *report;

	begin_capture(STDOUT_FILENO);
	CHECK(run_program(on_tcp(side) ? "nft list table inet loss"
				       : "tc -s qdisc show dev " LINK));
	report = end_capture();
	CHECK_CONTAINS(report, on_tcp(side) ? "packets " : "dropped ");
	return !strstr(report, on_tcp(side) ? "packets 0 " : "dropped 0,");
}
