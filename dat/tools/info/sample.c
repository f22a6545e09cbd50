/* Reading records through /proc/PID/fd, which needs no ptrace and takes none of the owner's locks.
 */
#include "dat/tools/info/sample.h"

#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define LINK_PREFIX "/memfd:" RECORD_FILE_PREFIX
#define LINK	    "/memfd:" RECORD_FILE_NAME " (deleted)"
/* Two million endpoints. */
#define BYTES_MAX ((size_t)1 << 30)
#define END(text) ((text)[sizeof(text) - 1] = '\0')

static const size_t record_sizes[RECORD_KINDS] = {
	[RECORD_FREE] = sizeof(struct record),	  [RECORD_IA] = sizeof(struct ia_record),
	[RECORD_SP] = sizeof(struct sp_record),	  [RECORD_EP] = sizeof(struct ep_record),
	[RECORD_EVD] = sizeof(struct evd_record), [RECORD_CNO] = sizeof(struct cno_record),
	[RECORD_SRQ] = sizeof(struct srq_record),
};

static void *or_exit(void *memory)
{
	if (!memory)
		errx(EXIT_FAILURE, "out of memory");
	return memory;
}

void *new_array(size_t count, size_t size)
{
	return or_exit(calloc(count + 1, size));
}

/* Copied and not mapped, since its owner could shorten it. */
static int append_file(struct sample *sample, int folder, const char *name)
{
	int fd = openat(folder, name, O_RDONLY | O_NONBLOCK | O_NOCTTY);
	struct stat file;
	ssize_t size = -1;

	if (fd < 0)
		return errno;
	if (!fstat(fd, &file) && S_ISREG(file.st_mode) &&
	    (uint64_t)file.st_size <= BYTES_MAX - sample->size) {
		sample->bytes =
			or_exit(realloc(sample->bytes, sample->size + (size_t)file.st_size + 1));
		size = pread(fd, sample->bytes + sample->size, (size_t)file.st_size, 0);
	}
	close(fd);
	if (size < 0)
		return EPROTO;
	sample->size += (size_t)size / RECORD_CHUNK * RECORD_CHUNK;
	return 0;
}

/* Another dat-info may have it open too, but only for reading. */
static int append_if_records(struct sample *sample, int folder, const char *name)
{
	char target[sizeof(LINK) + 1] = "";
	struct stat link;

	if (readlinkat(folder, name, target, sizeof(target) - 1) < 0)
		return errno == EACCES ? EACCES : 0;
	if (strncmp(target, LINK_PREFIX, strlen(LINK_PREFIX)) != 0 ||
	    fstatat(folder, name, &link, AT_SYMLINK_NOFOLLOW) || !(link.st_mode & S_IWUSR))
		return 0;
	return strcmp(target, LINK) != 0 ? EPROTO : append_file(sample, folder, name);
}

static int read_files(struct sample *sample)
{
	char path[sizeof("/proc/-2147483648/fd")];
	const struct dirent *entry;
	int error = 0;
	DIR *folder;

	snprintf(path, sizeof(path), "/proc/%d/fd", sample->pid);
	folder = opendir(path);
	if (!folder)
		return errno;
	while (!error && (entry = readdir(folder)))
		error = append_if_records(sample, dirfd(folder), entry->d_name);
	closedir(folder);
	return error;
}

static void end_strings(struct record *record)
{
	if (record->kind == RECORD_IA) {
		struct ia_record *ia = (struct ia_record *)record;

		END(ia->name), END(ia->provider), END(ia->device);
	} else if (record->kind == RECORD_EP) {
		END(((struct ep_record *)record)->path);
	}
}

/* Counts the records, and lists them too once there is room. False if the chunk is not ours. */
static bool index_chunk(struct sample *sample, char *chunk)
{
	for (size_t at = RECORD_FIRST; at + sizeof(struct record) <= RECORD_CHUNK;) {
		struct record *record = (void *)(chunk + at);
		struct record_list *list;

		if (!record->size)
			break;
		at += record->size;
		if (record->kind >= RECORD_KINDS || record->size < record_sizes[record->kind] ||
		    record->size % sizeof(uint64_t) || at > RECORD_CHUNK)
			return false;
		end_strings(record);
		list = &sample->records[record->kind];
		if (list->at)
			list->at[list->count] = record;
		list->count++;
	}
	return true;
}

static bool index_chunks(struct sample *sample)
{
	for (size_t at = 0; at < sample->size; at += RECORD_CHUNK)
		if (!index_chunk(sample, sample->bytes + at))
			return false;
	return true;
}

static int compare_handles(const void *a, const void *b)
{
	const struct record *const *first = a, *const *second = b;

	return ((*first)->handle > (*second)->handle) - ((*first)->handle < (*second)->handle);
}

static int index_records(struct sample *sample)
{
	struct record_list *lists = sample->records;

	if (!index_chunks(sample))
		return EPROTO;
	for (int kind = 0; kind < RECORD_KINDS; kind++)
		lists[kind] =
			(struct record_list){ .at = new_array(lists[kind].count, sizeof(void *)) };
	index_chunks(sample);
	for (int kind = 0; kind < RECORD_KINDS; kind++)
		qsort(lists[kind].at, lists[kind].count, sizeof(void *), compare_handles);
	return lists[RECORD_IA].count ? 0 : ENODATA;
}

/* "PID (NAME) STATE ...", where the name may hold any byte. */
static int read_status(struct sample *sample)
{
	enum {
		USER_TICKS = 11,
		SYSTEM_TICKS = 12
	};
	char path[sizeof("/proc/-2147483648/ns/net")], line[512] = "";
	char *name, *field, *rest;
	struct stat network;
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%d/ns/net", sample->pid);
	sample->network = stat(path, &network) ? 0 : network.st_ino;
	snprintf(path, sizeof(path), "/proc/%d/stat", sample->pid);
	file = fopen(path, "r");
	if (!file)
		return errno;
	line[fread(line, 1, sizeof(line) - 1, file)] = '\0';
	fclose(file);
	name = strchr(line, '(');
	rest = strrchr(line, ')');
	if (!name || !rest)
		return ENOENT;
	*rest++ = '\0';
	snprintf(sample->name, sizeof(sample->name), "%s", name + 1);
	for (int i = 0; i <= SYSTEM_TICKS && (field = strtok_r(rest, " ", &rest)); i++) {
		if (!i)
			sample->state = field[0];
		else if (i >= USER_TICKS)
			sample->cpu_ticks += strtoull(field, NULL, 10);
	}
	return 0;
}

static void sample_free(struct sample *sample)
{
	for (int kind = 0; kind < RECORD_KINDS; kind++)
		free(sample->records[kind].at);
	free(sample->bytes);
}

/* Whatever the result, sample_free() follows. */
static int sample_take(struct sample *sample, pid_t pid)
{
	struct timespec now;
	int error;

	*sample = (struct sample){ .pid = pid };
	error = read_files(sample);
	clock_gettime(CLOCK_MONOTONIC, &now);
	sample->time = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
	if (!error)
		error = index_records(sample);
	return error ? error : read_status(sample);
}

const char *why_no_sample(pid_t pid)
{
	struct sample sample;
	int error = sample_take(&sample, pid);

	sample_free(&sample);
	if (error == ENOENT)
		return "no such process";
	if (error == EACCES || error == EPERM)
		return "only its owner and root may look at it";
	if (error == EPROTO)
		return "its records are damaged or of another version; use the dat-info of its "
		       "redapl";
	if (error && error != ENODATA)
		return strerror(error);
	return "it shows no open adapter of redapl's";
}

static int compare_pids(const void *a, const void *b)
{
	return ((const struct sample *)a)->pid - ((const struct sample *)b)->pid;
}

struct samples samples_take(void)
{
	struct dirent **entries;
	int count = scandir("/proc", &entries, NULL, NULL);
	struct samples samples = { 0 };

	if (count < 0)
		err(EXIT_FAILURE, "/proc");
	samples.at = new_array((size_t)count, sizeof(*samples.at));
	for (int i = 0; i < count; i++) {
		pid_t pid = (pid_t)strtol(entries[i]->d_name, NULL, 10);

		if (pid && sample_take(&samples.at[samples.count], pid))
			sample_free(&samples.at[samples.count]);
		else if (pid)
			samples.count++;
		free(entries[i]);
	}
	free(entries);
	qsort(samples.at, samples.count, sizeof(*samples.at), compare_pids);
	return samples;
}

void samples_free(struct samples *samples)
{
	for (size_t i = 0; i < samples->count; i++)
		sample_free(&samples->at[i]);
	free(samples->at);
}

const struct sample *samples_find(const struct samples *samples, pid_t pid)
{
	return bsearch(&(struct sample){ .pid = pid }, samples->at, samples->count,
		       sizeof(*samples->at), compare_pids);
}

const void *sample_find(const struct sample *sample, enum record_kind kind, uint64_t handle)
{
	const struct record *key = &(struct record){ .handle = handle };
	const struct record_list *list = &sample->records[kind];
	const void **found = bsearch(&key, list->at, list->count, sizeof(void *), compare_handles);

	return found ? *found : NULL;
}
