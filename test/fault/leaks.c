/* What is left once every adapter is closed. */
#include "test/fault/leaks.h"

#include <malloc.h>
#include <stdio.h>

#include "dapl/object/object.h"
#include "test/fault/interposer/interposer.h"
#include "test/fixture/fixture.h"

static const char *const names[HOLDINGS] = {
	[HELD_ADDRESS_LIST] = "interface lists",
	[HELD_CONTEXT] = "device contexts",
	[HELD_PD] = "protection domains",
	[HELD_MR] = "memory regions",
	[HELD_MW] = "memory windows",
	[HELD_CHANNEL] = "completion channels",
	[HELD_CQ] = "CQs",
	[HELD_QP] = "QPs",
	[HELD_SRQ] = "SRQs",
	[HELD_AH] = "address handles",
	[HELD_CM_CHANNEL] = "event channels",
	[HELD_CM_ID] = "cm_ids",
	[HELD_CM_EVENT] = "unacknowledged events",
};

static void check_pooled(const struct object *object)
{
	if (object->type != OBJECT_FREED || object->pins)
		fail("a handle of type %d never went back to its pool", object->pool_type);
}

static void check_arena(const struct arena *arena)
{
	for (const struct chunk *chunk = arena->newest; chunk; chunk = chunk->older) {
		for (size_t at = 0; at < sizeof(chunk->objects);) {
			const struct object *object = (const void *)(chunk->objects + at);
			const struct record *record = record_of(object);

			if (!record->size)
				break;
			check_pooled(object);
			CHECK_EQ(record->kind, RECORD_FREE);
			CHECK_EQ(record->sleepers, 0);
			at += record->size;
		}
	}
}

/* Freed handles stay in pools. They are the blocks that begin as @sample does. So do groups. */
static int count_pooled_handles(const struct object *sample)
{
	struct object *block;
	int count = 0;

	for (int i = 0; (block = held(HELD_BLOCK, i)); i++) {
		if (malloc_usable_size(block) < sizeof(*block) ||
		    block->provider != sample->provider)
			continue;
		check_pooled(block);
		count++;
	}
	check_arena(&sample->device->arena);
	for (struct group *group = sample->device->control.all; group; group = group->next, count++)
		if (group->size || group->poller)
			fail("a group still has members or a poller");
	return count;
}

struct residue measure_residue(void)
{
	AWAIT(count_threads() == 1);
	for (int kind = HELD_BLOCK + 1; kind < HOLDINGS; kind++)
		if (count_held(kind))
			fail("%s left: %d", names[kind], count_held(kind));
	CHECK_EQ(count_rings(), 0);
	return (struct residue){ count_held(HELD_BLOCK) - count_pooled_handles(client.async_evd),
				 count_descriptors() };
}

void check_residue(struct residue usual)
{
	struct residue left = measure_residue();
	struct object *block;

	for (int i = 0; left.blocks != usual.blocks && (block = held(HELD_BLOCK, i)); i++)
		fprintf(stderr, "left a block of %zu bytes\n", malloc_usable_size(block));
	CHECK_EQ(left.blocks, usual.blocks);
	CHECK_EQ(left.descriptors, usual.descriptors);
}

struct residue usual_residue(void)
{
	open_side(&client);
	close_side(&client);
	return measure_residue();
}
