// Growing lists of pointers in the context's memory. A zeroed list is empty.
//
// `typedef LIST_OF(Step) StepList;` declares a list type, which has `items` and `count`. The macros below have the
// compiler check each item against that type.
#ifndef CORE_BASE_LIST_H
#define CORE_BASE_LIST_H

#include "core/base/context.h"

// What all list types are underneath.
typedef struct {
    void **items;
    size_t count, capacity;
} AnyList;

typedef struct {
    void **next, **end;
} ListCursor;

// NOLINTBEGIN(bugprone-macro-parentheses): some arguments are types, or names that are being declared
#define LIST_OF(type)                                                                                                  \
    union {                                                                                                            \
        AnyList any;                                                                                                   \
        struct {                                                                                                       \
            type **items;                                                                                              \
            size_t count;                                                                                              \
        };                                                                                                             \
    }

// Evaluates nothing, and does not compile unless `pointer` suits the list, with or without const.
#define CHECK_ITEM(list, pointer) ((void)sizeof((pointer) == *(list).items))
#define ITEM_TYPE(list) __typeof__(*(list).items)

// Evaluates `list` once. Items added inside the loop are not visited.
#define EACH(type, item, list)                                                                                         \
    for (ListCursor item##_cursor = (CHECK_ITEM(list, (type *)NULL), any_list_cursor((list).any)); item##_cursor.next; \
         item##_cursor.next = NULL)                                                                                    \
        for (type * item; (item = any_list_advance(&item##_cursor)) != NULL;)

// Adding NULL does nothing.
#define list_add(ctx, list, ...) (CHECK_ITEM(*(list), (__VA_ARGS__)), any_list_add(ctx, &(list)->any, (__VA_ARGS__)))
#define list_add_all(ctx, list, more)                                                                                  \
    (CHECK_ITEM(*(list), *(more).items), any_list_add_all(ctx, &(list)->any, (more).any))
// A list of that type with one item, or with none for NULL.
#define list_of(list_type, ctx, ...) list_with(ctx, (list_type){.count = 0}, 0, (__VA_ARGS__))

// NULL past the end.
#define list_at(list, index) ((ITEM_TYPE(list))any_list_at((list).any, index))
#define list_last(list) ((ITEM_TYPE(list))any_list_last((list).any))
#define list_has(list, item) (CHECK_ITEM(list, item), any_list_has((list).any, item))
// A copy that ends with NULL, like argv.
#define list_items(ctx, list) any_list_items(ctx, (list).any)
// `order` is given pointers to the items, as by qsort.
#define list_sort(list, order) any_list_sort((list).any, order)

// New lists, with one item more or fewer. An index past the end adds there, or removes nothing.
#define list_with(ctx, list, index, item)                                                                              \
    (CHECK_ITEM(list, item), (__typeof__(list)){.any = any_list_with(ctx, (list).any, index, item)})
#define list_without(ctx, list, index) ((__typeof__(list)){.any = any_list_without(ctx, (list).any, index)})
// NOLINTEND(bugprone-macro-parentheses)

typedef LIST_OF(const char) StringList;
typedef LIST_OF(StringList) StringListList;

// A list of one string, or of none for NULL.
StringList str_list(Context *ctx, const char *text);

// For the macros.
ListCursor any_list_cursor(AnyList list);
void *any_list_advance(ListCursor *cursor);
void any_list_add(Context *ctx, AnyList *list, const void *item);
void any_list_add_all(Context *ctx, AnyList *list, AnyList more);
void *any_list_at(AnyList list, size_t index);
void *any_list_last(AnyList list);
bool any_list_has(AnyList list, const void *item);
void *any_list_items(Context *ctx, AnyList list) NEVER_NULL;
void any_list_sort(AnyList list, int (*order)(const void *, const void *));
AnyList any_list_with(Context *ctx, AnyList list, size_t index, const void *item);
AnyList any_list_without(Context *ctx, AnyList list, size_t index);

#endif
