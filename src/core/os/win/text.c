#include "core/os/text.h"

#include "core/os/win/wide.h"

#include <stdlib.h>
#include <string.h>

enum { CODE_PAGE_GBK = 936 };

char *os_decode_wide(Context *ctx, const wchar_t *wide) {
    size_t size = wcslen(wide) * 3 + 1;
    char *text = ctx_alloc(ctx, size);
    WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, (int)size, NULL, NULL);
    return text;
}

char *os_decode_utf16(Context *ctx, Bytes bytes, bool big_endian) {
    size_t size = bytes.size - bytes.size % sizeof(wchar_t);
    wchar_t *wide = ctx_alloc(ctx, size + sizeof *wide);
    if (big_endian) {
        _swab((char *)bytes.data, (char *)wide, (int)size);
    } else if (size) {
        memcpy(wide, bytes.data, size);
    }
    return os_decode_wide(ctx, wide);
}

char *os_decode_legacy(Context *ctx, const char *text) {
    // A single-byte code page accepts any bytes, so GBK has to be tried before one.
    CPINFO page;
    bool multibyte = GetACP() != CP_UTF8 && GetCPInfo(CP_ACP, &page) && page.MaxCharSize > 1;
    size_t units = strlen(text) + 1;
    wchar_t *wide = ctx_alloc(ctx, units * sizeof *wide);
    const UINT pages[] = {multibyte ? CP_ACP : CODE_PAGE_GBK, multibyte ? CODE_PAGE_GBK : CP_ACP};
    for (size_t i = 0; i < COUNT_OF(pages); i++) {
        if (MultiByteToWideChar(pages[i], MB_ERR_INVALID_CHARS, text, -1, wide, (int)units)) {
            return narrow(ctx, wide);
        }
    }
    return NULL;
}
