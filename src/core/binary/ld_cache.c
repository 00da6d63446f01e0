#include "core/binary/ld_cache.h"

enum { HEADER_SIZE = 48, ENTRY_SIZE = 24, OLD_HEADER_SIZE = 16, OLD_ENTRY_SIZE = 12 };

StringList ld_cache_find(Context *ctx, Bytes cache, const char *pattern, Arch arch) {
    static const uint32_t flags[] = {
        [ARCH_X86] = 0x0003, [ARCH_X86_64] = 0x0303, [ARCH_ARM64] = 0x0A03, [ARCH_PPC64LE] = 0x0503};
    // Before glibc 2.32 an older table comes first.
    if (bytes_start_with(cache, "ld.so-1.7.0", 11)) {
        cache = bytes_from(cache, (OLD_HEADER_SIZE + (uint64_t)bytes_u32(cache, 12) * OLD_ENTRY_SIZE + 7) / 8 * 8);
    }
    StringList paths = {0};
    if (!bytes_start_with(cache, "glibc-ld.so.cache1.1", 20)) {
        return paths;
    }
    Bytes entries = bytes_part(cache, HEADER_SIZE, (uint64_t)bytes_u32(cache, 20) * ENTRY_SIZE);
    for (size_t at = 0; at < entries.size; at += ENTRY_SIZE) {
        // Entries for particular processors are left out: NVIDIA ships none.
        if (bytes_u32(entries, at) == flags[arch] && !bytes_u64(entries, at + 16) &&
            str_match(bytes_string(cache, bytes_u32(entries, at + 4)), pattern)) {
            list_add(ctx, &paths, str_copy(ctx, bytes_string(cache, bytes_u32(entries, at + 8))));
        }
    }
    return paths;
}
