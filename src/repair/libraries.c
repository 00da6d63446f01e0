// Which of CUDA's libraries have to be supplied, and from where on this computer.
#include "core/catalog/libraries.h"
#include "core/catalog/releases.h"
#include "repair/repairs.h"

static bool is_wanted_already(const Repairs *repairs, const LibraryRepair *wanted) {
    EACH (const LibraryRepair, repair, repairs->libraries) {
        if (str_equal_fold(repair->name, wanted->name) &&
            path_equal(str_or(repair->folder, ""), str_or(wanted->folder, ""))) {
            return true;
        }
    }
    return false;
}

// cuFFT's and cuRAND's names are the same in several majors, so their neighbours have to tell.
static bool is_of_series(const Survey *survey, const char *folder, Version cuda) {
    Context *ctx = survey->machine->ctx;
    bool any_agrees = false;
    StringList marks = machine_find(survey->machine, folder, "cudart64_*.dll|libcudart.so.*");
    EACH (const char, mark, marks) {
        any_agrees |= !version_conflicts(cuda_of_library(ctx, path_name(mark)), cuda_series(cuda));
    }
    return any_agrees || !marks.count;
}

static bool file_suits(const Survey *survey, const LibraryRepair *repair, const char *folder) {
    Machine *machine = survey->machine;
    Context *ctx = machine->ctx;
    const char *path = path_join(ctx, folder, repair->name);
    if (!is_fit_file(survey, path)) {
        return false;
    }

    const char *own_name = str_or(machine_binary(machine, path)->own_name, repair->name);
    bool is_renamed = version_conflicts(cuda_of_library(ctx, own_name), cuda_of_library(ctx, repair->name));
    if (is_renamed || path_equal(machine_real_path(machine, path), machine_real_path(machine, repair->unfit))) {
        return false;
    }
    return !cuda_component(repair->name) || is_of_series(survey, folder, repair->cuda);
}

static bool release_suits(const Survey *survey, const LibraryRepair *repair, const Release *release) {
    BuildId build = release->build;
    if (!build.is_cuda || !version_agrees(cuda_series(build.cuda), repair->cuda) ||
        !platform_equal(build.platform, survey->target->platform)) {
        return false;
    }
    return release_file(release, repair->name) && release_is_whole(survey->machine->ctx, release, BY_STAMP);
}

static void find_on_disk(const Survey *survey, LibraryRepair *repair, ReleaseList stored) {
    Nearness best = NEAR_UNUSABLE;
    EACH (const char, folder, survey->library_folders) {
        const char *path = path_join(survey->machine->ctx, folder, repair->name);
        if (file_suits(survey, repair, folder) && nearness_to_target(survey, path) > best) {
            repair->path = path;
            best = nearness_to_target(survey, path);
        }
    }

    if (repair->path) {
        return;
    }

    EACH (const Release, release, stored) {
        if (release_suits(survey, repair, release)) {
            repair->release = release;
        }
    }
}

// As the start-up hook, or a cuDNN beside the program, would find it: before any framework has prepared the way.
static bool is_reachable(const Survey *survey, const char *name) {
    return predict_lone_load(survey, name)->outcome == LOAD_DONE;
}

// Whether there is both a place for the library, and somewhere to get it.
static bool is_feasible(const Survey *survey, const LibraryRepair *repair) {
    const Target *target = survey->target;
    bool has_place = target->python || repair->folder || (survey->application && !repair->path);
    bool can_be_downloaded = repair->cuda.count && cell(component_row(survey->machine->ctx, repair->name), "archive");
    return has_place && (repair->path || can_be_downloaded);
}

// The repair for a component that `user` needs; it has no name when none is needed. It comes from the same folder where
// it can, since cuBLAS and cuBLASLt have to be of one release.
static LibraryRepair dependency_of(const Survey *survey, const LibraryRepair *user, const char *component) {
    Context *ctx = survey->machine->ctx;
    LibraryRepair needed = {.name = cuda_library_name(ctx, component, user->cuda, survey->target->platform.system),
                            .cuda = user->cuda,
                            .optional = user->optional || user->path,
                            .folder = user->folder};
    if (!user->path) {
        return needed;
    }

    const char *pattern = str_format(ctx, "%s64_#*.dll|%s_#*.dll|lib%s.so.#*", component, component, component);
    needed.path = list_at(machine_find(survey->machine, path_parent(ctx, user->path), pattern), 0);
    if (needed.path) {
        needed.name = path_name(needed.path);
    } else if (needed.name && is_reachable(survey, needed.name)) {
        needed.name = NULL;
    }
    return needed;
}

// Adds the repair if it can be made, and those for what the library needs.
static void want(Repairs *repairs, LibraryRepair wanted, ReleaseList stored) {
    const Survey *survey = repairs->survey;
    Context *ctx = survey->machine->ctx;
    if (!wanted.name || is_wanted_already(repairs, &wanted)) {
        return;
    }

    LibraryRepair *repair = NEW(ctx, LibraryRepair);
    *repair = wanted;
    if (!repair->path) {
        find_on_disk(survey, repair, stored);
    }

    bool is_in_place = repair->path && path_equal(path_parent(ctx, repair->path), repair->folder);
    if (is_in_place || !is_feasible(survey, repair)) {
        return;
    }

    list_add(ctx, &repairs->libraries, repair);
    EACH (const char, component, str_split(ctx, cell(component_row(ctx, repair->name), "needs"), " ")) {
        want(repairs, dependency_of(survey, repair, component), stored);
    }
}

static Version cuda_for(const Survey *survey, const Prediction *run, const Load *load) {
    Version named = cuda_of_library(survey->machine->ctx, load_name(load));
    Version used = prediction_cuda(survey, run, load_consumer(run, load));
    if (used.count && !version_conflicts(named, used)) {
        return used;
    }
    return named;
}

static bool serves_replaced_cudnn(const Repairs *repairs, const Load *load) {
    Context *ctx = repairs->survey->machine->ctx;
    const char *user = load->action->caller;
    if (load->importer) {
        user = load_name(load->importer);
    }

    EACH (const CudnnRepair, repair, repairs->cudnn) {
        if (user && version_agrees(loaded_part(ctx, user).version, repair->need.major)) {
            return true;
        }
    }
    return false;
}

static bool is_blamed(const Diagnosis *diagnosis, const Load *load) {
    EACH (const Finding, finding, diagnosis->findings.items) {
        // Another copy may lack the symbol too, while the wheel that is required has it.
        if (finding->wanted.package) {
            continue;
        }
        bool blames_file = finding->id == FINDING_NVJITLINK_SHADOWED || finding->id == FINDING_SYMBOL_MISSING ||
                           finding->id == FINDING_CUDA_RENAMED;
        if (blames_file && path_equal(finding->subject, load->path) && load->outcome != LOAD_UNDEFINED) {
            return true;
        }
    }
    return false;
}

// What it imports is for another CUDA, and is not wanted once the right file takes its place.
static bool serves_renamed_library(const Diagnosis *diagnosis, const Load *load) {
    EACH (const Finding, finding, diagnosis->findings.items) {
        if (finding->id == FINDING_CUDA_RENAMED && load->importer &&
            path_equal(finding->subject, load->importer->path)) {
            return true;
        }
    }
    return false;
}

static bool needs_supplying(const Repairs *repairs, const Diagnosis *diagnosis, const Load *load) {
    Family family = library_family(repairs->survey->machine->ctx, load_name(load));
    if (family != FAMILY_CUDA && family != FAMILY_ZLIB) {
        return false;
    }
    // No other file can stand in for a full path that native code opens, or for one inside the program.
    if ((path_is_absolute(load->name) && !can_be_redirected(repairs->survey, load)) || is_inside_program(load->path)) {
        return false;
    }
    bool fails = load->outcome == LOAD_NOT_FOUND || load->outcome == LOAD_BAD_FILE || is_blamed(diagnosis, load);
    return fails && load_matters(load) && !serves_replaced_cudnn(repairs, load) &&
           !serves_renamed_library(diagnosis, load);
}

static void want_unless_reachable(Repairs *repairs, LibraryRepair wanted, ReleaseList stored) {
    if (wanted.name && !is_reachable(repairs->survey, wanted.name)) {
        want(repairs, wanted, stored);
    }
}

// One that a repair fills already, if the load looks there, since these libraries take hundreds of megabytes.
static const char *folder_for(const Repairs *repairs, const Prediction *run, const Load *load) {
    EACH (const LibraryRepair, repair, repairs->libraries) {
        if (repair->folder && str_equal_fold(repair->name, load_name(load)) && load_searches(load, repair->folder)) {
            return repair->folder;
        }
    }
    return own_folder_searched(repairs->survey, run, load);
}

static void want_for_load(Repairs *repairs, const Prediction *run, const Load *load, ReleaseList stored) {
    const Survey *survey = repairs->survey;
    LibraryRepair wanted = {.name = load_name(load),
                            .cuda = cuda_for(survey, run, load),
                            .unfit = load->path,
                            .folder = folder_for(repairs, run, load)};

    // links.c then gives it the name that is asked for.
    if (str_match(load->name, "*.so")) {
        wanted.name = link_folder(survey, load) ? versioned_name(survey, run, load) : NULL;
        want_unless_reachable(repairs, wanted, stored);
        return;
    }

    want(repairs, wanted, stored);
    const Consumer *consumer = load_consumer(run, load);
    if (consumer && consumer->host_search_is_unknown) {
        wanted.folder = program_folder(survey, run);
        want(repairs, wanted, stored);
    }
}

static void want_for_cudnn(Repairs *repairs, const CudnnRepair *repair, const char *folder, ReleaseList stored) {
    // cuDNN 9 compiles some engines at run time, and does without them if it cannot.
    static const struct {
        const char *name;
        bool optional;
    } components[] = {{"cublas", false}, {"cublasLt", false}, {"nvrtc", true}};

    Context *ctx = repairs->survey->machine->ctx;
    System system = repairs->survey->target->platform.system;
    Version cudnn = repair->copy ? repair->copy->version : repair->version;
    Version cuda = repair->need.cuda;
    if (!cuda.count && repair->copy) {
        cuda = repair->copy->cuda;
    }
    if (!cuda.count && repair->release) {
        cuda = repair->release->build.cuda;
    }

    if (repair->set->major >= 8) {
        for (size_t i = 0; i < COUNT_OF(components); i++) {
            LibraryRepair wanted = {.name = cuda_library_name(ctx, components[i].name, cuda, system),
                                    .cuda = cuda,
                                    .optional = components[i].optional,
                                    .folder = folder};
            want_unless_reachable(repairs, wanted, stored);
        }
    }

    if (system == SYSTEM_WINDOWS && release_needs_zlibwapi(ctx, cudnn)) {
        LibraryRepair zlib = {.name = "zlibwapi.dll", .cuda = cuda, .folder = folder};
        want_unless_reachable(repairs, zlib, stored);
    }
}

static void want_cuda13_folder(Repairs *repairs, const char *folder, ReleaseList stored) {
    EACH (const char, path, machine_find(repairs->survey->machine, folder, "*.dll")) {
        if (cuda_component(path_name(path))) {
            want(repairs, (LibraryRepair){.name = path_name(path), .cuda = {1, {13}}, .path = path}, stored);
        }
    }
}

void repairs_add_libraries(Repairs *repairs, const Diagnosis *diagnosis, ReleaseList stored) {
    const Survey *survey = repairs->survey;
    EACH (const Prediction, run, diagnosis->runs) {
        EACH (const Load, load, run->process->loads) {
            if (needs_supplying(repairs, diagnosis, load) &&
                !list_has(diagnosis->findings.to_replace, consumer_needing(run, load))) {
                want_for_load(repairs, run, load, stored);
            }
        }
    }

    EACH (const CudnnRepair, repair, repairs->cudnn) {
        // On Windows, cuDNN looks for them as it does for its parts, which the first folder serves.
        want_for_cudnn(repairs, repair, list_at(repair->folders, 0), stored);
        for (size_t i = 1; i < repair->folders.count && survey->target->platform.system == SYSTEM_LINUX; i++) {
            want_for_cudnn(repairs, repair, list_at(repair->folders, i), stored);
        }
    }

    EACH (const Finding, finding, diagnosis->findings.items) {
        if (finding->id == FINDING_CUDA13_FOLDER_UNUSED && survey->target->python &&
            path_is_inside(finding->subject, survey->target->folder)) {
            want_cuda13_folder(repairs, finding->subject, stored);
        }
    }
}
