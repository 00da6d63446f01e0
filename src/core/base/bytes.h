// A bounds-checked view of outside bytes. Reading past the end gives zeros and empty views.
#ifndef CORE_BASE_BYTES_H
#define CORE_BASE_BYTES_H

#include "core/base/context.h"

typedef struct {
    const unsigned char *data;
    size_t size;
} Bytes;

Bytes bytes_of(const char *text);
bool bytes_has(Bytes bytes, uint64_t offset, uint64_t size);
// At most `size` bytes from `offset`.
Bytes bytes_part(Bytes bytes, uint64_t offset, uint64_t size);
Bytes bytes_from(Bytes bytes, uint64_t offset);
bool bytes_start_with(Bytes bytes, const char *prefix, size_t length);
// The offset of the first `needle` at or after `from`, or the view's size.
size_t bytes_find(Bytes bytes, size_t from, const char *needle, size_t length);
// The string at `offset`, in place, or NULL when it does not end inside the view.
const char *bytes_string(Bytes bytes, uint64_t offset);
char *bytes_hex(Context *ctx, Bytes bytes);

// Little-endian numbers.
uint8_t bytes_u8(Bytes bytes, uint64_t offset);
uint16_t bytes_u16(Bytes bytes, uint64_t offset);
uint32_t bytes_u32(Bytes bytes, uint64_t offset);
uint64_t bytes_u64(Bytes bytes, uint64_t offset);

#endif
