/* The list of what our libraries have made and not yet given back. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "test/fault/interposer/wrap.h"

enum {
	ENTRIES_MAX = 8192
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
	void *object;
	enum holding kind;
} entries[ENTRIES_MAX];
static _Atomic int count;

void *hold(enum holding kind, void *object, const void *caller)
{
	if (!object || !is_ours(caller))
		return object;
	pthread_mutex_lock(&lock);
	if (count == ENTRIES_MAX)
		abort();
	entries[count].object = object;
	entries[count++].kind = kind;
	pthread_mutex_unlock(&lock);
	return object;
}

static int find(const void *object)
{
	int i = count - 1;

	while (i >= 0 && entries[i].object != object)
		i--;
	return i;
}

void let_go(const void *object)
{
	int i;

	if (!object || !count)
		return;
	pthread_mutex_lock(&lock);
	i = find(object);
	if (i >= 0)
		memmove(entries + i, entries + i + 1, (--count - i) * sizeof(*entries));
	pthread_mutex_unlock(&lock);
}

bool is_held(const void *object)
{
	bool found;

	pthread_mutex_lock(&lock);
	found = find(object) >= 0;
	pthread_mutex_unlock(&lock);
	return found;
}

void *held(enum holding kind, int index)
{
	void *object = NULL;

	pthread_mutex_lock(&lock);
	for (int i = 0; i < count && !object; i++)
		if (entries[i].kind == kind && index-- == 0)
			object = entries[i].object;
	pthread_mutex_unlock(&lock);
	return object;
}

int count_held(enum holding kind)
{
	int found = 0;

	pthread_mutex_lock(&lock);
	for (int i = 0; i < count; i++)
		found += entries[i].kind == kind;
	pthread_mutex_unlock(&lock);
	return found;
}

void *newest(enum holding kind)
{
	return held(kind, count_held(kind) - 1);
}

void forget_holdings(void)
{
	count = 0;
}
