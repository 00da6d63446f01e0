#include "core/base/list.h"

#include <stdlib.h>
#include <string.h>

void any_list_add(Context *ctx, AnyList *list, const void *item) {
    if (!item) {
        return;
    }
    // A copy of a list shares its array, and must not write over what the other has added.
    if (list->count + 1 >= list->capacity || list->items[list->count]) {
        size_t capacity = list->count * 2 + 4;
        void **items = ctx_alloc(ctx, capacity * sizeof *items);
        if (list->count) {
            memcpy(items, list->items, list->count * sizeof *items);
        }
        list->items = items;
        list->capacity = capacity;
    }
    list->items[list->count++] = (void *)item;
}

void any_list_add_all(Context *ctx, AnyList *list, AnyList more) {
    for (size_t i = 0; i < more.count; i++) {
        any_list_add(ctx, list, more.items[i]);
    }
}

StringList str_list(Context *ctx, const char *text) {
    return list_of(StringList, ctx, text);
}

void *any_list_items(Context *ctx, AnyList list) {
    void **items = ctx_alloc(ctx, (list.count + 1) * sizeof *items);
    if (list.count) {
        memcpy(items, list.items, list.count * sizeof *items);
    }
    return items;
}

ListCursor any_list_cursor(AnyList list) {
    return list.count ? (ListCursor){list.items, list.items + list.count} : (ListCursor){0};
}

void *any_list_advance(ListCursor *cursor) {
    return cursor->next < cursor->end ? *cursor->next++ : NULL;
}

void *any_list_at(AnyList list, size_t index) {
    return index < list.count ? list.items[index] : NULL;
}

void *any_list_last(AnyList list) {
    return any_list_at(list, list.count - 1);
}

bool any_list_has(AnyList list, const void *item) {
    for (size_t i = 0; i < list.count; i++) {
        if (list.items[i] == item) {
            return true;
        }
    }
    return false;
}

void any_list_sort(AnyList list, int (*order)(const void *, const void *)) {
    if (list.count > 1) {
        qsort(list.items, list.count, sizeof *list.items, order);
    }
}

AnyList any_list_with(Context *ctx, AnyList list, size_t index, const void *item) {
    AnyList longer = {0};
    for (size_t i = 0; i < list.count; i++) {
        if (i == index) {
            any_list_add(ctx, &longer, item);
        }
        any_list_add(ctx, &longer, list.items[i]);
    }
    if (index >= list.count) {
        any_list_add(ctx, &longer, item);
    }
    return longer;
}

AnyList any_list_without(Context *ctx, AnyList list, size_t index) {
    AnyList shorter = {0};
    for (size_t i = 0; i < list.count; i++) {
        if (i != index) {
            any_list_add(ctx, &shorter, list.items[i]);
        }
    }
    return shorter;
}
