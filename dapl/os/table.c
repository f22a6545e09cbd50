/* Chained hashing. A table holds memory only while it holds nodes. */
#include "dapl/os/table.h"

#include <stdlib.h>

enum {
	NODES_PER_BUCKET = 8
};

/* Multiplying by the golden ratio spreads keys that differ only in their middle bits. */
static struct table_node **bucket(struct table *table, uint64_t key)
{
	uint64_t hash = key * UINT64_C(0x9e3779b97f4a7c15) >> 32;

	return table->buckets ? &table->buckets[hash & table->mask] : &table->only_bucket;
}

static void insert(struct table *table, struct table_node *node)
{
	node->link = bucket(table, node->key);
	node->next = *node->link;
	if (node->next)
		node->next->link = &node->next;
	*node->link = node;
}

/* Without memory the table stays as it is, only slower. */
static void grow(struct table *table)
{
	struct table old = *table;
	size_t size = NODES_PER_BUCKET * (old.mask + 1);
	struct table_node **buckets = calloc(size, sizeof(struct table_node *));

	if (!buckets)
		return;
	*table = (struct table){ .buckets = buckets, .mask = size - 1, .count = old.count };
	for (size_t i = 0; i <= old.mask; i++) {
		struct table_node *node = old.buckets ? old.buckets[i] : old.only_bucket;

		for (struct table_node *next; node; node = next) {
			next = node->next;
			insert(table, node);
		}
	}
	free(old.buckets);
}

void table_add(struct table *table, struct table_node *node, uint64_t key)
{
	if (++table->count > NODES_PER_BUCKET * (table->mask + 1))
		grow(table);
	node->key = key;
	insert(table, node);
}

void table_remove(struct table *table, struct table_node *node)
{
	if (!node->link)
		return;
	*node->link = node->next;
	if (node->next)
		node->next->link = node->link;
	node->link = NULL;
	if (--table->count)
		return;
	free(table->buckets);
	*table = (struct table){ 0 };
}

struct table_node *table_find(struct table *table, uint64_t key)
{
	struct table_node *node = *bucket(table, key);

	while (node && node->key != key)
		node = node->next;
	return node;
}
