#include "diagnosis/survey/copies.h"

#include "core/catalog/parts.h"
#include "core/catalog/releases.h"

#include <string.h>

#define LIBRARY_NAMES "cudnn*64_#*.dll|libcudnn*.so.#*"

Version cudnn_file_version(Machine *machine, const char *path) {
    Version version = machine_binary(machine, path)->cudnn;
    if (version.count) {
        return version;
    }
    const char *name = path_name(machine_real_path(machine, path));
    // auditwheel puts a hash in the name: libcudnn-74a4c495.so.9.1.0
    return version_parse(str_or(str_after(name, ".so."), str_after(str_lower(machine->ctx, path_name(path)), "64_")));
}

const char *header_beside(Machine *machine, const char *folder, Version *version) {
    Context *ctx = machine->ctx;
    // bin\12.8\x64 goes with include\12.8, and /usr/lib/x86_64-linux-gnu with /usr/include/x86_64-linux-gnu.
    const char *variant = "";
    const char *root = folder;
    for (int up = 0; up < 2 && !str_match(path_name(root), "bin|lib|lib64"); up++) {
        if (!str_match(path_name(root), "x64|arm64|##.#|*-linux-gnu")) {
            return NULL;
        }
        if (!str_match(path_name(root), "x64|arm64")) {
            variant = path_name(root);
        }
        root = path_parent(ctx, root);
    }
    const char *include = path_join(ctx, path_join(ctx, path_parent(ctx, root), "include"), variant);
    EACH (const char, pattern, str_split(ctx, "cudnn_version.h cudnn.h cudnn_version_v#.h", " ")) {
        EACH (const char, header, machine_find(machine, include, pattern)) {
            *version = header_version(
                ctx, str_join(ctx,
                              machine_lines(machine, header,
                                            "*define*CUDNN_MAJOR*|*define*CUDNN_MINOR*|*define*CUDNN_PATCHLEVEL*"),
                              "\n"));
            if (version->count) {
                return header;
            }
        }
    }
    return NULL;
}

static Version copy_cuda(Machine *machine, const Copy *copy) {
    Version cuda = {0};
    for (size_t i = 0; i < copy->paths.count && cuda.count < 2; i++) {
        const char *path = list_at(copy->paths, i);
        const Binary *binary = machine_binary(machine, path);
        if (binary->cuda.count) {
            cuda = binary->cuda;
        }
        if (!cuda.count) {
            cuda = cuda_from_library_names(binary->imports);
        }
        if (!cuda.count && str_match(list_at(copy->parts, i), "adv|ops_infer|engines_precompiled")) {
            cuda = cuda_from_library_names(machine_named_libraries(machine, path));
        }
    }
    return release_variant(machine->ctx, copy->version, cuda);
}

static void describe(Machine *machine, Copy *copy) {
    copy->version = (Version){1, {copy->major}};
    EACH (const char, path, copy->paths) {
        Version version = cudnn_file_version(machine, path);
        if (version.count > copy->version.count && !version_conflicts(version, copy->version)) {
            copy->version = version;
        }
    }
    Version declared = {0};
    if (copy->version.count < 3 && header_beside(machine, copy->folder, &declared) &&
        version_agrees(declared, copy->version)) {
        copy->version = declared;
    }
    copy->cuda = copy_cuda(machine, copy);
    copy->missing = missing_parts(machine->ctx, copy->version, copy->parts);
}

List copies_in(Machine *machine, const char *folder) {
    Context *ctx = machine->ctx;
    List copies = {0};
    EACH (const char, path, machine_find(machine, folder, LIBRARY_NAMES)) {
        PartName name = part_name_parse(ctx, path_name(path));
        if (name.role != ROLE_LIBRARY || !machine_is_file(machine, path)) {
            continue;
        }
        Copy *copy = NULL;
        EACH (Copy, other, copies) {
            copy = other->major == name.version.part[0] ? other : copy;
        }
        if (!copy) {
            copy = NEW(ctx, Copy);
            *copy = (Copy){.folder = folder, .major = name.version.part[0]};
            list_add(ctx, &copies, copy);
        }
        // Names are sorted, so .so.9 comes before .so.9.5.0.
        if (str_in(copy->parts, name.part)) {
            continue;
        }
        list_add(ctx, &copy->parts, name.part);
        list_add(ctx, &copy->paths, path);
    }
    EACH (Copy, copy, copies) {
        describe(machine, copy);
    }
    return copies;
}

const Copy *copy_in(Machine *machine, const char *folder, int major) {
    EACH (const Copy, copy, copies_in(machine, folder)) {
        if (copy->major == major) {
            return copy;
        }
    }
    return NULL;
}

const Copy *copy_bundled_by_torch(Machine *machine, const Python *python, int major) {
    const char *libraries = python_find(machine, python, "torch/lib");
    const Copy *copy = copy_in(machine, libraries, major);
    // On Linux, a CUDA build's own copy is the one that it has pip install.
    if (copy || python->platform.system == SYSTEM_WINDOWS ||
        !machine_lines(machine, python_find(machine, python, "torch/version.py"), "cuda*=*#.#*").count) {
        return copy;
    }
    return copy_in(machine, python_find(machine, python, "nvidia/cudnn/lib"), major);
}

static Owner place_owner(Machine *machine, const char *folder, List toolkits) {
    Context *ctx = machine->ctx;
    const char *slashed = str_replace(ctx, folder, "\\", "/");
    if (str_match(slashed, "*/" HOOK_PACKAGE "/cudnn#*")) {
        return (Owner){.kind = OWNER_HOOK};
    }
    EACH (const Row, row, table_rows(ctx, "owners.tsv")) {
        if (str_match(slashed, cell(row, "folder"))) {
            return (Owner){.kind = OWNER_LISTED, .row = row};
        }
    }
    if (machine_find(machine, path_parent(ctx, folder), "conda-meta").count) {
        return (Owner){.kind = OWNER_CONDA};
    }
    const Toolkit *toolkit = toolkit_holding(machine, toolkits, folder);
    return (Owner){.kind = toolkit ? OWNER_TOOLKIT : OWNER_UNKNOWN, .toolkit = toolkit};
}

static Owner owner_of(Machine *machine, const Copy *copy, List toolkits) {
    if (path_is_inside(copy->folder, machine_store(machine))) {
        return (Owner){.kind = OWNER_STORE};
    }

    Owner owner = place_owner(machine, copy->folder, toolkits);
    EACH (const char, front, machine_placed_fronts(machine)) {
        owner.placed |= path_in(copy->paths, front);
    }
    return owner;
}

const char *owner_name(Context *ctx, Owner owner) {
    const char *name = NULL;
    switch (owner.kind) {
    case OWNER_UNKNOWN:
        return owner.placed ? "cudnnctl" : "unknown";
    case OWNER_STORE:
        return N_("cudnnctl's store");
    case OWNER_HOOK:
        return "cudnnctl";
    case OWNER_CONDA:
        name = "conda";
        break;
    case OWNER_TOOLKIT:
        name =
            str_format(ctx, "CUDA %s toolkit", str_or(version_text(ctx, version_cut(owner.toolkit->version, 2)), "?"));
        break;
    case OWNER_LISTED:
        name = cell(owner.row, "owner");
        break;
    }
    return owner.placed ? str_format(ctx, "%s, placed by cudnnctl", name) : name;
}

List survey_copies(Machine *machine, List folders, List toolkits) {
    Context *ctx = machine->ctx;
    List copies = {0};
    List seen = {0};
    EACH (const char, folder, folders) {
        if (!machine_find(machine, folder, LIBRARY_NAMES).count || path_in(seen, machine_real_path(machine, folder))) {
            continue;
        }
        list_add(ctx, &seen, machine_real_path(machine, folder));
        EACH (Copy, copy, copies_in(machine, folder)) {
            copy->owner = owner_of(machine, copy, toolkits);
            list_add(ctx, &copies, copy);
        }
    }
    return copies;
}
