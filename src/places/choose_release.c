#include "places/choose_release.h"

#include "core/catalog/releases.h"
#include "core/os/system.h"
#include "diagnosis/report.h"
#include "journal/records/trust.h"
#include "places/apply.h"
#include "releases/store/manifest.h"
#include "releases/store/store.h"

static const char *ids_of(Context *ctx, ReleaseList releases) {
    StringList ids = {0};
    EACH (const Release, release, releases) {
        list_add(ctx, &ids, release->id);
    }
    return str_join(ctx, ids, ", ");
}

static int by_completeness(const void *a, const void *b) {
    const Release *first = *(Release *const *)a;
    const Release *second = *(Release *const *)b;
    size_t first_count = first->source.ingredients.count;
    size_t second_count = second->source.ingredients.count;
    if (first_count != second_count) {
        return first_count > second_count ? 1 : -1;
    }
    return version_compare(first->build.cuda, second->build.cuda);
}

// What fix has stored may be a library or two, so the fullest copy is the best, and a toolkit is fuller than any.
static ReleaseList with_toolkits(Operation *op, ReleaseList stored, Version version) {
    Context *ctx = op->ctx;
    list_sort(stored, by_completeness);
    EACH (const Toolkit, toolkit, survey_toolkits(operation_machine(op))) {
        Release *release =
            release_of_toolkit(ctx, toolkit->version, toolkit->platform, toolkit->root, toolkit->library_folder);
        bool is_stored = path_is_inside(toolkit->root, machine_store(operation_machine(op))) ||
                         path_is_inside(toolkit->root, machine_home(ctx)->store);
        if (version_agrees(toolkit->version, version) && !is_stored) {
            list_add(ctx, &stored, release);
        }
    }
    return stored;
}

// The folder of a whole cuDNN of that version that is on this computer already, or NULL.
static const char *folder_to_install_from(Operation *op, Version version) {
    Context *ctx = op->ctx;
    EACH (const Copy, copy, survey_take(operation_machine(op), NEW(ctx, Target), SURVEY_WITHOUT_DRIVER)->copies) {
        if (copy->missing.count || copy->version.count < 2 || !version_agrees(copy->version, version)) {
            continue;
        }
        if (str_match(path_name(copy->folder), "bin|lib|lib64")) {
            return path_parent(ctx, copy->folder);
        }
        return copy->folder;
    }
    return NULL;
}

// VERSION and --cuda.
typedef struct {
    const char *word;
    Version version, cuda;
    bool is_cuda;
} Wanted;

static const char *way_to_get(Operation *op, const Wanted *wanted) {
    Context *ctx = op->ctx;
    if (!wanted->version.count) {
        return _("name a version, as `cudnnctl list` shows them");
    }
    if (!wanted->is_cuda) {
        const char *folder = folder_to_install_from(op, wanted->version);
        if (folder) {
            return str_format(ctx, _("store this computer's copy with: cudnnctl install %s"),
                              shell_quote(ctx, os_platform().system, folder));
        }
    }
    return str_format(ctx, _("get it with: cudnnctl install %s"), wanted->word);
}

static bool fail_not_stored(Operation *op, const char *store, const Wanted *wanted) {
    Context *ctx = op->ctx;
    ReleaseList stored = store_releases(ctx, store);
    const char *hint = way_to_get(op, wanted);
    if (stored.count) {
        // TRANSLATORS: a sentence of advice, and a list of releases
        hint = str_format(ctx, _("%s; stored now: %s"), hint, ids_of(ctx, stored));
    }

    const char *cuda = version_text(ctx, wanted->cuda);
    if (wanted->is_cuda && cuda) {
        return fail(ctx, ERR_NOT_STORED, hint, _("%s for CUDA %s is not installed"), wanted->word, cuda);
    }
    if (wanted->is_cuda) {
        return fail(ctx, ERR_NOT_STORED, hint, _("%s is not installed"), wanted->word);
    }
    if (cuda) {
        return fail(ctx, ERR_NOT_STORED, hint, _("cuDNN %s for CUDA %s is not in the store"), wanted->word, cuda);
    }
    return fail(ctx, ERR_NOT_STORED, hint, _("cuDNN %s is not in the store"), wanted->word);
}

ReleaseList matching_releases(Operation *op, const char *store, const char *word, Version cuda) {
    Context *ctx = op->ctx;
    ReleaseList releases = store_matching(ctx, store, word, cuda_series(cuda));
    if (!releases.count) {
        releases = store_matching(ctx, machine_home(ctx)->store, word, cuda_series(cuda));
    }

    bool is_cuda;
    Version version = wanted_version(ctx, word, &is_cuda);
    if (is_cuda && version.count) {
        return with_toolkits(op, releases, version);
    }
    return releases;
}

ReleaseList find_releases(Operation *op, const char *store, const char *word) {
    Context *ctx = op->ctx;
    Wanted wanted = {0};
    if (!word || !cuda_option(op, &wanted.cuda)) {
        return (ReleaseList){0};
    }
    wanted.word = str_trim(ctx, word);
    wanted.version = wanted_version(ctx, wanted.word, &wanted.is_cuda);

    ReleaseList releases = matching_releases(op, store, wanted.word, wanted.cuda);
    if (!releases.count) {
        fail_not_stored(op, store, &wanted);
    }
    return releases;
}

bool check_release_trusted(Context *ctx, const Release *release, Writers allowed) {
    if (release->kind == RELEASE_TOOLKIT) {
        return true;
    }
    if (!os_is_administrator() && !path_is_inside(release->folder, machine_home(ctx)->store)) {
        return true;
    }

    const char *const paths[] = {path_parent(ctx, release->folder), release->folder,
                                 path_join(ctx, release->folder, MANIFEST_NAME), release_library_folder(ctx, release)};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (!check_writers(ctx, paths[i], allowed)) {
            return false;
        }
    }
    return true;
}

bool check_as_offered(Context *ctx, const Release *release, const char *fingerprint) {
    if (!fingerprint) {
        return check_release_trusted(ctx, release, WRITERS_THIS_USER);
    }
    if (!check_release_trusted(ctx, release, WRITERS_ITS_OWNER)) {
        return false;
    }

    bool same = *fingerprint && str_starts(release_fingerprint(ctx, release), fingerprint);
    EACH (const PackageFile, file, release->files) {
        if (!file->link && !path_is_inside(os_real_path(ctx, file->path), os_real_path(ctx, release->folder))) {
            same = false;
        }
    }
    if (!same) {
        return fail(ctx, ERR_STORE_DAMAGED, _("install it again, which replaces the stored copy"),
                    _("\"%s\" changed while cudnnctl was working"), release->folder);
    }
    return true;
}

bool check_stored_copy(Context *ctx, const Release *release, Scrutiny scrutiny) {
    if (release_is_whole(ctx, release, scrutiny)) {
        return true;
    }
    return fail(ctx, ERR_STORE_DAMAGED, _("install it again, which replaces the stored copy"),
                _("the stored copy \"%s\" cannot be used: %s"), release->folder,
                str_or(release->problem, _("a file is missing or has changed")));
}

static bool build_fits(Context *ctx, const BuildId *build, const Survey *survey) {
    if (!platform_equal(build->platform, survey->target->platform)) {
        return false;
    }
    if (build->is_cuda) {
        return true;
    }
    return release_fit(ctx, build->cudnn, build->cuda, placement_cuda(survey, build->cudnn.part[0])) != FIT_NO;
}

const BuildId *choose_build(Operation *op, BuildIdList builds, const Survey *survey) {
    Context *ctx = op->ctx;
    BuildIdList fitting = {0};
    EACH (const BuildId, build, builds) {
        if (!survey || build_fits(ctx, build, survey)) {
            list_add(ctx, &fitting, build);
        }
    }
    // When none fits, planning for the newest says why.
    if (!fitting.count) {
        return list_last(builds);
    }

    const BuildId *newest = list_last(fitting);
    EACH (const BuildId, other, fitting) {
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

const Release *choose_release(Operation *op, ReleaseList releases, const Survey *survey) {
    const BuildId *chosen = choose_build(op, release_builds(op->ctx, releases), survey);
    EACH (const Release, release, releases) {
        if (&release->build == chosen) {
            return release;
        }
    }
    return NULL;
}

const Release *choose_release_to_remove(Operation *op, const char *store, const char *word) {
    Context *ctx = op->ctx;
    ReleaseList releases = find_releases(op, store, word);
    if (!releases.count) {
        return NULL;
    }

    // Toolkits come last.
    const Release *first = list_at(releases, 0);
    const Release *second = list_at(releases, 1);
    if (first->kind == RELEASE_TOOLKIT) {
        fail(ctx, ERR_NOT_STORED, _("uninstall it as you installed it"),
             _("\"%s\" is a toolkit that cudnnctl did not install"), first->folder);
        return NULL;
    }
    if (!second || second->kind == RELEASE_TOOLKIT) {
        return first;
    }

    size_t stored = 0;
    EACH (const Release, release, releases) {
        stored += release->kind != RELEASE_TOOLKIT;
    }
    fail(ctx, ERR_SEVERAL_RELEASES,
         str_format(ctx, _("name one as `cudnnctl list` does, for example: cudnnctl remove %s"), first->id),
         P_("%zu stored release matches \"%s\"", "%zu stored releases match \"%s\"", stored), stored, word);
    return NULL;
}
