/* The memory that the iwarp target offers its peer, between guards that must never change. */
#include "test/fuzz/arena.h"

#include "test/fuzz/target.h"

enum {
	GUARD_SIZE = 256,
	GUARD_BYTE = 'g',
	LONG_AREA = 24 * 1024, /* enough to be read straight into place */
	ARENA_SIZE = 4 * LONG_AREA + 4 * 64 + (AREAS + 1) * GUARD_SIZE,
	LOCAL_RIGHTS = DAT_MEM_PRIV_LOCAL_READ_FLAG | DAT_MEM_PRIV_LOCAL_WRITE_FLAG,
};

static const struct {
	size_t size;
	unsigned rights;
} layout[AREAS] = {
	[WRITABLE] = { LONG_AREA, LOCAL_RIGHTS | DAT_MEM_PRIV_REMOTE_WRITE_FLAG },
	[READABLE] = { LONG_AREA, LOCAL_RIGHTS | DAT_MEM_PRIV_REMOTE_READ_FLAG },
	[ATOMIC] = { 64, LOCAL_RIGHTS | DAT_IB_MEM_PRIV_REMOTE_ATOMIC },
	[WINDOW] = { 64, LOCAL_RIGHTS },
	[OTHER_ZONE] = { 64, DAT_MEM_PRIV_ALL_FLAG | DAT_IB_MEM_PRIV_REMOTE_ATOMIC },
	[REVOKED] = { 64, DAT_MEM_PRIV_ALL_FLAG | DAT_IB_MEM_PRIV_REMOTE_ATOMIC },
	[RECEIVES] = { LONG_AREA, LOCAL_RIGHTS },
	[SINK] = { LONG_AREA, LOCAL_RIGHTS },
};

struct buffer areas[AREAS];

static _Alignas(uint64_t) uint8_t arena[ARENA_SIZE], pristine[ARENA_SIZE];
static size_t granted[AREAS];

void open_arena(const struct side *side)
{
	struct side other = *side;
	uint8_t *next = arena + GUARD_SIZE;

	other.pz = new_pz(side);
	memset(arena, GUARD_BYTE, sizeof(arena));
	for (int i = 0; i < AREAS; next += layout[i++].size + GUARD_SIZE)
		areas[i] = register_memory(i == OTHER_ZONE ? &other : side, next, layout[i].size,
					   layout[i].rights);
	CHECK_OK(dat_lmr_free(areas[REVOKED].lmr));
	memset(areas[READABLE].bytes, READABLE_BYTE, areas[READABLE].size);
	memcpy(pristine, arena, sizeof(arena));
}

void grant(enum area area, size_t size)
{
	granted[area] = MAX(granted[area], size);
}

void check_arena(void)
{
	grant(WRITABLE, areas[WRITABLE].size);
	grant(ATOMIC, areas[ATOMIC].size);
	for (int i = 0; i < AREAS; granted[i++] = 0)
		memset(areas[i].bytes, GUARD_BYTE, granted[i]);
	CHECK_BYTES(arena, pristine, sizeof(arena));
}
