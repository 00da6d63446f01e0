// Short forms for building and reading Jansson values. Readers take NULL and wrong types.
#ifndef CORE_BASE_JSON_H
#define CORE_BASE_JSON_H

#include "core/base/str.h"
#include "core/base/version.h"

#include <jansson.h>

// From now on, an allocation that fails inside Jansson calls out_of_memory, so no call to it needs checking. A Jansson
// that the application may share is left alone.
void json_guard_memory(void);

typedef LIST_OF(json_t) JsonList;

// Releases `value` with the context, and returns it.
json_t *json_keep(Context *ctx, json_t *value);
// A string, or null. It may hold a Linux path that is not UTF-8: printing repairs that.
json_t *json_text(const char *text);
json_t *json_texts(StringList texts);

// `put` takes over the reference to `value`, and returns it borrowed.
json_t *put(json_t *object, const char *key, json_t *value);
void put_text(json_t *object, const char *key, const char *text);
void put_version(Context *ctx, json_t *object, const char *key, Version version);
void put_number(json_t *object, const char *key, uint64_t number);
void put_flag(json_t *object, const char *key, bool flag);
// The array under `key`, made if absent.
json_t *put_array(json_t *object, const char *key);
// A new object at the end of `array`.
json_t *append_object(json_t *array);

const char *get_text(const json_t *object, const char *key);
Version get_version(const json_t *object, const char *key);
uint64_t get_number(const json_t *object, const char *key);
bool get_flag(const json_t *object, const char *key);
JsonList get_items(Context *ctx, const json_t *object, const char *key);
StringList get_texts(Context *ctx, const json_t *object, const char *key);

// NULL when `text` is not JSON. Lives as long as the context.
json_t *json_parse(Context *ctx, const char *text);
char *json_print(Context *ctx, const json_t *value);
typedef const char *(*TextRewriter)(Context *ctx, const char *text, const void *argument);
// A new copy of `value` with every key and string rewritten.
json_t *json_rewrite(Context *ctx, const json_t *value, TextRewriter rewrite, const void *argument);

#endif
