#include "core/base/list.h"

#include <stdlib.h>
#include <string.h>

void list_add(Context *ctx, List *list, const void *item) {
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

void list_add_all(Context *ctx, List *list, List more) {
    for (size_t i = 0; i < more.count; i++) {
        list_add(ctx, list, more.items[i]);
    }
}

List list_of(Context *ctx, const void *item) {
    List list = {0};
    list_add(ctx, &list, item);
    return list;
}

void *list_items(Context *ctx, List list) {
    void **items = ctx_alloc(ctx, (list.count + 1) * sizeof *items);
    if (list.count) {
        memcpy(items, list.items, list.count * sizeof *items);
    }
    return items;
}

ListCursor list_cursor(List list) {
    return list.count ? (ListCursor){list.items, list.items + list.count} : (ListCursor){0};
}

void *list_advance(ListCursor *cursor) {
    return cursor->next < cursor->end ? *cursor->next++ : NULL;
}

void *list_at(List list, size_t index) {
    return index < list.count ? list.items[index] : NULL;
}

void *list_last(List list) {
    return list_at(list, list.count - 1);
}

bool list_has(List list, const void *item) {
    EACH (const void, candidate, list) {
        if (candidate == item) {
            return true;
        }
    }
    return false;
}

void list_sort(List list, int (*order)(const void *, const void *)) {
    if (list.count > 1) {
        qsort(list.items, list.count, sizeof *list.items, order);
    }
}

List list_with(Context *ctx, List list, size_t index, const void *item) {
    List longer = {0};
    for (size_t i = 0; i < list.count; i++) {
        if (i == index) {
            list_add(ctx, &longer, item);
        }
        list_add(ctx, &longer, list.items[i]);
    }
    if (index >= list.count) {
        list_add(ctx, &longer, item);
    }
    return longer;
}

List list_without(Context *ctx, List list, size_t index) {
    List shorter = {0};
    for (size_t i = 0; i < list.count; i++) {
        if (i != index) {
            list_add(ctx, &shorter, list.items[i]);
        }
    }
    return shorter;
}
