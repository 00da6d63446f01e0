#include "catalog/language.h"

#include "catalog/table.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    Translator hooks;
    const json_t *phrases;
    json_t *composed;
} Language;

// As the table's first lines say.
static const char *unescaped(Context *ctx, const char *text) {
    return strchr(text, '\\') ? str_replace(ctx, str_replace(ctx, text, "\\n", "\n"), "\\s", " ") : text;
}

json_t *language_phrases(Context *ctx) {
    json_t *phrases = json_keep(ctx, json_object());
    EACH (const Row, row, table_rows(ctx, "zh.tsv")) {
        if (cell(row, "chinese") && !str_equal(cell(row, "chinese"), "=")) {
            put_text(phrases, unescaped(ctx, cell(row, "english")), unescaped(ctx, cell(row, "chinese")));
        }
    }
    return json_incref(phrases);
}

const char *translated(Context *ctx, const char *text) {
    const Language *language = (const Language *)ctx->translator;
    return language && text
               ? str_or(get_text(language->phrases, text), str_or(get_text(language->composed, text), text))
               : text;
}

// The first stands, since translated() has handed it out.
void note_translation(Context *ctx, const char *text, const char *translation) {
    const Language *language = (const Language *)ctx->translator;
    if (language && translation && !str_equal(text, translation) && !get_text(language->composed, text)) {
        put_text(language->composed, text, translation);
    }
}

// The next conversion, with its length; "%%" is none.
static const char *next_conversion(const char *format, size_t *length) {
    while ((format = strchr(format, '%')) && format[1] == '%') {
        format += 2;
    }
    *length = format ? strspn(format + 1, "0123456789$-.*lz") + 2 : 0;
    return format;
}

static size_t printed_length(Context *ctx, const char *format, const char *end, va_list arguments) {
    va_list copy;
    va_copy(copy, arguments);
    int length = vsnprintf(NULL, 0, str_slice(ctx, format, (size_t)(end - format)), copy);
    va_end(copy);
    return length < 0 ? 0 : (size_t)length;
}

// Measuring the format up to each conversion finds its text, whatever its type.
static List translated_arguments(Context *ctx, const char *text, const char *format, va_list arguments) {
    List values = {0};
    size_t length;
    for (const char *at = format; (at = next_conversion(at, &length)); at += length) {
        size_t start = printed_length(ctx, format, at, arguments);
        const char *value = str_slice(ctx, text + start, printed_length(ctx, format, at + length, arguments) - start);
        bool is_quoted = at[length] == '"' || at[length] == '\'';
        list_add(ctx, &values,
                 !is_quoted && (strchr(format, ' ') || strchr(value, ' ')) ? translated(ctx, value) : value);
    }
    return values;
}

static void translate_format(Context *ctx, const char *text, const char *format, va_list arguments) {
    const Translator *translator = ctx->translator;
    List values = translated_arguments(ctx, text, format, arguments);
    const char *rest = str_or(get_text(((const Language *)translator)->phrases, format), format);
    List pieces = {0};
    size_t length;
    ctx->translator = NULL;
    for (const char *at; (at = next_conversion(rest, &length)); rest = at + length) {
        size_t index = is_digit(at[1]) && at[2] == '$' ? (size_t)(at[1] - '1') : pieces.count / 2;
        list_add(ctx, &pieces, str_replace(ctx, str_slice(ctx, rest, (size_t)(at - rest)), "%%", "%"));
        list_add(ctx, &pieces, str_or(list_at(values, index), ""));
    }
    list_add(ctx, &pieces, str_replace(ctx, rest, "%%", "%"));
    const char *translation = str_join(ctx, pieces, "");
    ctx->translator = translator;
    note_translation(ctx, text, translation);
}

// Only lists in sentences have punctuation or a word between their items.
static void translate_list(Context *ctx, const char *text, List pieces, const char *separator) {
    const Translator *translator = ctx->translator;
    List translations = {0};
    if (pieces.count < 2 || !str_match(separator, "?* ")) {
        return;
    }
    EACH (const char, piece, pieces) {
        list_add(ctx, &translations, translated(ctx, piece));
    }
    separator = translated(ctx, separator);
    ctx->translator = NULL;
    const char *translation = str_join(ctx, translations, separator);
    ctx->translator = translator;
    note_translation(ctx, text, translation);
}

void language_use(Context *ctx, const json_t *phrases) {
    Language *language = NEW(ctx, Language);
    *language = (Language){{translate_format, translate_list}, phrases, json_keep(ctx, json_object())};
    ctx->translator = &language->hooks;
}

static void translate_value(Context *ctx, json_t *value, const char *pattern, bool is_prose) {
    const char *text = is_prose ? json_string_value(value) : NULL;
    if (translated(ctx, text) != text) {
        json_string_set_nocheck(value, translated(ctx, text));
    }
    for (size_t i = 0; i < json_array_size(value); i++) {
        translate_value(ctx, json_array_get(value, i), pattern, is_prose);
    }
    const char *key;
    json_t *member;
    json_object_foreach (value, key, member) {
        translate_value(ctx, member, pattern, str_match(key, pattern));
    }
}

void translate_members(Context *ctx, json_t *value, const char *pattern) {
    if (ctx->translator) {
        translate_value(ctx, value, pattern, false);
    }
}
