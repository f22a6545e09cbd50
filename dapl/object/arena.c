/* Chunks whose first half is private, and whose second is a part of the memfd. */
#include "dapl/object/arena.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "dapl/os/base.h"
#include "dapl/os/clofork.h"
#include "dat/common/log.h"
#include "dat/common/memfd.h"

/* LeakSanitizer's, if the program has it. It would not look for pointers in a mapping of ours. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
void __lsan_register_root_region(const void *start, size_t size)
	__attribute__((weak, visibility("default")));

void arena_hide(struct arena *arena)
{
	if (arena->fd < 0)
		return;
	clofork_forget(arena->fd);
	close(arena->fd);
	arena->fd = -1;
}

/* Some of the records would mislead, so none is shown. */
static void give_up(struct arena *arena)
{
	log_trace("dat-info will not see this adapter: %m");
	arena_hide(arena);
}

/* The write also allocates the pages, where a fault for want of one would raise SIGBUS. */
static void share(struct arena *arena, struct chunk *chunk)
{
	char *records = (char *)chunk + RECORD_CHUNK;

	if (arena->fd < 0)
		return;
	if (!memfd_may_grow_to((size_t)chunk->offset + RECORD_CHUNK) ||
	    pwrite(arena->fd, records, RECORD_CHUNK, chunk->offset) != RECORD_CHUNK ||
	    mmap(records, RECORD_CHUNK, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, arena->fd,
		 chunk->offset) == MAP_FAILED ||
	    madvise(records, RECORD_CHUNK, MADV_DONTFORK))
		give_up(arena);
}

void arena_show(struct arena *arena)
{
	clofork_begin();
	arena->fd = memfd_empty(RECORD_FILE_NAME);
	if (!clofork_end(arena->fd) || fchmod(arena->fd, S_IRUSR))
		give_up(arena);
	for (struct chunk *chunk = arena->newest; chunk; chunk = chunk->older)
		share(arena, chunk);
}

static bool add_chunk(struct arena *arena)
{
	struct chunk *chunk = mmap(NULL, 2 * (size_t)RECORD_CHUNK, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (chunk == MAP_FAILED)
		return false;
	if (__lsan_register_root_region)
		__lsan_register_root_region(chunk, sizeof(*chunk));
	chunk->older = arena->newest;
	chunk->offset = arena->newest ? arena->newest->offset + RECORD_CHUNK : 0;
	arena->newest = chunk;
	arena->used = 0;
	share(arena, chunk);
	return true;
}

void *arena_alloc(struct arena *arena, size_t size)
{
	void *object;

	size = howmany(size, CACHE_LINE) * CACHE_LINE;
	if ((!arena->newest || arena->used + size > sizeof(arena->newest->objects)) &&
	    !add_chunk(arena))
		return NULL;
	object = arena->newest->objects + arena->used;
	arena->used += size;
	((struct record *)record_of(object))->size = (uint16_t)size;
	return object;
}
