// Repairs in words.
#include "core/os/registry.h"
#include "diagnosis/rules/path_faults.h"
#include "repair/repairs.h"

static const char *origin_of(Context *ctx, const LibraryRepair *repair) {
    if (repair->path) {
        return str_format(ctx, _("from %s"), path_parent(ctx, repair->path));
    }
    return repair->release ? str_format(ctx, _("of the stored %s"), release_label(ctx, repair->release))
                           : str_format(ctx, _("of CUDA %s, downloaded"), version_text(ctx, cuda_series(repair->cuda)));
}

static bool have_same_origin(Context *ctx, const LibraryRepair *a, const LibraryRepair *b) {
    if (a->path || b->path) {
        return a->path && b->path && path_equal(path_parent(ctx, a->path), path_parent(ctx, b->path));
    }
    if (a->release || b->release) {
        return a->release == b->release;
    }
    return version_agrees(cuda_series(a->cuda), cuda_series(b->cuda));
}

static void describe_libraries(Context *ctx, List libraries, List *sentences) {
    EACH (const LibraryRepair, repair, libraries) {
        List names = {0};
        EACH (const LibraryRepair, other, libraries) {
            if (have_same_origin(ctx, repair, other)) {
                list_add(ctx, &names, other->name);
            }
        }
        str_add_once(ctx, sentences,
                     str_format(ctx, _("give it %s %s"), str_join(ctx, names, ", "), origin_of(ctx, repair)));
    }
}

List repairs_describe(const Repairs *repairs) {
    static const char *const path_verbs[] = {N_("drop the dead entry %s from the %s PATH"),
                                             N_("drop the repeated entry %s from the %s PATH"),
                                             N_("move %s to the front of the %s PATH"), N_("add %s to the %s PATH")};
    Context *ctx = repairs->survey->machine->ctx;
    List sentences = {0};
    EACH (const CudnnRepair, repair, repairs->cudnn) {
        const char *origin = repair->release ? _("from the store") : _("downloaded");
        list_add(ctx, &sentences,
                 str_format(ctx, _("give %s cuDNN %s, %s%s"),
                            repair->toolkit ? str_format(ctx, _("the toolkit %s, which other programs use too,"),
                                                         repair->toolkit->root)
                                            : _("it"),
                            version_text(ctx, repair->copy ? repair->copy->version : repair->version),
                            repair->copy ? _("from ") : origin, repair->copy ? repair->copy->folder : ""));
    }
    describe_libraries(ctx, repairs->libraries, &sentences);
    EACH (const char, folder, repairs->flattened) {
        list_add(ctx, &sentences, str_format(ctx, _("turn the copies in %s back into links"), folder));
    }
    for (size_t i = 0; i < repairs->link_paths.count; i++) {
        list_add(ctx, &sentences,
                 str_format(ctx, _("link %s to %s"), (char *)repairs->link_paths.items[i],
                            (char *)repairs->link_targets.items[i]));
    }
    EACH (const PathFault, fault, repairs->path_faults) {
        str_add_once(ctx, &sentences,
                     str_format(ctx, _(path_verbs[fault->fault]), fault->folder,
                                fault->owner == PATH_OF_USER ? _("user's") : _("machine's")));
    }
    return sentences;
}
