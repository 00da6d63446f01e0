// Windows programs and DLLs.
#ifndef CORE_BINARY_PE_FILE_H
#define CORE_BINARY_PE_FILE_H

#include "core/binary/binary.h"

typedef struct {
    Bytes file, sections, directories;
    Arch arch;
    bool is_64_bit, is_library;
} PeFile;

bool pe_recognise(Bytes file);
BinaryState pe_open(Bytes file, PeFile *pe);
void pe_describe(Context *ctx, Bytes file, Binary *binary);
// From a relative virtual address to the end of its section.
Bytes pe_at(const PeFile *pe, uint32_t address);
Bytes pe_section(const PeFile *pe, const char *name);
// The address of an export, by name or as "#ordinal"; 0 when there is none.
uint32_t pe_export(const PeFile *pe, const char *name);
Linkage pe_link(Context *ctx, Bytes importer, const char *name, Bytes provider);
// The same check for one export.
Linkage pe_link_export(Context *ctx, Bytes provider, const char *name);

#endif
