#include "core/base/translation.h"

#include "core/base/str.h"
#include "core/base/thread_slots.h"

#include <stdint.h>
#include <string.h>

// A catalogue is a little-endian .mo file, which msgfmt wrote during the build. These are offsets in its header.
enum { COUNT_AT = 8, ORIGINALS_AT = 12, TRANSLATIONS_AT = 16 };
// An original with a context is stored as the context, this byte, and the text.
#define CONTEXT_END "\4"

static uintptr_t pause_count(void) {
    return (uintptr_t)thread_slot_get(SLOT_TRANSLATION_PAUSES);
}

static void set_pause_count(uintptr_t count) {
    thread_slot_set(SLOT_TRANSLATION_PAUSES, (void *)count); // NOLINT(performance-no-int-to-ptr): only a number
}

const Language *language_of_locale(const char *locale) {
    for (const Language *language = languages; language->name; language++) {
        if (str_match(locale, language->locales) && !str_match(locale, language->except)) {
            return language;
        }
    }
    return NULL;
}

const Language *current_language(void) {
    return pause_count() ? NULL : thread_slot_get(SLOT_LANGUAGE);
}

const Language *switch_language(const Language *language) {
    const Language *earlier = thread_slot_get(SLOT_LANGUAGE);
    thread_slot_set(SLOT_LANGUAGE, (void *)language);
    // Running out of memory jumps past translation_resume.
    set_pause_count(0);
    return earlier;
}

static size_t word_at(const Language *language, size_t offset) {
    const unsigned char *bytes = language->catalogue + offset;
    return bytes[0] | (size_t)bytes[1] << 8 | (size_t)bytes[2] << 16 | (size_t)bytes[3] << 24;
}

// Each entry of a table is a length and an offset.
static const char *string_at(const Language *language, size_t table, size_t index) {
    return (const char *)language->catalogue + word_at(language, word_at(language, table) + index * 8 + 4);
}

static int compare_original(const char *context, const char *text, const char *original) {
    const char *prefixes[] = {context, CONTEXT_END};
    for (size_t i = 0; context && i < COUNT_OF(prefixes); i++) {
        size_t length = strlen(prefixes[i]);
        int order = strncmp(prefixes[i], original, length);
        if (order) {
            return order;
        }
        original += length;
    }
    return strcmp(text, original);
}

static bool find_entry(const Language *language, const char *context, const char *text, size_t *index) {
    // The empty text's entry is the catalogue's header.
    if (!language || !text || !*text) {
        return false;
    }

    size_t low = 0;
    size_t high = word_at(language, COUNT_AT);
    while (low < high) {
        *index = low + (high - low) / 2;
        int order = compare_original(context, text, string_at(language, ORIGINALS_AT, *index));
        if (order == 0) {
            return true;
        }
        if (order < 0) {
            high = *index;
        } else {
            low = *index + 1;
        }
    }
    return false;
}

const char *catalogue_text(const Language *language, const char *context, const char *text) {
    size_t index;
    if (find_entry(language, context, text, &index)) {
        return string_at(language, TRANSLATIONS_AT, index);
    }
    return NULL;
}

const char *catalogue_plural(const Language *language, const char *context, const char *one, unsigned long count) {
    size_t index;
    if (!find_entry(language, context, one, &index)) {
        return NULL;
    }

    // The forms follow each other, within the entry's length.
    const char *form = string_at(language, TRANSLATIONS_AT, index);
    const char *end = form + word_at(language, word_at(language, TRANSLATIONS_AT) + index * 8);
    for (unsigned long left = language->plural_form(count); left && form + strlen(form) < end; left--) {
        form += strlen(form) + 1;
    }
    return form;
}

const char *catalogue_text_in_any_context(const Language *language, const char *text) {
    const char *plain = catalogue_text(language, NULL, text);
    if (plain || !language) {
        return plain;
    }

    for (size_t i = 0; i < word_at(language, COUNT_AT); i++) {
        if (str_equal(str_after(string_at(language, ORIGINALS_AT, i), CONTEXT_END), text)) {
            return string_at(language, TRANSLATIONS_AT, i);
        }
    }
    return NULL;
}

const char *translate(const char *context, const char *text) {
    return str_or(catalogue_text(current_language(), context, text), text);
}

const char *translate_plural(const char *one, const char *many, size_t count) {
    return str_or(catalogue_plural(current_language(), NULL, one, (unsigned long)count), count == 1 ? one : many);
}

void translation_pause(void) {
    set_pause_count(pause_count() + 1);
}

const char *translation_resume(const char *text) {
    set_pause_count(pause_count() - 1);
    return text;
}

RecordedText recorded(const char *english, const char *translation) {
    const Language *language = current_language();
    if (!language) {
        return (RecordedText){.english = english};
    }
    return (RecordedText){english, language->name, translation};
}

const char *recorded_text(RecordedText text) {
    const Language *language = current_language();
    return language && str_equal(language->name, text.language) ? text.translation : text.english;
}
