/* Exclusions, and the objects that several suites make. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "test/conformance/conformance.h"

bool on_fabric(const char *fabric)
{
	return attribute_is(&client, "REDAPL_FABRIC", fabric);
}

bool has_feature(const char *attribute)
{
	return attribute_is(&client, attribute, "TRUE");
}

void need_feature(const char *attribute)
{
	char reason[128];

	snprintf(reason, sizeof(reason), "the adapter lacks %s", attribute);
	if (!has_feature(attribute))
		exclude(reason);
}

void need_waiting_sends(void)
{
	if (on_fabric("iWARP"))
		exclude("on iWARP, a send that finds no receive ends the connection");
}

void need_acknowledged_requests(void)
{
	if (on_fabric("iWARP"))
		exclude("on iWARP, a send or write completes before the peer has taken it");
}

void use_dat_conf(const char *text)
{
	int file = memfd_create("dat.conf", MFD_CLOEXEC);
	char path[32];

	CHECK_EQ(write(file, text, strlen(text)), strlen(text));
	snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
	CHECK_EQ(setenv("DAT_OVERRIDE", path, 1), 0);
}

DAT_CNO_HANDLE new_cno(const struct side *side)
{
	DAT_CNO_HANDLE cno;

	CHECK_OK(dat_cno_create(side->ia, DAT_OS_WAIT_PROXY_AGENT_NULL, &cno));
	return cno;
}

DAT_SRQ_HANDLE new_srq(const struct side *side, DAT_COUNT depth)
{
	DAT_SRQ_ATTR attr = { .max_recv_dtos = depth, .max_recv_iov = 2 };
	DAT_SRQ_HANDLE srq;

	CHECK_OK(dat_srq_create(side->ia, side->pz, &attr, &srq));
	return srq;
}

void use_srq(struct side *side, DAT_SRQ_HANDLE srq)
{
	DAT_EP_ATTR attr = query_ep(side->ep).ep_attr;

	CHECK_OK(dat_ep_free(side->ep));
	CHECK_OK(dat_ep_create_with_srq(side->ia, side->pz, side->recv_evd, side->request_evd,
					side->connect_evd, srq, &attr, &side->ep));
}

void adopt_ep(struct side *side, DAT_EP_HANDLE ep)
{
	const DAT_EP_PARAM param = { .pz_handle = side->pz,
				     .recv_evd_handle = side->recv_evd,
				     .request_evd_handle = side->request_evd,
				     .connect_evd_handle = side->connect_evd };

	CHECK_OK(dat_ep_modify(ep,
			       DAT_EP_FIELD_PZ_HANDLE | DAT_EP_FIELD_RECV_EVD_HANDLE |
				       DAT_EP_FIELD_REQUEST_EVD_HANDLE |
				       DAT_EP_FIELD_CONNECT_EVD_HANDLE,
			       &param));
	side->ep = ep;
}

DAT_EVD_PARAM query_evd(DAT_EVD_HANDLE evd)
{
	DAT_EVD_PARAM param;

	CHECK_OK(dat_evd_query(evd, DAT_EVD_FIELD_ALL, &param));
	return param;
}

void use_completion_flags(struct side *side, unsigned recv_flags, unsigned request_flags)
{
	DAT_EP_ATTR attr = query_ep(side->ep).ep_attr;

	attr.recv_completion_flags = recv_flags;
	attr.request_completion_flags = request_flags;
	replace_ep(side, &attr);
}

void await_placement(void)
{
	if (on_fabric("iWARP")) {
		post_read(&client, &server.buffer, SIDE_BUFFER_SIZE - 1, 1, 0);
		expect_request(&client, 0, 1);
	}
}

void expect_access_refused(uint64_t cookie)
{
	if (on_fabric("iWARP")) {
		/* The request may have completed, or be flushed, before the refusal arrives. */
		DAT_EVENT event = next_event(client.request_evd);

		CHECK_EQ(event.event_data.dto_completion_event_data.user_cookie.as_64, cookie);
		expect_connection_end(&client);
	} else {
		expect_status(client.request_evd, cookie, DAT_DTO_ERR_REMOTE_ACCESS);
		expect_connection(&client, DAT_CONNECTION_EVENT_BROKEN);
	}
	expect_connection_end(&server);
}

void idle_server(struct process parent)
{
	open_side(&server);
	serve_process(parent);
	for (;;)
		pause();
}
