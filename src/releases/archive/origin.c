#include "releases/archive/origin.h"

#include "core/catalog/releases.h"
#include "releases/archive/input.h"

#include <stdlib.h>

bool origin_find(Context *ctx, const Source *source, Origin *origin) {
    *origin = (Origin){0};
    if (source->format == FORMAT_FOLDER) {
        return true;
    }
    origin->sha256 = input_finish_hash(ctx, source);
    if (!origin->sha256) {
        return false;
    }
    const Row *same = official_by_hash(ctx, origin->sha256);
    origin->official = same ? same : official_by_name(ctx, path_name(source->path));
    if (origin->official) {
        origin->verdict = same ? VERDICT_NVIDIA : VERDICT_DIFFERS;
    }
    return true;
}

const char *verdict_name(Verdict verdict) {
    static const char *const names[] = {"unknown", "nvidia", "differs"};
    return names[verdict];
}

const char *origin_sentence(Context *ctx, const Source *source, const Origin *origin) {
    const char *file = cell(origin->official, "file");
    if (origin->verdict == VERDICT_NVIDIA) {
        return str_format(ctx, _("NVIDIA's bytes, the same as %s"), file);
    }
    if (origin->verdict == VERDICT_UNKNOWN) {
        return origin->sha256 ? _("no known hash: a repack or a newer release, so it cannot be shown to be NVIDIA's")
                              : _("no known hash: a folder cannot be shown to be NVIDIA's");
    }
    uint64_t size = strtoull(str_or(cell(origin->official, "size"), "0"), NULL, 10);
    const char *sizes =
        source->size < size && !str_equal(str_size(ctx, size), str_size(ctx, source->size))
            ? str_format(ctx, _(" (%s, against this file's %s)"), str_size(ctx, size), str_size(ctx, source->size))
            : "";
    return str_format(ctx, _("differs from NVIDIA's official %s%s: it has been repacked, damaged or altered"), file,
                      sizes);
}

NameClaims origin_claims(const Origin *origin) {
    return (NameClaims){.cudnn = version_parse(cell(origin->official, "cudnn")),
                        .cuda = version_parse(cell(origin->official, "cuda"))};
}
