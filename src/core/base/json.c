#include "core/base/json.h"

#include "core/base/unicode.h"

#include <stdlib.h>
#include <string.h>

#ifdef CUDNNCTL_PRIVATE_JANSSON
// Jansson's parser does not survive every NULL from its allocator, so it is never given one.
static void *allocate(size_t size) {
    void *memory = malloc(size);
    if (!memory) {
        out_of_memory();
    }
    return memory;
}

void json_guard_memory(void) {
    static atomic_flag busy = ATOMIC_FLAG_INIT;
    static bool installed;
    while (atomic_flag_test_and_set(&busy)) {
        // Another thread is making its first request.
    }
    if (!installed) {
        json_set_alloc_funcs(allocate, free);
        installed = true;
    }
    atomic_flag_clear(&busy);
}
#else
void json_guard_memory(void) {}
#endif

static void release_value(void *value) {
    json_decref(value);
}

json_t *json_keep(Context *ctx, json_t *value) {
    ctx_defer(ctx, release_value, value);
    return value;
}

json_t *json_text(const char *text) {
    if (!text) {
        return json_null();
    }
    return json_string_nocheck(text);
}

json_t *json_texts(StringList texts) {
    json_t *array = json_array();
    EACH (const char, text, texts) {
        json_array_append_new(array, json_text(text));
    }
    return array;
}

json_t *put(json_t *object, const char *key, json_t *value) {
    return json_object_set_new_nocheck(object, key, value) == 0 ? value : NULL;
}

void put_text(json_t *object, const char *key, const char *text) {
    put(object, key, json_text(text));
}

void put_version(Context *ctx, json_t *object, const char *key, Version version) {
    put_text(object, key, version_text(ctx, version));
}

void put_number(json_t *object, const char *key, uint64_t number) {
    put(object, key, json_integer((json_int_t)number));
}

void put_flag(json_t *object, const char *key, bool flag) {
    put(object, key, json_boolean(flag));
}

json_t *put_array(json_t *object, const char *key) {
    json_t *array = json_object_get(object, key);
    if (array) {
        return array;
    }
    return put(object, key, json_array());
}

json_t *append_object(json_t *array) {
    json_t *object = json_object();
    return json_array_append_new(array, object) == 0 ? object : NULL;
}

const char *get_text(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

Version get_version(const json_t *object, const char *key) {
    return version_parse(get_text(object, key));
}

uint64_t get_number(const json_t *object, const char *key) {
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

bool get_flag(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

JsonList get_items(Context *ctx, const json_t *object, const char *key) {
    const json_t *array = json_object_get(object, key);
    JsonList items = {0};
    for (size_t i = 0; i < json_array_size(array); i++) {
        list_add(ctx, &items, json_array_get(array, i));
    }
    return items;
}

StringList get_texts(Context *ctx, const json_t *object, const char *key) {
    StringList texts = {0};
    EACH (const json_t, item, get_items(ctx, object, key)) {
        list_add(ctx, &texts, json_string_value(item));
    }
    return texts;
}

json_t *json_parse(Context *ctx, const char *text) {
    if (!text) {
        return NULL;
    }
    return json_keep(ctx, json_loads(text, 0, NULL));
}

json_t *json_rewrite(Context *ctx, const json_t *value, TextRewriter rewrite, const void *argument) {
    if (json_is_string(value)) {
        return json_text(rewrite(ctx, json_string_value(value), argument));
    }
    if (!json_is_array(value) && !json_is_object(value)) {
        return json_deep_copy(value);
    }
    json_t *copy = json_is_array(value) ? json_array() : json_object();
    for (size_t i = 0; i < json_array_size(value); i++) {
        json_array_append_new(copy, json_rewrite(ctx, json_array_get(value, i), rewrite, argument));
    }
    const char *key;
    const json_t *member;
    json_object_foreach ((json_t *)value, key, member) {
        put(copy, rewrite(ctx, key, argument), json_rewrite(ctx, member, rewrite, argument));
    }
    return copy;
}

static const char *repair(Context *ctx, const char *text, const void *unused) {
    (void)unused;
    return utf8_repair(ctx, text);
}

// JSON lets DEL and the second set of control characters stand, but a terminal acts on them.
static char *escape_other_controls(Context *ctx, char *text) {
    for (unsigned point = 0x7F; point < 0xA0 && strpbrk(text, "\x7F\xC2"); point++) {
        const char *character = str_format(ctx, point < 0x80 ? "%c" : "\xC2%c", (int)point);
        if (strstr(text, character)) {
            text = str_replace(ctx, text, character, str_format(ctx, "\\u%04X", point));
        }
    }
    return text;
}

char *json_print(Context *ctx, const json_t *value) {
    value = json_keep(ctx, json_rewrite(ctx, value, repair, NULL));
    size_t size = json_dumpb(value, NULL, 0, JSON_INDENT(2));
    char *text = ctx_alloc(ctx, size + 2);
    json_dumpb(value, text, size, JSON_INDENT(2));
    text[size] = '\n';
    return escape_other_controls(ctx, text);
}
