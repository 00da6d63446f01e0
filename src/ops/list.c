#include "ops/changing.h"
#include "ops/describe.h"

static bool list_releases(Operation *op) {
    Context *ctx = op->ctx;
    const Home *home = operation_home(op);
    if (!home) {
        return false;
    }
    List placements = standing_placements(ctx, all_changes(ctx));
    put_text(op->result, "store", home->store);
    json_t *versions = put_array(op->result, "versions");
    EACH (const Release, release, store_releases(ctx, home->store)) {
        json_t *record = describe_release(ctx, release);
        json_array_append_new(versions, record);
        put_text(record, "problem",
                 release_is_whole(ctx, release, false) ? NULL
                                                       : str_or(release->problem, "a file is missing or has changed"));
        json_t *uses = put_array(record, "used_by");
        EACH (const Change, change, placements) {
            if (!str_equal(change->placement.release, release->id)) {
                continue;
            }
            json_t *use = append_object(uses);
            put_text(use, "kind", change->placement.kind);
            put_text(use, "path", change->placement.folder);
            put_text(use, "change", change->id);
        }
    }
    return true;
}

cudnnctl_result *cudnnctl_list(const cudnnctl_request *request) {
    return operation_run(request, list_releases);
}
