// Sentences in Simplified Chinese, from data/zh.tsv.
//
// The code builds and compares English. While it does, each text's translation is built from those of its format and
// its parts, and remembered; a result's sentences are exchanged at the end. Paths and users' words pass unchanged.
#ifndef CATALOG_LANGUAGE_H
#define CATALOG_LANGUAGE_H

#include "base/context.h"
#include "base/json.h"

// The table as an object from English to Chinese. The caller owns it.
json_t *language_phrases(Context *ctx);
void language_use(Context *ctx, const json_t *phrases);

// `text` itself when there is no other.
const char *translated(Context *ctx, const char *text);
void note_translation(Context *ctx, const char *text, const char *translation);
// Exchanges the values of the keys that match `pattern`, at any depth.
void translate_members(Context *ctx, json_t *value, const char *pattern);

#endif
