// Which of CUDA's libraries have to be supplied, and from where on this computer.
#include "core/catalog/libraries.h"
#include "core/catalog/releases.h"
#include "repair/repairs.h"

static const LibraryRepair *repair_named(const Repairs *repairs, const char *name) {
    EACH (const LibraryRepair, repair, repairs->libraries) {
        if (str_equal_fold(repair->name, name)) {
            return repair;
        }
    }
    return NULL;
}

// cuFFT's and cuRAND's names are the same in several majors, so their neighbours have to tell.
static bool is_of_series(const Survey *survey, const char *folder, Version cuda) {
    Context *ctx = survey->machine->ctx;
    bool any_agrees = false;
    List marks = machine_find(survey->machine, folder, "cudart64_*.dll|libcudart.so.*");
    EACH (const char, mark, marks) {
        any_agrees |= !version_conflicts(cuda_of_library(ctx, path_name(mark)), cuda_series(cuda));
    }
    return any_agrees || !marks.count;
}

static void find_on_disk(const Survey *survey, LibraryRepair *repair, List stored) {
    Context *ctx = survey->machine->ctx;
    int best_nearness = 0;
    EACH (const char, folder, survey->library_folders) {
        const char *path = path_join(ctx, folder, repair->name);
        const char *own_name =
            is_fit_file(survey, path) ? str_or(machine_binary(survey->machine, path)->own_name, repair->name) : NULL;
        bool suits =
            own_name && !version_conflicts(cuda_of_library(ctx, own_name), cuda_of_library(ctx, repair->name)) &&
            !path_equal(machine_real_path(survey->machine, path), machine_real_path(survey->machine, repair->unfit)) &&
            (!cuda_component(repair->name) || is_of_series(survey, folder, repair->cuda));
        if (suits && nearness_to_target(survey, path) > best_nearness) {
            repair->path = path;
            best_nearness = nearness_to_target(survey, path);
        }
    }
    EACH (const Release, release, repair->path ? (List){0} : stored) {
        if (release->build.is_cuda && version_agrees(cuda_series(release->build.cuda), repair->cuda) &&
            release_file(release, repair->name) && platform_equal(release->build.platform, survey->target->platform) &&
            release_is_whole(ctx, release, BY_STAMP)) {
            repair->release = release;
        }
    }
}

// As the start-up hook, or a cuDNN beside the program, would find it: before any framework has prepared the way.
static bool is_reachable(const Survey *survey, const char *name) {
    return predict_lone_load(survey, name)->outcome == LOAD_DONE;
}

static void want(Repairs *repairs, LibraryRepair wish, List stored) {
    const Survey *survey = repairs->survey;
    Context *ctx = survey->machine->ctx;
    if (!wish.name || repair_named(repairs, wish.name)) {
        return;
    }
    LibraryRepair *repair = NEW(ctx, LibraryRepair);
    *repair = wish;
    if (!repair->path) {
        find_on_disk(survey, repair, stored);
    }
    bool has_place = survey->target->python || repair->folder || (survey->target->programs.count && !repair->path);
    if (!has_place || (!repair->path && !(repair->cuda.count && cell(component_row(ctx, repair->name), "archive")))) {
        return;
    }
    list_add(ctx, &repairs->libraries, repair);
    // What it needs comes from the same folder where it can, since cuBLAS and cuBLASLt have to be of one release.
    EACH (const char, component, str_split(ctx, cell(component_row(ctx, repair->name), "needs"), " ")) {
        const char *beside = repair->path ? list_at(machine_find(survey->machine, path_parent(ctx, repair->path),
                                                                 str_format(ctx, "%s64_#*.dll|%s_#*.dll|lib%s.so.#*",
                                                                            component, component, component)),
                                                    0)
                                          : NULL;
        const char *name = beside ? path_name(beside)
                                  : cuda_library_name(ctx, component, repair->cuda, survey->target->platform.system);
        if (name && (beside || !repair->path || !is_reachable(survey, name))) {
            want(repairs,
                 (LibraryRepair){.name = name,
                                 .cuda = repair->cuda,
                                 .optional = repair->optional || repair->path,
                                 .path = beside,
                                 .folder = repair->folder},
                 stored);
        }
    }
}

static Version cuda_for(const Survey *survey, const Prediction *run, const Load *load) {
    Version named = cuda_of_library(survey->machine->ctx, load_name(load));
    Version used = prediction_cuda(survey, run, load_framework(run, load));
    return used.count && !version_conflicts(named, used) ? used : named;
}

static bool serves_replaced_cudnn(const Repairs *repairs, const Load *load) {
    Context *ctx = repairs->survey->machine->ctx;
    const char *user = load->importer ? load_name(load->importer) : load->action->caller;
    EACH (const CudnnRepair, repair, repairs->cudnn) {
        if (user && version_agrees(loaded_part(ctx, user).version, repair->need.major)) {
            return true;
        }
    }
    return false;
}

static bool is_blamed(const Diagnosis *diagnosis, const Load *load) {
    EACH (const Finding, finding, diagnosis->findings.items) {
        bool blames_file = finding->id == FINDING_NVJITLINK_SHADOWED || finding->id == FINDING_SYMBOL_MISSING ||
                           finding->id == FINDING_CUDA_RENAMED;
        if (blames_file && path_equal(finding->subject, load->path) && load->outcome != LOAD_UNDEFINED) {
            return true;
        }
    }
    return false;
}

static void want_for_cudnn(Repairs *repairs, const CudnnRepair *repair, List stored) {
    const Survey *survey = repairs->survey;
    Context *ctx = survey->machine->ctx;
    System system = survey->target->platform.system;
    Version cudnn = repair->copy ? repair->copy->version : repair->version;
    Version cuda = repair->need.cuda.count || !repair->copy ? repair->need.cuda : repair->copy->cuda;
    // cuDNN 9 compiles some engines at run time, and does without them if it cannot.
    EACH (const char, component, str_split(ctx, repair->set->major < 8 ? "" : "cublas cublasLt nvrtc", " ")) {
        const char *name = cuda_library_name(ctx, component, cuda, system);
        if (name && !is_reachable(survey, name)) {
            want(repairs,
                 (LibraryRepair){.name = name,
                                 .cuda = cuda,
                                 .optional = str_equal(component, "nvrtc"),
                                 .folder = repair->parts_folder},
                 stored);
        }
    }
    if (system == SYSTEM_WINDOWS && release_needs_zlibwapi(ctx, cudnn) && !is_reachable(survey, "zlibwapi.dll")) {
        want(repairs, (LibraryRepair){.name = "zlibwapi.dll", .cuda = cuda, .folder = repair->parts_folder}, stored);
    }
}

static void want_cuda13_folder(Repairs *repairs, const char *folder, List stored) {
    EACH (const char, path, machine_find(repairs->survey->machine, folder, "*.dll")) {
        if (cuda_component(path_name(path))) {
            want(repairs, (LibraryRepair){.name = path_name(path), .cuda = {1, {13}}, .path = path}, stored);
        }
    }
}

void repairs_add_libraries(Repairs *repairs, const Diagnosis *diagnosis, List stored) {
    const Survey *survey = repairs->survey;
    Context *ctx = survey->machine->ctx;
    EACH (const Prediction, run, diagnosis->runs) {
        EACH (const Load, load, run->process->loads) {
            Family family = library_family(ctx, load_name(load));
            bool fails =
                load->outcome == LOAD_NOT_FOUND || load->outcome == LOAD_BAD_FILE || is_blamed(diagnosis, load);
            if ((family == FAMILY_CUDA || family == FAMILY_ZLIB) && fails && load_matters(load) &&
                !path_is_absolute(load->name) && !str_match(load->name, "*.so") &&
                !serves_replaced_cudnn(repairs, load)) {
                want(repairs,
                     (LibraryRepair){.name = load_name(load),
                                     .cuda = cuda_for(survey, run, load),
                                     .unfit = load->path,
                                     .folder = own_folder_searched(survey, load)},
                     stored);
            }
        }
    }
    EACH (const CudnnRepair, repair, repairs->cudnn) {
        want_for_cudnn(repairs, repair, stored);
    }
    EACH (const Finding, finding, diagnosis->findings.items) {
        if (finding->id == FINDING_CUDA13_FOLDER_UNUSED && survey->target->python &&
            path_is_inside(finding->subject, survey->target->folder)) {
            want_cuda13_folder(repairs, finding->subject, stored);
        }
    }
}
