#include "core/base/bytes.h"

#include <string.h>

enum { LONGEST_STRING = 64 * 1024 };

Bytes bytes_of(const char *text) {
    return (Bytes){(const unsigned char *)text, strlen(text)};
}

bool bytes_has(Bytes bytes, uint64_t offset, uint64_t size) {
    return offset <= bytes.size && size <= bytes.size - offset;
}

Bytes bytes_part(Bytes bytes, uint64_t offset, uint64_t size) {
    if (offset >= bytes.size) {
        return (Bytes){0};
    }
    uint64_t left = bytes.size - offset;
    return (Bytes){bytes.data + offset, (size_t)(size < left ? size : left)};
}

Bytes bytes_from(Bytes bytes, uint64_t offset) {
    return bytes_part(bytes, offset, UINT64_MAX);
}

bool bytes_start_with(Bytes bytes, const char *prefix, size_t length) {
    return bytes.data && bytes.size >= length && memcmp(bytes.data, prefix, length) == 0;
}

size_t bytes_find(Bytes bytes, size_t from, const char *needle, size_t length) {
    while (bytes.data && bytes_has(bytes, from, length)) {
        const unsigned char *hit = memchr(bytes.data + from, needle[0], bytes.size - from - length + 1);
        if (!hit) {
            break;
        }
        from = (size_t)(hit - bytes.data);
        if (memcmp(hit, needle, length) == 0) {
            return from;
        }
        from++;
    }
    return bytes.size;
}

const char *bytes_string(Bytes bytes, uint64_t offset) {
    Bytes rest = bytes_part(bytes, offset, LONGEST_STRING);
    return rest.data && memchr(rest.data, 0, rest.size) ? (const char *)rest.data : NULL;
}

char *bytes_hex(Context *ctx, Bytes bytes) {
    static const char digits[] = "0123456789abcdef";
    char *hex = ctx_alloc(ctx, bytes.size * 2 + 1);
    for (size_t i = 0; i < bytes.size; i++) {
        hex[2 * i] = digits[bytes.data[i] >> 4];
        hex[2 * i + 1] = digits[bytes.data[i] & 15];
    }
    return hex;
}

static uint64_t little_endian(Bytes bytes, uint64_t offset, size_t width) {
    uint64_t value = 0;
    if (bytes.data && bytes_has(bytes, offset, width)) {
        while (width--) {
            value = value << 8 | bytes.data[offset + width];
        }
    }
    return value;
}

uint8_t bytes_u8(Bytes bytes, uint64_t offset) {
    return (uint8_t)little_endian(bytes, offset, 1);
}

uint16_t bytes_u16(Bytes bytes, uint64_t offset) {
    return (uint16_t)little_endian(bytes, offset, 2);
}

uint32_t bytes_u32(Bytes bytes, uint64_t offset) {
    return (uint32_t)little_endian(bytes, offset, 4);
}

uint64_t bytes_u64(Bytes bytes, uint64_t offset) {
    return little_endian(bytes, offset, 8);
}
