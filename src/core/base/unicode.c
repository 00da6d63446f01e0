#include "core/base/unicode.h"

#include <string.h>

size_t utf8_decode(const char *text, uint32_t *point) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    unsigned char lead = (unsigned char)*text;
    *point = lead;
    if (lead < 0x80) {
        return 1;
    }
    if (lead < 0xC0 || lead > 0xF4) {
        return 0;
    }
    size_t length = 2 + (size_t)(lead >= 0xE0) + (size_t)(lead >= 0xF0);
    *point &= 0xFFU >> (length + 1);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80) {
            return 0;
        }
        *point = *point << 6 | (text[i] & 0x3F);
    }
    bool surrogate = *point >= 0xD800 && *point < 0xE000;
    return *point < smallest[length] || *point > 0x10FFFF || surrogate ? 0 : length;
}

bool utf8_is_valid(const char *text) {
    uint32_t point;
    for (size_t length; *text; text += length) {
        length = utf8_decode(text, &point);
        if (!length) {
            return false;
        }
    }
    return true;
}

const char *utf8_repair(Context *ctx, const char *text) {
    static const char replacement[3] = {'\xEF', '\xBF', '\xBD'};
    if (utf8_is_valid(text)) {
        return text;
    }
    char *repaired = ctx_alloc(ctx, strlen(text) * 3 + 1);
    for (char *out = repaired; *text;) {
        uint32_t point;
        size_t length = utf8_decode(text, &point);
        if (length) {
            memcpy(out, text, length);
            out += length;
            text += length;
        } else {
            memcpy(out, replacement, sizeof replacement);
            out += sizeof replacement;
            text++;
        }
    }
    return repaired;
}
