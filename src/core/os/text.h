// The one place where outside bytes become UTF-8. The system does the converting.
#ifndef CORE_OS_TEXT_H
#define CORE_OS_TEXT_H

#include "core/base/bytes.h"

// Text saved as UTF-8, as UTF-16 or in a code page, up to its first NUL. What is none of them becomes U+FFFD.
char *decode_text(Context *ctx, Bytes bytes);
// The same, but a NUL byte outside UTF-16 is read as a space: a crash can leave some in a log.
char *decode_text_past_nuls(Context *ctx, Bytes bytes);

// From the system's own file. The first two stop at a NUL.
char *os_decode_utf16(Context *ctx, Bytes bytes, bool big_endian);
char *os_decode_wide(Context *ctx, const wchar_t *wide);
// As GBK, or on Windows in the system's code page. NULL when it is neither.
char *os_decode_legacy(Context *ctx, const char *text);

#endif
