// From any of the layouts that archives come in to the one that the store uses.
#ifndef RELEASES_ARCHIVE_LAYOUT_H
#define RELEASES_ARCHIVE_LAYOUT_H

#include "releases/archive/package.h"

typedef struct {
    MemberList libraries, headers, linker_inputs; // members, one for each name
    const Member *licence;
} Layout;

// Libraries in one folder, for one system and major.
bool layout_same_set(const Member *a, const Member *b);
// The set that `library` is in, with the headers and import libraries nearest to it.
Layout layout_gather(Context *ctx, const Member *library, MemberList members);
// Windows: bin, include and lib/x64. Linux: lib, with its links, and include.
PackageFileList layout_files(Context *ctx, const Layout *layout, const Package *package);

#endif
