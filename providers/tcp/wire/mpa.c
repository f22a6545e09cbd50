/* Encoding and checking MPA's request and reply. */
#include "providers/tcp/wire/mpa.h"

#include <sys/param.h>

#include "dapl/os/bytes.h"

enum {
	KEY_SIZE = 16,
	AT_FLAGS = 16,
	AT_REVISION = 17,
	AT_LENGTH = 18,
	AT_READS_IN = 20,
	AT_READS_OUT = 22,
	ENHANCED_SIZE = 4,
	TIMEOUT_SIZE = 4,
	SHM_OFFER_SIZE = sizeof(struct shm_offer), /* only its own host reads it */
	MARK_SIZE = 8,
};

enum {
	MARKERS = 0x80,
	CRC = 0x40,
	REJECTED = 0x20,
	ENHANCED = 0x10,
};

enum {
	IN_PEER_TO_PEER = 0x8000,
	OUT_READY_BY_WRITE = 0x8000,
	OUT_READY_BY_READ = 0x4000,
	READS_MASK = 0x3fff,
};

static const char *const keys[] = {
	[MPA_REQUEST] = "MPA ID Req Frame",
	[MPA_REPLY] = "MPA ID Rep Frame",
};

static const char redapl_mark[MARK_SIZE] = { 'r', 'e', 'd', 'a', 'p', 'l', '/', '1' };
static const char timeout_mark[MARK_SIZE] = { 'r', 'e', 'd', 'a', 'p', 'l', '/', '2' };
static const char shm_mark[MARK_SIZE] = { 'r', 'e', 'd', 'a', 'p', 'l', '/', '3' };

size_t mpa_encode(uint8_t wire[MPA_SIZE_MAX], enum mpa_kind kind, const struct mpa_message *message)
{
	const struct mpa_terms *terms = &message->terms;
	size_t size = MPA_HEADER_SIZE;

	memcpy(wire, keys[kind], KEY_SIZE);
	wire[AT_FLAGS] = (uint8_t)(terms->markers * MARKERS | terms->crc * CRC |
				   terms->rejected * REJECTED | terms->enhanced * ENHANCED);
	wire[AT_REVISION] = terms->revision;
	if (terms->enhanced) {
		put16(wire + AT_READS_IN,
		      (uint16_t)(terms->reads_in | terms->peer_to_peer * IN_PEER_TO_PEER));
		put16(wire + AT_READS_OUT,
		      (uint16_t)(terms->reads_out | terms->ready_by_write * OUT_READY_BY_WRITE |
				 terms->ready_by_read * OUT_READY_BY_READ));
		size += ENHANCED_SIZE;
	}
	if (message->size)
		memcpy(wire + size, message->data, message->size);
	size += message->size;
	if (terms->shm.name) {
		memcpy(mempcpy(wire + size, &terms->shm, SHM_OFFER_SIZE), shm_mark, MARK_SIZE);
		size += SHM_OFFER_SIZE + MARK_SIZE;
	}
	if (terms->timeout_ms) {
		put32(wire + size, terms->timeout_ms);
		memcpy(wire + size + TIMEOUT_SIZE, timeout_mark, sizeof(timeout_mark));
		size += TIMEOUT_SIZE + sizeof(timeout_mark);
	}
	if (terms->is_redapl) {
		memcpy(wire + size, redapl_mark, sizeof(redapl_mark));
		size += sizeof(redapl_mark);
	}
	put16(wire + AT_LENGTH, (uint16_t)(size - MPA_HEADER_SIZE));
	return size;
}

static void decode_enhancement(const uint8_t *wire, struct mpa_message *message)
{
	uint16_t in = get16(wire + AT_READS_IN), out = get16(wire + AT_READS_OUT);

	message->terms.peer_to_peer = in & IN_PEER_TO_PEER;
	message->terms.ready_by_write = out & OUT_READY_BY_WRITE;
	message->terms.ready_by_read = out & OUT_READY_BY_READ;
	message->terms.reads_in = in & READS_MASK;
	message->terms.reads_out = out & READS_MASK;
	message->data += ENHANCED_SIZE;
	message->size -= ENHANCED_SIZE;
}

static bool ends_with(const struct mpa_message *message, size_t field_size, const char *mark)
{
	return message->size >= field_size + MARK_SIZE &&
	       memcmp(message->data + message->size - MARK_SIZE, mark, MARK_SIZE) == 0;
}

static void decode_marks(struct mpa_message *message)
{
	message->terms.is_redapl = ends_with(message, 0, redapl_mark);
	if (!message->terms.is_redapl)
		return;
	message->size -= MARK_SIZE;
	if (ends_with(message, TIMEOUT_SIZE, timeout_mark))
		message->terms.timeout_ms =
			get32(message->data + message->size - MARK_SIZE - TIMEOUT_SIZE);
	if (!message->terms.timeout_ms)
		return;
	message->size -= TIMEOUT_SIZE + MARK_SIZE;
	if (ends_with(message, SHM_OFFER_SIZE, shm_mark))
		memcpy(&message->terms.shm,
		       message->data + message->size - MARK_SIZE - SHM_OFFER_SIZE, SHM_OFFER_SIZE);
	if (message->terms.shm.name)
		message->size -= SHM_OFFER_SIZE + MARK_SIZE;
}

int mpa_decode(const uint8_t *wire, size_t size, enum mpa_kind kind, struct mpa_message *message)
{
	struct mpa_terms terms;
	size_t length;

	if (memcmp(wire, keys[kind], MIN(size, KEY_SIZE)) != 0)
		return -1;
	if (size < MPA_HEADER_SIZE)
		return (int)(MPA_HEADER_SIZE - size);

	length = get16(wire + AT_LENGTH);
	terms = (struct mpa_terms){
		.revision = wire[AT_REVISION],
		.markers = wire[AT_FLAGS] & MARKERS,
		.crc = wire[AT_FLAGS] & CRC,
		.rejected = wire[AT_FLAGS] & REJECTED,
		.enhanced = wire[AT_REVISION] == 2 && wire[AT_FLAGS] & ENHANCED,
	};
	if (terms.revision < 1 || terms.revision > 2 || length > MPA_DATA_MAX ||
	    (terms.enhanced && length < ENHANCED_SIZE))
		return -1;
	if (size < MPA_HEADER_SIZE + length)
		return (int)(MPA_HEADER_SIZE + length - size);

	*message = (struct mpa_message){ terms, wire + MPA_HEADER_SIZE, length };
	if (terms.enhanced)
		decode_enhancement(wire, message);
	decode_marks(message);
	return 0;
}
