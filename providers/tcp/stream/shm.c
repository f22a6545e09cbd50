/* Mapping the shared memory, and passing records through it. */
#include "providers/tcp/stream/shm.h"

#include <errno.h>
#include <linux/magic.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "dat/common/memfd.h"

enum {
	/* For a last record of two lines, and the skip that it may need. */
	RESERVE = 3 * CACHE_LINE,
	PUBLICATIONS_PER_LAP = 8,
	IN_PLACE_MAX = 2048,
};

_Static_assert(2 * sizeof(struct shm_words) <= SHM_WORDS_SIZE, "the words fit");

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>

/* Where both ends are in one process, TSan cannot tell that their mappings are the same memory. */
static char connections[UINT16_MAX + 1];
#define tsan_note(order, shm) __tsan_##order(&connections[(shm)->inode])
#else
#define tsan_note(order, shm) (void)0
#endif

static size_t memory_size(uint32_t ring_size)
{
	return 2 * (size_t)ring_size + SHM_WORDS_SIZE;
}

static bool map(struct shm *shm, int fd, uint32_t ring_size, bool is_acceptor)
{
	uint8_t *memory =
		mmap(NULL, memory_size(ring_size), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	struct shm_words *words;
	struct stat file = { 0 };

	if (memory == MAP_FAILED)
		return false;
	madvise(memory, memory_size(ring_size), MADV_DONTFORK);
	fstat(fd, &file);
	words = (struct shm_words *)(void *)(memory + 2 * (size_t)ring_size);
	*shm = (struct shm){
		.memory = memory,
		.out = memory + (is_acceptor ? 0 : ring_size),
		.in = memory + (is_acceptor ? ring_size : 0),
		.own = words + !is_acceptor,
		.peer = words + is_acceptor,
		.ring_size = ring_size,
		.inode = (uint16_t)file.st_ino,
	};
	return true;
}

int shm_create(struct shm *shm, uint32_t ring_size)
{
	int fd = memfd_sealed("redapl-rings", memory_size(ring_size));
	int error;

	if (fd < 0 || map(shm, fd, ring_size, true))
		return fd;
	error = errno;
	close(fd);
	errno = error;
	return -1;
}

/* A file that could shrink, or run out of huge pages, would let the peer kill us with SIGBUS. */
bool shm_attach(struct shm *shm, int fd)
{
	struct statfs system;
	struct stat file;

	if (memfd_cannot_shrink(fd) && !fstatfs(fd, &system) && system.f_type == TMPFS_MAGIC &&
	    !fstat(fd, &file))
		for (uint32_t size = SHM_RING_MIN; size <= SHM_RING_MAX; size *= 2)
			if ((off_t)memory_size(size) == file.st_size)
				return map(shm, fd, size, false);
	errno = EPROTO;
	return false;
}

void shm_detach(struct shm *shm)
{
	if (shm->memory)
		munmap(shm->memory, memory_size(shm->ring_size));
	shm->memory = NULL;
}

static uint32_t offset_of(const struct shm *shm, uint32_t position)
{
	return position & (shm->ring_size - 1);
}

static uint32_t span_of(uint32_t size)
{
	return roundup(size + (uint32_t)sizeof(struct record_header), (uint32_t)CACHE_LINE);
}

/* Orders a store of ours before a load of the peer's word, as the peer does the reverse. */
static void fence(void)
{
#ifdef __SANITIZE_THREAD__
	static int unused; /* TSan refuses a bare fence */

	__atomic_fetch_add(&unused, 0, __ATOMIC_SEQ_CST);
#else
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
#endif
}

static int32_t tell_cpu(const struct shm *shm)
{
	int32_t cpu = sched_getcpu();

	if (load_acquire(&shm->own->cpu) != cpu)
		store_release(&shm->own->cpu, cpu);
	return cpu;
}

bool shm_shares_cpu(const struct shm *shm)
{
	return tell_cpu(shm) == load_acquire(&shm->peer->cpu);
}

static bool fits(struct shm *shm, uint32_t room)
{
	if (likely(shm->written - shm->peer_consumed <= shm->ring_size - room))
		return true;
	shm->peer_consumed = load_acquire(&shm->peer->consumed);
	return shm->written - shm->peer_consumed <= shm->ring_size - room;
}

static bool take_room(struct shm *shm, uint32_t room)
{
	bool enough = fits(shm, room);

	if (unlikely(!enough || shm->room_wanted)) {
		store_release(&shm->own->wants_room, !enough);
		shm->room_wanted = enough ? 0 : room;
		fence();
	}
	return enough;
}

bool shm_has_room(struct shm *shm)
{
	return !shm->room_wanted || fits(shm, shm->room_wanted);
}

static struct record_header *header_to_write(const struct shm *shm, uint32_t position)
{
	return (struct record_header *)(void *)(shm->out + offset_of(shm, position));
}

static void publish(const struct shm *shm, uint32_t position, enum record_kind kind, uint32_t size)
{
	struct record_header *header = header_to_write(shm, position);

	header->size_and_kind = size << RECORD_KIND_BITS | kind;
	header->placed = shm->placed;
	tsan_note(release, shm);
	store_release(&header->tag, position + 1);
}

bool shm_set_placed(struct shm *shm, uint32_t placed)
{
	if (placed == shm->placed)
		return false;
	shm->placed = placed;
	tsan_note(release, shm);
	store_release(&shm->own->placed, placed);
	return true;
}

uint32_t shm_peer_placed(const struct shm *shm)
{
	uint32_t placed = load_acquire(&shm->peer->placed);

	tsan_note(acquire, shm);
	return placed;
}

void shm_end_record(struct shm *shm, enum record_kind kind, uint32_t size)
{
	uint32_t start = shm->written, end = start + span_of(size);
	struct record_header *next = header_to_write(shm, end);

	/* Old data must not pass for the next header. A store would take its line from the reader.
	 */
	if (unlikely(load_acquire(&next->tag) == end + 1))
		store_release(&next->tag, 0);
	shm->written = end;
	publish(shm, start, kind, size);
}

uint8_t *shm_begin_record(struct shm *shm, uint32_t *room)
{
	uint32_t span = MIN(shm->ring_size - offset_of(shm, shm->written), IN_PLACE_MAX);

	*room = !shm->room_wanted && fits(shm, span + CACHE_LINE + RESERVE)
			? span - (uint32_t)sizeof(struct record_header)
			: 0;
	return (uint8_t *)(header_to_write(shm, shm->written) + 1);
}

bool shm_write(struct shm *shm, enum record_kind kind, const struct iovec *iov, unsigned count,
	       bool last)
{
	uint32_t position = shm->written, to_end = shm->ring_size - offset_of(shm, position);
	uint32_t size = 0, skipped;
	uint8_t *to;

	for (unsigned i = 0; i < count; i++)
		size += (uint32_t)iov[i].iov_len;
	skipped = span_of(size) > to_end ? to_end : 0;
	if (!take_room(shm, skipped + span_of(size) + CACHE_LINE + (last ? 0 : RESERVE)))
		return false;
	tell_cpu(shm);
	shm->written += skipped;
	to = (uint8_t *)(header_to_write(shm, shm->written) + 1);
	for (unsigned i = 0; i < count; i++)
		to = mempcpy(to, iov[i].iov_base, iov[i].iov_len);
	shm_end_record(shm, kind, size);
	if (skipped)
		publish(shm, position, RECORD_SKIP,
			skipped - (uint32_t)sizeof(struct record_header));
	return true;
}

static const struct record_header *header_to_read(const struct shm *shm)
{
	return (const struct record_header *)(const void *)(shm->in +
							    offset_of(shm, shm->consumed));
}

bool shm_has_record(const struct shm *shm)
{
	return load_acquire(&header_to_read(shm)->tag) == shm->consumed + 1;
}

enum record_kind shm_peek(const struct shm *shm, struct record *record)
{
	const struct record_header *header = header_to_read(shm);
	uint32_t word = load_acquire(&header->size_and_kind);
	enum record_kind kind = word & ((1U << RECORD_KIND_BITS) - 1);

	tsan_note(acquire, shm);
	*record = (struct record){ (const uint8_t *)(header + 1), word >> RECORD_KIND_BITS,
				   load_acquire(&header->placed) };
	if (unlikely(!kind ||
		     span_of(record->size) > shm->ring_size - offset_of(shm, shm->consumed)))
		return RECORD_CORRUPT;
	/* So that the misses overlap. */
	for (uint32_t at = CACHE_LINE; at < MIN(span_of(record->size), IN_PLACE_MAX);
	     at += CACHE_LINE)
		__builtin_prefetch((const uint8_t *)header + at);
	return kind;
}

bool shm_consume(struct shm *shm, const struct record *record)
{
	shm->consumed += span_of(record->size);
	if (likely(shm->consumed - shm->published < shm->ring_size / PUBLICATIONS_PER_LAP))
		return false;
	tell_cpu(shm);
	shm->published = shm->consumed;
	store_release(&shm->own->consumed, shm->consumed);
	fence();
	return load_acquire(&shm->peer->wants_room);
}

void shm_ask_for_bell(struct shm *shm)
{
	store_release(&shm->own->wants_bell, true);
	fence();
}

void shm_decline_bell(struct shm *shm)
{
	if (shm_awaits_bell(shm))
		store_release(&shm->own->wants_bell, false);
}

bool shm_awaits_bell(const struct shm *shm)
{
	return load_acquire(&shm->own->wants_bell);
}

bool shm_peer_awaits_bell(const struct shm *shm)
{
	fence();
	return load_acquire(&shm->peer->wants_bell);
}

bool shm_claim_bell(struct shm *shm)
{
	return unlikely(shm_peer_awaits_bell(shm)) &&
	       __atomic_exchange_n(&shm->peer->wants_bell, false, __ATOMIC_ACQ_REL);
}
