#include "workflow/choosing.h"

#include "catalog/releases.h"
#include "journal/trust.h"
#include "project/pin.h"
#include "store/manifest.h"
#include "workflow/changing.h"

bool find_places(Operation *op, Machine *machine, List *targets) {
    Context *ctx = op->ctx;
    const char *toolkit = option(op, "toolkit");
    const char *path = option(op, "for");
    if ((path != NULL) + (toolkit != NULL) + (option(op, "user") != NULL) + (option(op, "machine") != NULL) > 1) {
        return fail(ctx, "usage", "give one of them", "--for, --toolkit, --user and --machine are different places");
    }
    if ((path && !*path) || (toolkit && !*toolkit)) {
        return fail(ctx, "usage", "check the variable that you put there", "the place is empty");
    }
    if (path) {
        *targets = list_of(ctx, target_find(machine, path, typed_path(op, path)));
    }
    EACH (const Toolkit, found, toolkit ? toolkits_meant(machine, toolkit, typed_path(op, toolkit)) : (List){0}) {
        list_add(ctx, targets, target_of_toolkit(ctx, found));
    }
    return !ctx->error.code;
}

static const char *place_label(Context *ctx, const Target *target) {
    return str_format(ctx, "%s at %s", target_label(ctx, target), target->path);
}

static bool suits(Context *ctx, const Target *target, const Release *release) {
    return platform_equal(target->platform, release->platform) &&
           (!target->toolkit ||
            release_fit(ctx, release->cudnn, release->cuda, version_cut(target->toolkit->version, 2)) != FIT_NO);
}

static int ask_among(Operation *op, const char *text, List labels) {
    json_t *question = new_question(op, text);
    put(question, "choices", json_texts(labels));
    return option(op, "yes") ? -1 : ask_user(op, question);
}

const Target *choose_place(Operation *op, List targets, List releases) {
    Context *ctx = op->ctx;
    if (targets.count < 2) {
        return list_at(targets, 0);
    }
    List fitting = {0};
    List labels = {0};
    EACH (const Target, target, targets) {
        bool fits = false;
        EACH (const Release, release, releases) {
            fits |= suits(ctx, target, release);
        }
        list_add(ctx, &fitting, fits ? target : NULL);
        list_add(ctx, &labels, fits ? place_label(ctx, target) : NULL);
    }
    // When none fits, planning for the newest says why.
    if (fitting.count < 2) {
        return list_last(fitting.count ? fitting : targets);
    }
    const Target *chosen = list_at(fitting, (size_t)ask_among(op, "Which toolkit?", labels));
    if (!chosen) {
        fail(ctx, "several-toolkits", "choose one with --toolkit VERSION or --toolkit FOLDER",
             "several toolkits suit this cuDNN: %s", str_join(ctx, labels, "; "));
    }
    return chosen;
}

const Target *suggest_place(Operation *op, Machine *machine, const Release *release) {
    Context *ctx = op->ctx;
    if (!can_ask(op) || option(op, "yes") || option(op, "dry-run") || option(op, "user") || option(op, "machine")) {
        return NULL;
    }
    // The narrowest place first: one environment cannot break another.
    const Target *current = target_find(machine, NULL, NULL);
    bool environment = current->python && !str_equal(current->python->kind, "system") &&
                       !framework_bundling(machine, survey_frameworks(machine, current), release->cudnn.part[0]);
    List places = list_of(ctx, environment && suits(ctx, current, release) ? current : NULL);
    List toolkits = survey_toolkits(machine);
    for (size_t i = toolkits.count; i-- > 0;) {
        const Target *target = target_of_toolkit(ctx, list_at(toolkits, i));
        list_add(ctx, &places, suits(ctx, target, release) ? target : NULL);
    }
    List labels = {0};
    EACH (const Target, place, places) {
        list_add(ctx, &labels, str_format(ctx, "%s%s", place_label(ctx, place), labels.count ? "" : " (recommended)"));
    }
    list_add(ctx, &labels, "nowhere yet: only store it");
    return places.count
               ? list_at(places, (size_t)ask_among(
                                     op, str_format(ctx, "Where should %s go?", release_label(ctx, release)), labels))
               : NULL;
}

static const char *ids_of(Context *ctx, List releases) {
    List ids = {0};
    EACH (const Release, release, releases) {
        list_add(ctx, &ids, release->id);
    }
    return str_join(ctx, ids, ", ");
}

static int by_completeness(const void *a, const void *b) {
    const Release *first = *(Release *const *)a;
    const Release *second = *(Release *const *)b;
    size_t counts[] = {first->ingredients.count, second->ingredients.count};
    return counts[0] != counts[1] ? (counts[0] > counts[1]) - (counts[0] < counts[1])
                                  : version_compare(first->cuda, second->cuda);
}

// What fix has stored may be a library or two, so the fullest copy is the best, and a toolkit is fuller than any.
static List with_toolkits(Operation *op, List stored, Version version) {
    Context *ctx = op->ctx;
    list_sort(stored, by_completeness);
    EACH (const Toolkit, toolkit, survey_toolkits(operation_machine(op))) {
        Release *release = NEW(ctx, Release);
        *release = (Release){.id = pin_word(ctx, (Version){0}, toolkit->version),
                             .folder = toolkit->root,
                             .is_cuda = true,
                             .cuda = toolkit->version,
                             .platform = toolkit->platform,
                             .toolkit_libraries = toolkit->library_folder};
        bool is_stored = path_is_inside(toolkit->root, machine_store(operation_machine(op))) ||
                         path_is_inside(toolkit->root, machine_home(ctx)->store);
        list_add(ctx, &stored, version_agrees(toolkit->version, version) && !is_stored ? release : NULL);
    }
    return stored;
}

List find_releases(Operation *op, const char *store, const char *wanted) {
    Context *ctx = op->ctx;
    Version cuda;
    if (!wanted || !cuda_option(op, &cuda)) {
        return (List){0};
    }
    bool is_cuda;
    wanted = str_trim(ctx, wanted);
    Version version = wanted_version(ctx, wanted, &is_cuda);
    List releases = store_matching(ctx, store, wanted, cuda_series(cuda));
    releases = releases.count ? releases : store_matching(ctx, machine_home(ctx)->store, wanted, cuda_series(cuda));
    releases = is_cuda && version.count ? with_toolkits(op, releases, version) : releases;
    if (!releases.count) {
        const char *stored = ids_of(ctx, store_releases(ctx, store));
        fail(ctx, "not-stored",
             str_format(ctx, "get it with: cudnnctl install %s%s%s", version.count ? wanted : "VERSION",
                        *stored ? "; stored now: " : "", stored),
             "%s%s%s%s is not %s", is_cuda ? "" : "cuDNN ", wanted, cuda.count ? " for CUDA " : "",
             str_or(version_text(ctx, cuda), ""), is_cuda ? "installed" : "in the store");
    }
    return releases;
}

bool check_release_trusted(Context *ctx, const Release *release, Writers allowed) {
    if (release->toolkit_libraries ||
        !(os_is_administrator() || path_is_inside(release->folder, machine_home(ctx)->store))) {
        return true;
    }
    return check_writers(ctx, path_parent(ctx, release->folder), allowed) &&
           check_writers(ctx, release->folder, allowed) &&
           check_writers(ctx, path_join(ctx, release->folder, MANIFEST_NAME), allowed) &&
           check_writers(ctx, release_library_folder(ctx, release), allowed);
}

bool check_stored_copy(Context *ctx, const Release *release, Scrutiny scrutiny) {
    return release_is_whole(ctx, release, scrutiny) ||
           fail(ctx, "store-damaged", "install it again, which replaces the stored copy",
                "the stored copy \"%s\" cannot be used: %s", release->folder,
                str_or(release->problem, "a file is missing or has changed"));
}

const Release *choose_release(Operation *op, List releases, const Survey *survey) {
    Context *ctx = op->ctx;
    List fitting = {0};
    EACH (const Release, release, survey ? releases : (List){0}) {
        Fit fit = release->is_cuda
                      ? FIT_UNKNOWN
                      : release_fit(ctx, release->cudnn, release->cuda, placement_cuda(survey, release->cudnn.part[0]));
        list_add(ctx, &fitting,
                 platform_equal(release->platform, survey->target->platform) && fit != FIT_NO ? release : NULL);
    }
    const Release *newest = list_last(fitting.count ? fitting : releases);
    EACH (const Release, other, fitting.count || survey ? fitting : releases) {
        if (version_conflicts(other->cuda, newest->cuda) && version_agrees(other->cudnn, newest->cudnn)) {
            fail(ctx, "several-variants",
                 str_format(ctx, "add --cuda %s or --cuda %s", version_text(ctx, other->cuda),
                            version_text(ctx, newest->cuda)),
                 "there are builds of cuDNN %s for more than one CUDA", version_text(ctx, newest->cudnn));
            return NULL;
        }
    }
    return newest;
}
