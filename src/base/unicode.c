#include "base/unicode.h"

#include <string.h>
#include <wchar.h>

enum { REPLACEMENT = 0xFFFD };

// The length of the character at `text`, or 0 when it is malformed.
static size_t decode(const char *text, uint32_t *point) {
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

static char *encode(char *out, uint32_t point) {
    static const unsigned char leads[] = {0, 0xC0, 0xE0, 0xF0};
    int tail = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    *out++ = (char)(leads[tail] | point >> (6 * tail));
    while (tail--) {
        *out++ = (char)(0x80 | (point >> (6 * tail) & 0x3F));
    }
    return out;
}

bool utf8_is_valid(const char *text) {
    uint32_t point;
    for (size_t length; *text; text += length) {
        length = decode(text, &point);
        if (!length) {
            return false;
        }
    }
    return true;
}

const char *utf8_repair(Context *ctx, const char *text) {
    if (utf8_is_valid(text)) {
        return text;
    }
    char *repaired = ctx_alloc(ctx, strlen(text) * 3 + 1);
    for (char *out = repaired; *text;) {
        uint32_t point;
        size_t length = decode(text, &point);
        out = encode(out, length ? point : REPLACEMENT);
        text += length ? length : 1;
    }
    return repaired;
}

static uint32_t unit_at(Bytes bytes, size_t offset, bool big_endian) {
    uint32_t unit = bytes_u16(bytes, offset);
    return big_endian ? (unit >> 8 | (unit & 0xFF) << 8) : unit;
}

char *utf8_from_utf16(Context *ctx, Bytes bytes, bool big_endian) {
    char *text = ctx_alloc(ctx, bytes.size / 2 * 3 + 1);
    char *out = text;
    for (size_t at = 0; bytes_u16(bytes, at); at += 2) {
        uint32_t point = unit_at(bytes, at, big_endian);
        uint32_t next = unit_at(bytes, at + 2, big_endian);
        if ((point & 0xFC00) == 0xD800 && (next & 0xFC00) == 0xDC00) {
            point = 0x10000 + ((point & 0x3FF) << 10 | (next & 0x3FF));
            at += 2;
        } else if ((point & 0xF800) == 0xD800) {
            point = REPLACEMENT;
        }
        out = encode(out, point);
    }
    return text;
}

char *utf8_from_wide(Context *ctx, const wchar_t *wide) {
    size_t length = wcslen(wide);
    if (sizeof *wide == 2) {
        return utf8_from_utf16(ctx, (Bytes){(const unsigned char *)wide, length * 2}, false);
    }
    char *text = ctx_alloc(ctx, length * 4 + 1);
    for (char *out = text; *wide; wide++) {
        out = encode(out, (uint32_t)*wide);
    }
    return text;
}

char *utf8_to_latin1(Context *ctx, const char *text) {
    char *bytes = ctx_alloc(ctx, strlen(text) + 1);
    for (char *out = bytes; *text;) {
        uint32_t point;
        size_t length = decode(text, &point);
        if (!length || point > 0xFF) {
            return NULL;
        }
        *out++ = (char)point;
        text += length;
    }
    return bytes;
}
