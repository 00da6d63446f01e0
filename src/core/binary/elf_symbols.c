// Dynamic symbols and their versions.
#include "core/binary/elf_file.h"

enum { SYMBOL_SIZE = 24, BINDING_GLOBAL = 1, VERSION_INDEX = 0x7FFF, VERSION_WEAK = 2, MOST_VERSIONS = 4096 };

static Bytes symbol_at(const ElfFile *elf, uint64_t index) {
    return bytes_part(elf->symbols, index * SYMBOL_SIZE, SYMBOL_SIZE);
}

static const char *string_at(const ElfFile *elf, Bytes record, size_t offset) {
    return bytes_string(elf->strings, bytes_u32(record, offset));
}

// The next record of a chain whose link is at `offset`; empty after the last.
static Bytes follow(Bytes record, size_t offset) {
    uint32_t step = bytes_u32(record, offset);
    if (!step) {
        return (Bytes){0};
    }
    return bytes_from(record, step);
}

// With any index when `index` is 0. NVIDIA's libraries define their SONAME twice, under different indexes.
static bool defines_version(const ElfFile *elf, const char *name, unsigned index) {
    Bytes definition = elf->versions_defined;
    for (int i = 0; definition.size && i < MOST_VERSIONS; i++, definition = follow(definition, 16)) {
        if ((!index || index == bytes_u16(definition, 4)) &&
            str_equal(string_at(elf, follow(definition, 12), 0), name)) {
            return true;
        }
    }
    return false;
}

typedef struct {
    const char *library, *name;
    unsigned index;
    bool weak;
} NeededVersion;
typedef LIST_OF(NeededVersion) NeededVersionList;

static NeededVersionList needed_versions(Context *ctx, const ElfFile *elf) {
    NeededVersionList versions = {0};
    for (Bytes need = elf->versions_needed; need.size && versions.count < MOST_VERSIONS; need = follow(need, 12)) {
        for (Bytes item = follow(need, 8); item.size && versions.count < MOST_VERSIONS; item = follow(item, 12)) {
            NeededVersion *version = NEW(ctx, NeededVersion);
            *version = (NeededVersion){string_at(elf, need, 4), string_at(elf, item, 8),
                                       bytes_u16(item, 6) & VERSION_INDEX, bytes_u16(item, 4) & VERSION_WEAK};
            list_add(ctx, &versions, version);
        }
    }
    return versions;
}

static bool satisfies(const ElfFile *elf, uint64_t index, const ElfSymbol *wanted) {
    Bytes symbol = symbol_at(elf, index);
    if (!bytes_u16(symbol, 6) || !str_equal(string_at(elf, symbol, 0), wanted->name)) {
        return false;
    }
    // Indexes 0 and 1 mean unversioned, which suits any request.
    unsigned version = bytes_u16(elf->symbol_versions, index * 2) & VERSION_INDEX;
    return !wanted->version || version < 2 || defines_version(elf, wanted->version, version);
}

static uint64_t find_by_gnu_hash(const ElfFile *elf, const ElfSymbol *wanted) {
    uint32_t hash = 5381;
    for (const char *at = wanted->name; *at; at++) {
        hash = hash * 33 + (unsigned char)*at;
    }
    uint64_t bucket_count = bytes_u32(elf->gnu_hash, 0);
    uint64_t first = bytes_u32(elf->gnu_hash, 4);
    Bytes buckets = bytes_from(elf->gnu_hash, 16 + (uint64_t)bytes_u32(elf->gnu_hash, 8) * 8);
    Bytes chain = bytes_from(buckets, bucket_count * 4);
    uint64_t index = bucket_count ? bytes_u32(buckets, hash % bucket_count * 4) : 0;
    for (; index && index >= first && bytes_has(chain, (index - first) * 4, 4); index++) {
        uint32_t link = bytes_u32(chain, (index - first) * 4);
        if ((link | 1) == (hash | 1) && satisfies(elf, index, wanted)) {
            return index;
        }
        if (link & 1) {
            break;
        }
    }
    return 0;
}

static uint64_t find_by_sysv_hash(const ElfFile *elf, const ElfSymbol *wanted) {
    uint32_t hash = 0;
    for (const char *at = wanted->name; *at; at++) {
        hash = (hash << 4) + (unsigned char)*at;
        hash = (hash ^ (hash >> 24 & 0xF0)) & 0x0FFFFFFF;
    }
    uint64_t bucket_count = bytes_u32(elf->sysv_hash, 0);
    uint64_t index = bucket_count ? bytes_u32(elf->sysv_hash, 8 + hash % bucket_count * 4) : 0;
    for (size_t steps = 0; index && steps < elf->symbols.size / SYMBOL_SIZE; steps++) {
        if (satisfies(elf, index, wanted)) {
            return index;
        }
        index = bytes_u32(elf->sysv_hash, 8 + (bucket_count + index) * 4);
    }
    return 0;
}

static uint64_t find(const ElfFile *elf, const ElfSymbol *wanted) {
    if (elf->gnu_hash.size) {
        return find_by_gnu_hash(elf, wanted);
    }
    return find_by_sysv_hash(elf, wanted);
}

bool elf_defines(const ElfFile *elf, const ElfSymbol *symbol) {
    return find(elf, symbol) != 0;
}

Bytes elf_symbol_bytes(const ElfFile *elf, const char *name) {
    uint64_t index = find(elf, &(ElfSymbol){name, NULL});
    if (!index) {
        return (Bytes){0};
    }
    return elf_at(elf, bytes_u64(symbol_at(elf, index), 8));
}

// A GNU hash table puts the undefined symbols first, unless it is empty.
static uint64_t symbols_to_examine(const ElfFile *elf) {
    uint64_t count = elf->gnu_hash.size ? bytes_u32(elf->gnu_hash, 4) : bytes_u32(elf->sysv_hash, 4);
    if (count <= 1) {
        count = elf_section(elf, ".dynsym").size / SYMBOL_SIZE;
    }
    return count < elf->symbols.size / SYMBOL_SIZE ? count : elf->symbols.size / SYMBOL_SIZE;
}

ElfSymbolList elf_needed_symbols(Context *ctx, const ElfFile *elf, const char *pattern) {
    ElfSymbolList symbols = {0};
    NeededVersionList versions = needed_versions(ctx, elf);
    uint64_t count = symbols_to_examine(elf);
    for (uint64_t index = 1; index < count; index++) {
        Bytes symbol = symbol_at(elf, index);
        if (bytes_u16(symbol, 6) || bytes_u8(symbol, 4) >> 4 != BINDING_GLOBAL ||
            !str_match(string_at(elf, symbol, 0), pattern)) {
            continue;
        }
        ElfSymbol *needed = NEW(ctx, ElfSymbol);
        needed->name = str_copy(ctx, string_at(elf, symbol, 0));
        EACH (const NeededVersion, version, versions) {
            if (version->index == (bytes_u16(elf->symbol_versions, index * 2) & VERSION_INDEX)) {
                needed->version = str_copy(ctx, version->name);
            }
        }
        list_add(ctx, &symbols, needed);
    }
    return symbols;
}

const char *elf_missing_version(Context *ctx, Bytes importer, const char *name, Bytes provider) {
    ElfFile from;
    ElfFile to;
    // glibc only warns about a library that has no versions at all.
    if (elf_open(importer, &from) != BINARY_WHOLE || elf_open(provider, &to) != BINARY_WHOLE ||
        !to.versions_defined.size) {
        return NULL;
    }
    EACH (const NeededVersion, version, needed_versions(ctx, &from)) {
        if (str_equal(version->library, name) && !version->weak && !defines_version(&to, version->name, 0)) {
            return str_copy(ctx, version->name);
        }
    }
    return NULL;
}
