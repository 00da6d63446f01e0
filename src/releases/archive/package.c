#include "releases/archive/package.h"

#include "core/binary/binary.h"
#include "core/catalog/releases.h"
#include "releases/archive/layout.h"

#include <string.h>

#define GET_ANOTHER _("download the whole archive from NVIDIA again")

enum { LARGEST_TEXT = 1024 * 1024 };

static void set_fault(Package *package, ErrorCode code, const char *message) {
    if (!package->fault.code) {
        package->fault = (Error){code, message, GET_ANOTHER};
    }
}

static void learn_version(Context *ctx, Package *package, Version version, const char *file_name) {
    if (version_conflicts(version, package->build.cudnn)) {
        set_fault(package, ERR_MIXED_CUDNN_SUBLIBRARIES,
                  str_format(ctx, _("%s is from cuDNN %s, but other files are from %s"), file_name,
                             version_text(ctx, version), version_text(ctx, package->build.cudnn)));
    } else if (version.count > package->build.cudnn.count) {
        package->build.cudnn = version;
    }
}

static void learn_cuda(Context *ctx, Package *package, Version cuda, const char *file_name) {
    if (version_conflicts(version_cut(cuda, 1), package->build.cuda)) {
        set_fault(package, ERR_MIXED_CUDNN_SUBLIBRARIES,
                  str_format(ctx, _("%s is built for CUDA %d, but other files for CUDA %d"), file_name, cuda.part[0],
                             package->build.cuda.part[0]));
    } else if (cuda.count > package->build.cuda.count) {
        package->build.cuda = cuda;
    }
}

static const char *describe_bad_library(Context *ctx, const char *name, BinaryState state) {
    switch (state) {
    case BINARY_EMPTY:
        return str_format(ctx, _("%s is empty"), name);
    case BINARY_FOREIGN:
        return str_format(ctx, _("%s is not a library"), name);
    case BINARY_TRUNCATED:
        return str_format(ctx, _("%s is cut short"), name);
    default:
        return str_format(ctx, _("%s cannot be read"), name);
    }
}

static void examine_library(Context *ctx, Package *package, const Member *library) {
    Binary binary = {.state = BINARY_UNREADABLE};
    Bytes file;
    if (os_map(ctx, library->path, &file)) {
        binary_describe(ctx, file, &binary);
        learn_cuda(ctx, package, binary.cuda, library->name);
        learn_cuda(ctx, package, cuda_from_library_names(binary.imports), library->name);
        if (!package->build.cuda.count) {
            package->build.cuda = cuda_from_library_names(binary_named_libraries(ctx, file));
        }
        os_unmap(file);
    }
    if (binary_fault(&binary)) {
        set_fault(package, ERR_BAD_LIBRARY_FILE, describe_bad_library(ctx, library->name, binary.state));
        return;
    }

    if (!package->build.platform.arch) {
        package->build.platform.arch = binary.platform.arch;
    }
    if (!platform_equal(binary.platform, package->build.platform)) {
        set_fault(package, ERR_BAD_LIBRARY_FILE,
                  str_format(ctx, _("%s is for %s, but the rest is for %s"), library->name,
                             platform_label(binary.platform), platform_label(package->build.platform)));
    }
    learn_version(ctx, package, library->part.version, library->name);
    learn_version(ctx, package, binary.cudnn, library->name);
}

static void examine_texts(Context *ctx, Package *package, MemberList headers, MemberList members) {
    EACH (const Member, header, headers) {
        if (header->path && str_match(header->name, "cudnn.h|cudnn_v#.h|cudnn_version*.h")) {
            learn_version(ctx, package, header_version(ctx, read_text(ctx, header->path, LARGEST_TEXT)), header->name);
        }
    }
    EACH (const Member, member, members) {
        if (!member->path || !str_equal(member->name, "METADATA") ||
            !str_match(member->folder, "*nvidia_cudnn_cu*.dist-info")) {
            continue;
        }
        const char *metadata = read_text(ctx, member->path, LARGEST_TEXT);
        NameClaims wheel = {.cudnn = version_find(str_after(metadata, "\nVersion:")),
                            .cuda = version_find(str_after(metadata, "\nName:"))};
        package_refine(ctx, package, &wheel, BASIS_CONTENTS);
    }
}

static Package *describe(Context *ctx, const Member *first, MemberList members) {
    Package *package = NEW(ctx, Package);
    package->folder = first->folder;
    package->build.platform.system = first->part.system;
    package->build.cudnn = version_cut(first->part.version, 1);

    Layout layout = layout_gather(ctx, first, members);
    StringList parts = {0};
    EACH (const Member, library, layout.libraries) {
        examine_library(ctx, package, library);
        list_add(ctx, &parts, library->part.part);
    }
    examine_texts(ctx, package, layout.headers, members);

    StringList missing = {0};
    EACH (const char, part, missing_parts(ctx, package->build.cudnn, parts)) {
        list_add(ctx, &missing, part_file_name(ctx, first->part.system, part, package->build.cudnn.part[0]));
    }
    if (missing.count) {
        set_fault(package, ERR_INCOMPLETE_CUDNN, str_format(ctx, _("it lacks %s"), str_join(ctx, missing, ", ")));
    }

    package->cudnn_basis = BASIS_CONTENTS;
    package->cuda_basis = package->build.cuda.count ? BASIS_CONTENTS : BASIS_UNKNOWN;
    package->build.cuda = release_variant(ctx, package->build.cudnn, package->build.cuda);
    package->files = layout_files(ctx, &layout, package);
    return package;
}

static bool has_set_of(MemberList libraries, const Member *library) {
    EACH (const Member, other, libraries) {
        if (layout_same_set(other, library)) {
            return true;
        }
    }
    return false;
}

PackageList packages_find(Context *ctx, MemberList members) {
    MemberList leaders = {0}; // the first library of each set
    PackageList whole = {0};
    PackageList faulty = {0};
    EACH (const Member, member, members) {
        if (member->part.role != ROLE_LIBRARY || !member->path || has_set_of(leaders, member)) {
            continue;
        }
        list_add(ctx, &leaders, member);
        Package *package = describe(ctx, member, members);
        list_add(ctx, package->fault.code ? &faulty : &whole, package);
    }
    // A stray DLL beside a whole set does not spoil it.
    return whole.count ? whole : faulty;
}

void package_refine(Context *ctx, Package *package, const NameClaims *claims, Basis basis) {
    if (version_conflicts(claims->cudnn, package->build.cudnn) ||
        version_conflicts(version_cut(claims->cuda, 1), package->build.cuda)) {
        return;
    }
    if (claims->cudnn.count > package->build.cudnn.count) {
        // The contents of some releases lack only the build number.
        if (package->build.cudnn.count < 3) {
            package->cudnn_basis = basis;
        }
        package->build.cudnn = claims->cudnn;
    }
    Version variant = release_variant(ctx, package->build.cudnn, claims->cuda);
    if (variant.count > package->build.cuda.count) {
        package->build.cuda = variant;
        package->cuda_basis = basis;
    }
}

StringList package_disagreements(Context *ctx, const Package *package, const NameClaims *claims) {
    StringList sentences = {0};
    if (version_conflicts(claims->cudnn, package->build.cudnn)) {
        list_add(ctx, &sentences,
                 str_format(ctx, _("the name says cuDNN %s, but the contents are cuDNN %s"),
                            version_text(ctx, claims->cudnn), version_text(ctx, package->build.cudnn)));
    }
    if (version_conflicts(claims->cuda, package->build.cuda)) {
        list_add(ctx, &sentences,
                 str_format(ctx, _("the name says CUDA %s, but the contents are built for CUDA %s"),
                            version_text(ctx, claims->cuda), version_text(ctx, package->build.cuda)));
    }

    Platform claimed = package->build.platform;
    if (claims->platform.system) {
        claimed.system = claims->platform.system;
    }
    if (claims->platform.arch) {
        claimed.arch = claims->platform.arch;
    }
    if (package->build.platform.arch && !platform_equal(claimed, package->build.platform)) {
        list_add(ctx, &sentences,
                 str_format(ctx, _("the name says %s, but the contents are for %s"), platform_label(claimed),
                            platform_label(package->build.platform)));
    }
    return sentences;
}

size_t package_count(const Package *package, Role role) {
    size_t count = 0;
    EACH (const PackageFile, file, package->files) {
        count += file->role == role && !file->link;
    }
    return count;
}

const char *basis_name(Basis basis) {
    static const char *const names[] = {NULL, "contents", "hash", "name"};
    return names[basis];
}

unsigned package_file_mode(const PackageFile *file) {
    return file->role == ROLE_LIBRARY || str_match(file->relative, "bin/*|nvvm/bin/*") ? MODE_PROGRAM : MODE_DATA;
}
