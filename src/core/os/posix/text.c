#include "core/os/text.h"

#include "core/os/failure.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>
#include <wchar.h>

enum { STRICT = 0, MOST_GROWTH = 3 };

// A bad unit of `unit_size` bytes becomes U+FFFD; with STRICT, it gives NULL. So does an encoding that is not
// installed.
static char *convert(Context *ctx, const char *encoding, Bytes bytes, size_t unit_size) {
    static const char replacement[3] = {'\xEF', '\xBF', '\xBD'};
    size_t room = bytes.size * MOST_GROWTH;
    char *text = ctx_alloc(ctx, room + 1);
    iconv_t converter = iconv_open("UTF-8", encoding);
    // glibc reports an allocation that failed while it loaded the converter as "no such encoding".
    if ((intptr_t)converter == -1 && errno != ENOMEM) {
        converter = iconv_open("UTF-8", encoding);
    }
    if ((intptr_t)converter == -1) {
        check_errno_for_memory();
        return NULL;
    }

    char *in = (char *)bytes.data;
    char *out = text;
    size_t left = bytes.size;
    while (left && iconv(converter, &in, &left, &out, &room) == (size_t)-1) {
        if (unit_size == STRICT) {
            text = NULL;
            break;
        }
        if (left < unit_size) {
            break;
        }
        memcpy(out, replacement, sizeof replacement);
        out += sizeof replacement;
        room -= sizeof replacement;
        in += unit_size;
        left -= unit_size;
    }
    iconv_close(converter);
    return text;
}

char *os_decode_utf16(Context *ctx, Bytes bytes, bool big_endian) {
    char *text = convert(ctx, big_endian ? "UTF-16BE" : "UTF-16LE", bytes, 2);
    // A stripped-down system may have only the converters that are built into glibc.
    if (!text) {
        text = convert(ctx, big_endian ? "UCS-2BE" : "UCS-2LE", bytes, 2);
    }
    if (!text) {
        out_of_memory();
    }
    return text;
}

char *os_decode_wide(Context *ctx, const wchar_t *wide) {
    return convert(ctx, "WCHAR_T", (Bytes){(const unsigned char *)wide, wcslen(wide) * sizeof *wide}, sizeof *wide);
}

char *os_decode_legacy(Context *ctx, const char *text) {
    return convert(ctx, "GB18030", bytes_of(text), STRICT);
}
