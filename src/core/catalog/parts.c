#include "core/catalog/parts.h"

#include <string.h>

// `stem` is "cudnn" or "cudnn_ops".
static const char *part_of(Context *ctx, const char *stem, size_t length) {
    const char *name = str_slice(ctx, stem, length);
    if (!str_match(name, "cudnn|cudnn_?*") || strchr(name, '.')) {
        return NULL;
    }
    return str_or(str_after(name, "_"), FRONT_PART);
}

static PartName library(System system, const char *part, const char *version, const char *after_version) {
    if (!part || !str_equal(version + strspn(version, "0123456789."), after_version)) {
        return (PartName){0};
    }
    return (PartName){ROLE_LIBRARY, system, part, version_parse(version)};
}

PartName part_name_parse(Context *ctx, const char *file_name) {
    if (!str_match(file_name, "cudnn*|libcudnn*") || str_match(file_name, "*cudnnctl*") || strlen(file_name) > 100) {
        return (PartName){0};
    }

    const char *name = str_lower(ctx, file_name);
    if (name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_.")]) {
        return (PartName){0};
    }
    if (str_match(name, "cudnn*64_#*.dll")) {
        const char *major = str_after(name, "64_");
        return library(SYSTEM_WINDOWS, part_of(ctx, name, (size_t)(major - 3 - name)), major, "dll");
    }
    if (str_match(name, "libcudnn*.so.#*")) {
        const char *version = str_after(name, ".so.");
        return library(SYSTEM_LINUX, part_of(ctx, name + 3, (size_t)(version - 7 - name)), version, "");
    }

    // cudnn-frontend and the samples are other products, whose headers may share the folder.
    if (str_match(name, "cudnn.h|cudnn_*.h") && !str_match(name, "cudnn_frontend*|cudnn_backend_base.h|cudnn_shim.h")) {
        return (PartName){.role = ROLE_HEADER};
    }
    if (str_match(name, "cudnn*.lib")) {
        return (PartName){.role = ROLE_LINKER_INPUT, .system = SYSTEM_WINDOWS};
    }
    if (str_match(name, "libcudnn*.a|libcudnn*.so")) {
        return (PartName){.role = ROLE_LINKER_INPUT, .system = SYSTEM_LINUX};
    }
    return (PartName){0};
}

const char *part_file_name(Context *ctx, System system, const char *part, int major) {
    const char *stem = "cudnn";
    if (!str_equal(part, FRONT_PART)) {
        stem = str_format(ctx, "cudnn_%s", part);
    }

    if (system == SYSTEM_WINDOWS) {
        return str_format(ctx, "%s64_%d.dll", stem, major);
    }
    return str_format(ctx, "lib%s.so.%d", stem, major);
}

RowList release_parts(Context *ctx, Version release) {
    // With only the major known, ask no more than its first release has.
    if (release.count == 1) {
        release.count = 2;
    }
    RowList parts = {0};
    EACH (const Row, row, table_rows(ctx, "cudnn_parts.tsv")) {
        if (version_in_range(release, cell(row, "releases"))) {
            list_add(ctx, &parts, row);
        }
    }
    return parts;
}

StringList missing_parts(Context *ctx, Version release, StringList present) {
    StringList missing = {0};
    bool jit_subset = release.part[0] >= 9;
    EACH (const Row, row, release_parts(ctx, release)) {
        bool here = str_in(present, cell(row, "part"));
        if (!here) {
            list_add(ctx, &missing, cell(row, "part"));
        }

        const char *in_jit = cell(row, "in_jit");
        if (in_jit && here != str_equal(in_jit, "yes")) {
            jit_subset = false;
        }
    }

    if (jit_subset) {
        return (StringList){0};
    }
    return missing;
}

Version header_version(Context *ctx, const char *text) {
    static const char *const macros[] = {"CUDNN_MAJOR", "CUDNN_MINOR", "CUDNN_PATCHLEVEL"};
    Version version = {0};
    EACH (const char, line, str_split(ctx, text, "\r\n")) {
        if (!str_after(line, "CUDNN_")) {
            continue;
        }

        StringList words = str_split(ctx, line, " \t#()");
        Version number = version_parse(list_at(words, 2));
        if (version.count < 3 && number.count && str_equal(list_at(words, 0), "define") &&
            str_equal(list_at(words, 1), macros[version.count])) {
            version.part[version.count++] = number.part[0];
        }
    }
    return version;
}

Version cuda_from_library_names(StringList names) {
    EACH (const char, name, names) {
        if (str_match(name, "cublas64_##.dll|cublasLt64_##.dll")) {
            return version_parse(str_after(name, "64_"));
        }
        if (str_match(name, "libcublas.so.##|libcublasLt.so.##")) {
            return version_find(name);
        }
    }
    return (Version){0};
}
