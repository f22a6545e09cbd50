/* Intrusive hash tables. Zeroed, a table is empty and a node is in none. Adding cannot fail. */
#ifndef REDAPL_OS_TABLE_H
#define REDAPL_OS_TABLE_H

#include <stddef.h>
#include <stdint.h>

struct table_node {
	struct table_node *next, **link;
	uint64_t key;
};

struct table {
	struct table_node **buckets;
	struct table_node *only_bucket; /* until there are @buckets */
	size_t mask, count;
};

void table_add(struct table *table, struct table_node *node, uint64_t key);
/* Harmless on a node that is in no table. */
void table_remove(struct table *table, struct table_node *node);
/* One of the nodes with @key, or NULL. */
struct table_node *table_find(struct table *table, uint64_t key);

#endif
