// A growing list of pointers in the context's memory. A zeroed list is empty.
#ifndef CORE_BASE_LIST_H
#define CORE_BASE_LIST_H

#include "core/base/context.h"

typedef struct {
    void **items;
    size_t count, capacity;
} List;

typedef struct {
    void **next, **end;
} ListCursor;

ListCursor list_cursor(List list);
void *list_advance(ListCursor *cursor);

// Evaluates `list` once. Items added inside the loop are not visited.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments make a declaration
#define EACH(type, item, list)                                                                                         \
    for (ListCursor item##_cursor = list_cursor(list); item##_cursor.next; item##_cursor.next = NULL)                  \
        for (type * item; (item = list_advance(&item##_cursor)) != NULL;)
// NOLINTEND(bugprone-macro-parentheses)

// Adding NULL does nothing.
void list_add(Context *ctx, List *list, const void *item);
void list_add_all(Context *ctx, List *list, List more);
List list_of(Context *ctx, const void *item);
// A copy that ends with NULL, like argv.
void *list_items(Context *ctx, List list) NEVER_NULL;
// NULL past the end.
void *list_at(List list, size_t index);
void *list_last(List list);
bool list_has(List list, const void *item);
// `order` is given pointers to the items, as by qsort.
void list_sort(List list, int (*order)(const void *, const void *));

// New lists, with one item more or fewer. An index past the end adds there, or removes nothing.
List list_with(Context *ctx, List list, size_t index, const void *item);
List list_without(Context *ctx, List list, size_t index);

#endif
