#include "core/os/text.h"

#include "core/base/str.h"
#include "core/base/unicode.h"

typedef enum { UNITS_BYTES, UNITS_UTF16_LE, UNITS_UTF16_BE } Units;

// Takes a byte order mark off. Without one, UTF-16 shows by the zero halves of its first two characters.
static Units take_units(Bytes *bytes) {
    static const struct {
        const char *mark;
        size_t size;
        Units units;
    } marks[] = {{"\xEF\xBB\xBF", 3, UNITS_BYTES}, {"\xFF\xFE", 2, UNITS_UTF16_LE}, {"\xFE\xFF", 2, UNITS_UTF16_BE}};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (bytes_start_with(*bytes, marks[i].mark, marks[i].size)) {
            *bytes = bytes_from(*bytes, marks[i].size);
            return marks[i].units;
        }
    }

    const unsigned char *start = bytes->data;
    if (bytes->size < 4 || !start[0] == !start[1] || !start[2] == !start[3]) {
        return UNITS_BYTES;
    }
    return start[0] ? UNITS_UTF16_LE : UNITS_UTF16_BE;
}

static char *decode(Context *ctx, Bytes bytes, char nul_becomes) {
    Units units = take_units(&bytes);
    if (units != UNITS_BYTES) {
        return os_decode_utf16(ctx, bytes, units == UNITS_UTF16_BE);
    }

    char *text = str_slice(ctx, (const char *)bytes.data, bytes.size);
    for (size_t i = 0; nul_becomes && i < bytes.size; i++) {
        if (!text[i]) {
            text[i] = nul_becomes;
        }
    }
    if (utf8_is_valid(text)) {
        return text;
    }

    char *legacy = os_decode_legacy(ctx, text);
    if (legacy) {
        return legacy;
    }
    return (char *)utf8_repair(ctx, text);
}

char *decode_text(Context *ctx, Bytes bytes) {
    return decode(ctx, bytes, '\0');
}

char *decode_text_past_nuls(Context *ctx, Bytes bytes) {
    return decode(ctx, bytes, ' ');
}
