/* A server that only lends its memory, and the notes by which the client keeps in touch with it. */
#include <endian.h>
#include <stddef.h>
#include <string.h>

#include "dat/tools/perf/pattern.h"
#include "dat/tools/perf/tests.h"
#include "dat/tools/perf/transfer.h"

struct note {
	uint64_t messages; /* big-endian: how many the client has moved */
	uint8_t unused[7];
	uint8_t tag;
};

static void give_note(struct link *link, bool last)
{
	struct note *note = (struct note *)(link->memory + NOTE_OUT);

	note->messages = htobe64(link->messages);
	note->tag = last ? TAG_LAST : tag_of(link->notes);
	post_tagged_write(link, NOTE_OUT, NOTE_IN, sizeof(*note));
}

/* Returns whether the note was the last. */
static bool take_note(struct link *link)
{
	size_t tag = NOTE_IN + offsetof(struct note, tag);

	return is_last_tag(await_tagged_write(link, tag, link->notes), link->notes);
}

static void exchange_notes(struct link *link, bool last)
{
	link->notes++;
	give_note(link, last);
	take_note(link);
}

void target_sync(struct link *link)
{
	exchange_notes(link, false);
}

void target_finish(struct link *link)
{
	exchange_notes(link, true);
}

/* What is read is the same each time, so it is wiped: a read that did nothing must not pass. */
void target_check_read(struct link *link, uint64_t message)
{
	uint8_t *data = link->memory + in_slot(link, message);

	pattern_check(data, link->plan.size, message & link->slot_mask);
	memset(data, 0, link->plan.size);
}

static void check_writes(struct link *link)
{
	const struct note *note = (const struct note *)(link->memory + NOTE_IN);

	for (; link->messages < be64toh(note->messages); link->messages++)
		pattern_check(link->memory + in_slot(link, link->messages), link->plan.size,
			      link->messages);
}

void target_serve(struct link *link)
{
	bool last;

	/* The client reads nothing until its first note is answered. */
	for (uint64_t slot = 0; slot <= link->slot_mask; slot++)
		pattern_fill(link->memory + out_slot(link, slot), link->plan.size, slot);
	do {
		link->notes++;
		last = take_note(link);
		if (link->plan.verify && link->plan.test->operation == OPERATION_WRITE)
			check_writes(link);
		give_note(link, last);
	} while (!last);
}
