#include "plan/plan.h"

#include "journal/setting.h"
#include "os/digest.h"
#include "os/failure.h"

static bool is_planned(const Plan *plan, const char *path) {
    EACH (const Step, step, plan->change.steps) {
        if (path_equal(step->path, path)) {
            return true;
        }
    }
    return false;
}

static void append(Plan *plan, Step value) {
    Step *step = NEW(plan->ctx, Step);
    *step = value;
    list_add(plan->ctx, &plan->change.steps, step);
}

static bool plan_folder(Plan *plan, const char *path) {
    Context *ctx = plan->ctx;
    FileKind kind = os_stat(ctx, path).kind;
    if (kind == FILE_FOLDER || is_planned(plan, path)) {
        return true;
    }
    if (kind == FILE_UNKNOWN) {
        return fail_because(ctx, CAUSE_NO_PERMISSION, "examine", path, "permission denied");
    }
    if (os_lstat(ctx, path).kind != FILE_ABSENT || path_equal(path, path_parent(ctx, path))) {
        return fail(ctx, "path-blocked", "move it away, then run the command again",
                    "\"%s\" should be a folder, but is not", path);
    }
    if (!plan_folder(plan, path_parent(ctx, path))) {
        return false;
    }
    append(plan, (Step){.path = path, .after = {.kind = NODE_FOLDER}});
    return true;
}

static bool plan_step(Plan *plan, Step step) {
    Context *ctx = plan->ctx;
    if (is_planned(plan, step.path)) {
        return true;
    }
    if (step.after.kind != NODE_ABSENT && !plan_folder(plan, path_parent(ctx, step.path))) {
        return false;
    }
    if (!node_read(ctx, step.path, false, &step.before)) {
        return false;
    }
    if (step.before.kind == NODE_FOLDER || step.before.kind == NODE_OTHER) {
        return fail(ctx, "path-blocked", "move it away, then run the command again",
                    "\"%s\" should be a file, but is not", step.path);
    }
    if (!node_equal(step.before, step.after)) {
        append(plan, step);
    }
    return true;
}

bool plan_stored_file(Plan *plan, const char *path, const PackageFile *file, bool in_own_folder) {
    if (file->link) {
        return plan_step(plan, (Step){.path = path, .after = {.kind = NODE_LINK, .identity = file->link}});
    }
    return plan_step(plan, (Step){.path = path,
                                  .after = {NODE_FILE, file->sha256, file->size},
                                  .source = file->path,
                                  .mode = package_file_mode(file),
                                  .may_hard_link = in_own_folder && plan->may_hard_link});
}

bool plan_content(Plan *plan, const char *path, Bytes content) {
    return plan_step(plan, (Step){.path = path,
                                  .after = {NODE_FILE, hash_bytes(plan->ctx, content), content.size},
                                  .content = content,
                                  .mode = MODE_DATA});
}

bool plan_setting(Plan *plan, const char *path, Node after) {
    Step step = {.path = path, .after = after};
    if (!(is_registry_path(path) || plan_folder(plan, path_parent(plan->ctx, path))) ||
        !setting_read(plan->ctx, path, &step.before)) {
        return false;
    }
    if (!node_equal(step.before, after) && !is_planned(plan, path)) {
        append(plan, step);
    }
    return true;
}

bool plan_removal(Plan *plan, const char *path) {
    return plan_step(plan, (Step){.path = path});
}

static bool plan_tree(Plan *plan, const Release *release, const char *staged) {
    Step step = {.path = release->folder, .source = staged};
    if (!node_read(plan->ctx, step.path, true, &step.before) ||
        (staged && !node_read(plan->ctx, staged, true, &step.after))) {
        return false;
    }
    if (step.before.kind != NODE_ABSENT && step.before.kind != NODE_TREE) {
        return fail(plan->ctx, "path-blocked", "move it away, then run the command again",
                    "\"%s\" should be a folder, but is not", step.path);
    }
    (staged ? &step.after : &step.before)->size = release->size;
    append(plan, step);
    // The store's steps come before all others.
    List steps = plan->change.steps;
    plan->change.steps = list_with(plan->ctx, list_without(plan->ctx, steps, steps.count - 1), 0, list_last(steps));
    return true;
}

bool plan_storing(Plan *plan, const Release *release) {
    return !release->staged || is_planned(plan, release->folder) || plan_tree(plan, release, release->staged);
}

bool plan_unstoring(Plan *plan, const Release *release) {
    return plan_tree(plan, release, NULL);
}

size_t plan_displaced_count(const Plan *plan) {
    size_t count = 0;
    EACH (const Step, step, plan->change.steps) {
        count += step->before.kind != NODE_ABSENT;
    }
    return count;
}
