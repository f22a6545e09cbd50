/* The life of a notice. */
#include "dapl/notice.h"

#include <stdlib.h>

#include "dapl/evd.h"

struct notice *notice_new(struct device *device)
{
	struct notice *notice = device->spare_notices;

	if (notice)
		device->spare_notices = notice->next;
	else
		notice = malloc(sizeof(*notice));
	if (notice)
		*notice = (struct notice){ .entry.flags = WORK_NOTICE };
	return notice;
}

/* Kept as a spare, so that dequeuing never enters the allocator. */
void notice_free(struct device *device, struct notice *notice)
{
	if (!notice)
		return;
	if (notice->link) {
		*notice->link = notice->next;
		if (notice->next)
			notice->next->link = notice->link;
	}
	notice->next = device->spare_notices;
	device->spare_notices = notice;
}

void notices_free_spares(struct device *device)
{
	while (device->spare_notices) {
		struct notice *notice = device->spare_notices;

		device->spare_notices = notice->next;
		free(notice);
	}
}

void notice_post(struct notice *notice, struct evd *evd, struct object *subject)
{
	notice->evd = evd;
	notice->event.evd_handle = evd;
	notice->subject = subject;
	notice->link = &subject->notices;
	notice->next = subject->notices;
	if (notice->next)
		notice->next->link = &notice->next;
	subject->notices = notice;
	evd_push(evd, &notice->entry, true);
	if (evd->count > evd->length)
		evd_report_overflow(evd);
}

void notices_withdraw(struct object *subject)
{
	while (subject->notices) {
		struct notice *notice = subject->notices;

		evd_withdraw(notice->evd, &notice->entry);
		notice_free(subject->device, notice);
	}
}
