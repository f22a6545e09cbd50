/* Gathering frames for the socket. */
#include "providers/tcp/rdmap/batch.h"

#include <string.h>

enum {
	/* Up to here, copying costs less than another iovec does. */
	COPY_MAX = 1024
};

void batch_start(struct batch *batch, size_t enough, bool crc, bool copy_all)
{
	batch->enough = enough;
	batch->crc = crc;
	/* Memory that a peer reads may change, and the CRC must match what is sent. */
	batch->copy_all = copy_all || crc;
	batch->size = batch->copied = 0;
	batch->iov_count = batch->step_count = batch->lent.count = 0;
}

bool batch_has_room(const struct batch *batch)
{
	return batch->size < batch->enough && batch->step_count + 1 < BATCH_STEPS &&
	       batch->iov_count + SGE_MAX + 2 <= BATCH_IOVS &&
	       batch->copied + STEP_SIZE_MAX + 3 * FRAME_HEADER_MAX + TERMINATE_PAYLOAD_MAX <=
		       BATCH_COPY_SIZE;
}

static void add_iov(struct batch *batch, void *start, size_t size)
{
	struct iovec *next = &batch->iov[batch->iov_count];

	batch->size += size;
	if (batch->iov_count && (char *)next[-1].iov_base + next[-1].iov_len == start) {
		next[-1].iov_len += size;
		return;
	}
	*next = (struct iovec){ start, size };
	batch->iov_count++;
}

void batch_add(struct batch *batch, const struct frame *frame, const struct iov_list *payload)
{
	uint8_t *start = batch->copy + batch->copied;
	uint8_t *end = start + frame_encode_header(start, frame);
	unsigned count = payload ? payload->count : 0;

	if (batch->copy_all || frame->length <= COPY_MAX) {
		for (unsigned i = 0; i < count; i++)
			end = mempcpy(end, payload->at[i].iov_base, payload->at[i].iov_len);
	} else {
		add_iov(batch, start, (size_t)(end - start));
		for (unsigned i = 0; i < count; i++)
			add_iov(batch, payload->at[i].iov_base, payload->at[i].iov_len);
		start = end;
	}
	end += frame_encode_trailer(end, frame, batch->crc ? start : NULL);
	add_iov(batch, start, (size_t)(end - start));
	batch->copied = (size_t)(end - batch->copy);
}

void batch_lend(struct batch *batch, const struct frame *frame, const struct iov_list *payload)
{
	struct frame bare = *frame;

	bare.length = 0;
	batch_add(batch, &bare, NULL);
	batch->lent = *payload;
}

void batch_end_step(struct batch *batch, const struct cursor *cursor)
{
	batch->steps[batch->step_count++] = (struct step){ batch->size, *cursor };
}

const struct step *batch_step_at(const struct batch *batch, size_t sent)
{
	const struct step *step = &batch->steps[batch->step_count - 1];

	while (step->end > sent && step > batch->steps && step[-1].end >= sent)
		step--;
	return step;
}

void batch_extract(const struct batch *batch, size_t from, size_t to, uint8_t *bytes)
{
	size_t start = 0;

	for (const struct iovec *piece = batch->iov; from < to; start += piece++->iov_len) {
		size_t end = MIN(start + piece->iov_len, to);

		if (from < end) {
			bytes = mempcpy(bytes, (char *)piece->iov_base + (from - start),
					end - from);
			from = end;
		}
	}
}
