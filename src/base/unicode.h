// Conversions between UTF-8 and UTF-16.
#ifndef BASE_UNICODE_H
#define BASE_UNICODE_H

#include "base/bytes.h"

bool utf8_is_valid(const char *text);
// `text` with U+FFFD in place of each byte that is not UTF-8.
const char *utf8_repair(Context *ctx, const char *text);
// Stops at the first NUL.
char *utf8_from_utf16(Context *ctx, Bytes bytes, bool big_endian);
char *utf8_from_wide(Context *ctx, const wchar_t *wide);
// The bytes that `text` was, if they were read as Latin-1; NULL when it has other characters.
char *utf8_to_latin1(Context *ctx, const char *text);

#endif
