#include "places/place.h"

#include "diagnosis/report.h"
#include "journal/records/describe.h"
#include "journal/steps/change.h"
#include "places/apply.h"
#include "places/elevation.h"
#include "places/place_on_path.h"
#include "places/uses.h"
#include "releases/store/store.h"
#include "verify/verify.h"

static const char *summarise(Context *ctx, const Release *release, const Target *target) {
    if (!target) {
        return str_format(ctx, _("stored %s"), release_label(ctx, release));
    }
    return str_format(ctx, _("%s %s %s %s at %s"), release->staged ? _("installed") : _("placed"),
                      release_label(ctx, release), target->toolkit ? _("in the") : _("for the"),
                      target_label(ctx, target), target->path);
}

static List use_arguments(Operation *op, const Home *home, const Release *release, const Target *target) {
    Context *ctx = op->ctx;
    const char *const words[] = {"use", release->id, target->toolkit ? "--toolkit" : "--for", target->path,

                                 option(op, "replace-bundled") ? "--replace-bundled" : NULL};
    List arguments = {0};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        list_add(ctx, &arguments, words[i]);
    }
    list_add_all(ctx, &arguments, from_store_arguments(ctx, home, release));
    return arguments;
}

// Only the copying runs elevated: the archive has been read and stored by the user.
static bool place_elevated(Operation *op, const Home *home, const Release *release, const Target *target,
                           const Plan *placing, const char *storing_command) {
    Context *ctx = op->ctx;
    List arguments = use_arguments(op, home, release, target);
    Plan storing = {.ctx = ctx, .change.summary = RECORDED(summarise(ctx, release, NULL)), .notes = placing->notes};
    if (!offer_elevation(
            op, change_forbidden_folder(ctx, &placing->change), arguments, release->staged ? storing_command : NULL,
            _("or use a place that needs no such rights: --for a venv, or a program's folder of your own")) ||
        !plan_storing(&storing, release) || !carry_out(op, home, &storing, true) || !run_elevated(op, arguments)) {
        return false;
    }
    const Change *made = list_last(journal_outlines(ctx, &machine_home(ctx)->journal));
    put_text(op->result, "change", made ? made->id : NULL);
    put(op->result, "steps", describe_steps(placing->change.steps, FORWARDS));
    return true;
}

// Whether an earlier change that is still in effect gave the target this release, which was loaded then.
static bool is_switching_back(Context *ctx, const Home *home, const Release *release, const Plan *placing) {
    EACH (const Change, change, placing->change.id ? journal_outlines(ctx, &home->journal) : (List){0}) {
        EACH (const Placement, earlier,
              change_is_in_effect(change) && !str_equal(change->id, placing->change.id) ? change->placements
                                                                                        : (List){0}) {
            if (str_equal(earlier->release, release->id) && path_equal(earlier->folder, placing->change.target)) {
                return true;
            }
        }
    }
    return false;
}

static void verify_outcome(Operation *op, const Release *release, const Target *target, const Plan *placing,
                           Layer last_layer) {
    Context *ctx = op->ctx;
    Target *checked = NEW(ctx, Target);
    *checked = target ? *target : *target_of_stored(ctx, release_library_folder(ctx, release), release->build.platform);
    if (target && placing->needs_search_path) {
        checked->first_folder = target->folder;
    }
    // A venv may have gained its site-packages, and a portable Python its "import site".
    Machine *machine = operation_machine(op);
    if (checked->python) {
        checked->python = python_at(machine, str_or(checked->python->interpreter, checked->path));
    }
    const Placement *placement = list_at(placing->change.placements, 0);
    Verification verification = {.major = release->build.cudnn.part[0],
                                 .expected_front = placement ? placement->front : NULL,
                                 .last_layer = last_layer};
    Checks checks = verify_target(machine, checked, verification);
    put_verified(op->result, &checks);
    if (checks_grade(&checks) == GRADE_FAILED) {
        raise_status(op, CUDNNCTL_PROBLEM);
        add_note(op, _("the files stay in place; `cudnnctl undo` takes them back"));
    }
}

static bool place_for_target(Operation *op, const Home *home, const Release *release, const Survey *survey,
                             const char *storing_command, Plan *placing) {
    Context *ctx = op->ctx;
    const Target *target = survey ? survey->target : NULL;
    if (survey && !plan_placement(placing, survey, release, option(op, "replace-bundled") != NULL)) {
        return false;
    }
    if (target && !home->machine_wide && change_forbidden_folder(ctx, &placing->change)) {
        return place_elevated(op, home, release, target, placing, storing_command);
    }
    placing->change.summary = RECORDED(summarise(ctx, release, target));
    return plan_storing(placing, release) && carry_out(op, home, placing, false);
}

static bool is_in_use(Operation *op, const Release *release) {
    EACH (const Holding, holding, find_uses(operation_machine(op), all_changes(op->ctx), (List){0}).holdings) {
        if (holding_uses(holding, release)) {
            return true;
        }
    }
    return false;
}

bool store_and_place(Operation *op, const Home *home, const Release *release, const Survey *survey,
                     const char *storing_command) {
    Context *ctx = op->ctx;
    const Target *target = survey ? survey->target : NULL;
    bool on_path = option(op, "user") || option(op, "machine");
    Plan placing = {.ctx = ctx};
    if (!(on_path ? place_on_search_path(op, home, release, storing_command)
                  : place_for_target(op, home, release, survey, storing_command, &placing))) {
        return false;
    }
    put(op->result, "release", describe_release(ctx, release));
    put(op->result, "target", target ? describe_target(ctx, target) : json_null());
    if (!target && !on_path && !is_in_use(op, release)) {
        add_note(op, str_format(ctx, _("nothing uses it yet; place it with: cudnnctl use %s%s --for TARGET (or %s)"),
                                release->build.is_cuda ? "cuda@" : "", version_text(ctx, release_version(release)),
                                release->build.is_cuda ? "--user" : "--toolkit auto"));
    }
    // Foreign code is not run with administrator rights: the command that asked for them verifies.
    if (!option(op, "dry-run") && !home->machine_wide && !release->build.is_cuda && !option(op, "no-verify") &&
        !ctx_is_interrupted(ctx)) {
        // The same files in the same place have been loaded before.
        bool only_files = (!target && !on_path && !release->staged) ||
                          (!storing_command && is_switching_back(ctx, home, release, &placing));
        verify_outcome(op, release, target, &placing, only_files ? LAYER_FILES : LAYER_LOAD);
    }
    return true;
}
