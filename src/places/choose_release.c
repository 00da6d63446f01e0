#include "places/choose_release.h"

#include "core/catalog/releases.h"
#include "core/os/system.h"
#include "diagnosis/report.h"
#include "journal/records/trust.h"
#include "places/apply.h"
#include "releases/store/manifest.h"
#include "releases/store/store.h"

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
    size_t counts[] = {first->source.ingredients.count, second->source.ingredients.count};
    return counts[0] != counts[1] ? (counts[0] > counts[1]) - (counts[0] < counts[1])
                                  : version_compare(first->build.cuda, second->build.cuda);
}

// What fix has stored may be a library or two, so the fullest copy is the best, and a toolkit is fuller than any.
static List with_toolkits(Operation *op, List stored, Version version) {
    Context *ctx = op->ctx;
    list_sort(stored, by_completeness);
    EACH (const Toolkit, toolkit, survey_toolkits(operation_machine(op))) {
        Release *release =
            release_of_toolkit(ctx, toolkit->version, toolkit->platform, toolkit->root, toolkit->library_folder);
        bool is_stored = path_is_inside(toolkit->root, machine_store(operation_machine(op))) ||
                         path_is_inside(toolkit->root, machine_home(ctx)->store);
        list_add(ctx, &stored, version_agrees(toolkit->version, version) && !is_stored ? release : NULL);
    }
    return stored;
}

static const char *way_to_get(Operation *op, const char *wanted, Version version, bool is_cuda) {
    Context *ctx = op->ctx;
    EACH (const Copy, copy,
          is_cuda || !version.count ? (List){0} : survey_take(operation_machine(op), NEW(ctx, Target), false)->copies) {
        if (!copy->missing.count && copy->version.count >= 2 && version_agrees(copy->version, version)) {
            const char *folder =
                str_match(path_name(copy->folder), "bin|lib|lib64") ? path_parent(ctx, copy->folder) : copy->folder;
            return str_format(ctx, _("store this computer's copy with: cudnnctl install %s"),
                              shell_quote(ctx, os_platform().system, folder));
        }
    }
    return version.count ? str_format(ctx, _("get it with: cudnnctl install %s"), wanted)
                         : _("name a version, as `cudnnctl list` shows them");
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
        fail(ctx, ERR_NOT_STORED,
             str_format(ctx, "%s%s%s", way_to_get(op, wanted, version, is_cuda), *stored ? _("; stored now: ") : "",
                        stored),
             _("%s%s%s%s is not %s"), is_cuda ? "" : "cuDNN ", wanted, cuda.count ? _(" for CUDA ") : "",
             str_or(version_text(ctx, cuda), ""), is_cuda ? _("installed") : _("in the store"));
    }
    return releases;
}

bool check_release_trusted(Context *ctx, const Release *release, Writers allowed) {
    if (release->kind == RELEASE_TOOLKIT ||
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
           fail(ctx, ERR_STORE_DAMAGED, _("install it again, which replaces the stored copy"),
                _("the stored copy \"%s\" cannot be used: %s"), release->folder,
                str_or(release->problem, _("a file is missing or has changed")));
}

const BuildId *choose_build(Operation *op, List builds, const Survey *survey) {
    Context *ctx = op->ctx;
    List fitting = {0};
    EACH (const BuildId, build, survey ? builds : (List){0}) {
        Fit fit = build->is_cuda
                      ? FIT_UNKNOWN
                      : release_fit(ctx, build->cudnn, build->cuda, placement_cuda(survey, build->cudnn.part[0]));
        list_add(ctx, &fitting,
                 platform_equal(build->platform, survey->target->platform) && fit != FIT_NO ? build : NULL);
    }
    const BuildId *newest = list_last(fitting.count ? fitting : builds);
    EACH (const BuildId, other, fitting.count || survey ? fitting : builds) {
        if (version_conflicts(other->cuda, newest->cuda) && version_agrees(other->cudnn, newest->cudnn)) {
            fail(ctx, ERR_SEVERAL_VARIANTS,
                 str_format(ctx, _("add --cuda %s or --cuda %s"), version_text(ctx, other->cuda),
                            version_text(ctx, newest->cuda)),
                 _("there are builds of cuDNN %s for more than one CUDA"), version_text(ctx, newest->cudnn));
            return NULL;
        }
    }
    return newest;
}

const Release *choose_release(Operation *op, List releases, const Survey *survey) {
    const BuildId *chosen = choose_build(op, release_builds(op->ctx, releases), survey);
    EACH (const Release, release, releases) {
        if (&release->build == chosen) {
            return release;
        }
    }
    return NULL;
}
