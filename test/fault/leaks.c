/* What is left once every adapter is closed. */
#include "test/fault/leaks.h"

#include <malloc.h>

#include "dapl/object.h"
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

/* Freed handles stay in pools. They are the blocks that begin as @sample does. */
static int count_pooled_handles(const struct object *sample)
{
	struct object *block;
	int count = 0;

	for (int i = 0; (block = held(HELD_BLOCK, i)); i++) {
		if (malloc_usable_size(block) < sizeof(*block) ||
		    block->provider != sample->provider)
			continue;
		if (block->type != OBJECT_FREED || block->pins)
			fail("a handle of type %d never went back to its pool", block->pool_type);
		count++;
	}
	return count;
}

struct residue measure_residue(void)
{
	AWAIT(count_threads() == 1);
	for (int kind = HELD_BLOCK + 1; kind < HOLDINGS; kind++)
		if (count_held(kind))
			fail("%s left: %d", names[kind], count_held(kind));
	return (struct residue){ count_held(HELD_BLOCK) - count_pooled_handles(client.async_evd),
				 count_descriptors() };
}

void check_residue(struct residue usual)
{
	struct residue left = measure_residue();

	CHECK_EQ(left.blocks, usual.blocks);
	CHECK_EQ(left.descriptors, usual.descriptors);
}

struct residue usual_residue(void)
{
	open_side(&client);
	close_side(&client);
	return measure_residue();
}
