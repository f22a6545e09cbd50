/* Intrusive, circular, doubly linked lists. */
#ifndef REDAPL_OS_LIST_H
#define REDAPL_OS_LIST_H

#include <stdbool.h>
#include <stddef.h>

#define container_of(member_ptr, type, member)                                                     \
	((type *)(void *)((char *)(member_ptr)-offsetof(type, member)))

struct list {
	struct list *next, *prev;
};

/* The body may remove @node, and no other. */
#define list_each(node, head)                                                                      \
	for (struct list *node = (head)->next, *node##_next = node->next; node != (head);          \
	     node = node##_next, node##_next = node->next)

static inline void list_init(struct list *list)
{
	list->next = list->prev = list;
}

/* Of a node: true when it is on no list. */
static inline bool list_empty(const struct list *list)
{
	return list->next == list;
}

static inline void list_append(struct list *head, struct list *node)
{
	node->next = head;
	node->prev = head->prev;
	head->prev->next = node;
	head->prev = node;
}

/* Harmless on a node that is on no list. */
static inline void list_remove(struct list *node)
{
	node->prev->next = node->next;
	node->next->prev = node->prev;
	list_init(node);
}

#endif
