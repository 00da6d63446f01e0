#include "project/build_search.h"

#include "core/catalog/libraries.h"
#include "core/os/system.h"
#include "diagnosis/report.h"
#include "diagnosis/survey/build_files.h"
#include "places/choose_place.h"
#include "places/plan/search_path.h"
#include "project/active_versions.h"
#include "project/variables.h"

static bool settings_of_copy(Machine *machine, const Copy *copy, BuildSettings *settings) {
    Context *ctx = machine->ctx;
    Version declared = {0};
    const char *header = header_beside(machine, copy->folder, &declared);
    const char *library = linker_input_near(machine, copy);
    header = header ? header : header_elsewhere(machine);
    if (!header || !library || copy->missing.count || version_conflicts(version_cut(declared, 1), copy->version)) {
        return false;
    }
    *settings = (BuildSettings){.system = machine->platform.system,
                                .version = copy->version,
                                .variant = copy->cuda,
                                .include_folder = path_parent(ctx, header),
                                .library = library,
                                .runtime_folder = copy->folder};
    return true;
}

static void add_cuda(Operation *op, const Survey *survey, const Release *active, BuildSettings *settings) {
    Context *ctx = op->ctx;
    List toolkits = survey->toolkits;
    EACH (const char, root, machine_find(survey->machine, machine_store(survey->machine), "cuda-#*")) {
        toolkits = list_with(ctx, toolkits, 0, toolkit_at(survey->machine, root));
    }
    list_add(ctx, &toolkits, survey->target->toolkit);
    list_add(ctx, &toolkits, active ? toolkit_at(survey->machine, active->folder) : NULL);
    EACH (const Toolkit, toolkit, toolkits) {
        if (machine_find(survey->machine, toolkit->include_folder, "cuda_runtime*.h|cuda.h").count &&
            !version_conflicts(cuda_series(toolkit->version), settings->variant)) {
            settings->cuda_root = toolkit->root;
            settings->cuda_runtime_folder = toolkit->library_folder;
        }
    }
    if (!settings->cuda_root) {
        add_note(op, str_format(ctx,
                                _("cudnn.h includes CUDA's headers, and none were found; get them with: cudnnctl "
                                  "install cuda@%s --dev"),
                                str_or(version_text(ctx, settings->variant), "VERSION")));
    }
}

// What the settings have to fit: the chosen CUDA, and the builds that --onnxruntime's release asks for.
static Framework build_needs(Operation *op, Machine *machine, const Release *cuda) {
    const char *folder = typed_path(op, option(op, "onnxruntime"));
    Target release = {.kind = TARGET_FOLDER, .path = folder, .folder = folder, .platform = machine->platform};
    const Framework *runtime = folder ? list_at(survey_frameworks(machine, &release), 0) : NULL;
    return runtime ? *runtime : (Framework){.cuda = cuda ? cuda->build.cuda : (Version){0}};
}

static bool fits(const Copy *copy, const Framework *needs) {
    return !version_conflicts(version_cut(needs->cudnn, 1), copy->version) &&
           !version_conflicts(cuda_series(needs->cuda), copy->cuda);
}

bool find_build_settings(Operation *op, const char *front, BuildSettings *settings) {
    Context *ctx = op->ctx;
    Machine *machine = operation_machine(op);
    Selection selection = {0};
    List places = {0};
    if (!(option(op, "toolkit") ? find_places(op, machine, &places)
                                : select_versions(op, os_variable(ctx, WITH_VARIABLE), true, &selection))) {
        return false;
    }
    const Release *release = selection.cudnn.release;
    const Target *target = places.count ? list_last(places) : NEW(ctx, Target);
    const Survey *survey = survey_take(machine, target, false);
    const char *only_in = release ? release->folder : target->folder;
    *settings = (BuildSettings){0};
    const Copy *loaded =
        front ? copy_in(machine, path_parent(ctx, front), loaded_part(ctx, path_name(front)).version.part[0]) : NULL;
    if (loaded && settings_of_copy(machine, loaded, settings)) {
        release = NULL;
    }
    Framework needs = build_needs(op, machine, selection.cuda.release);
    EACH (const Copy, copy, release ? copies_in(machine, release_library_folder(ctx, release)) : survey->copies) {
        if (!settings->library && (!only_in || path_is_inside(copy->folder, only_in)) && fits(copy, &needs)) {
            settings_of_copy(machine, copy, settings);
        }
    }
    if (!settings->library && needs.cuda.count) {
        const char *major = str_or(version_text(ctx, version_cut(needs.cudnn, 1)), "latest");
        const char *cuda = version_text(ctx, cuda_series(needs.cuda));
        return fail(ctx, ERR_BUILD_CANNOT_FIND_CUDNN,
                    str_format(ctx, _("get one with: cudnnctl install %s --cuda %s"), major, cuda),
                    _("%s has no cuDNN%s%s for CUDA %s with both headers and a library to link"),
                    str_or(only_in, _("this computer")), needs.cudnn.count ? " " : "", needs.cudnn.count ? major : "",
                    cuda);
    }
    settings->variant = settings->variant.count ? settings->variant : cuda_series(needs.cuda);
    if (!settings->library) {
        return fail(ctx, ERR_BUILD_CANNOT_FIND_CUDNN,
                    _("install NVIDIA's whole archive, not a wheel: cudnnctl install VERSION; then add --with VERSION"),
                    _("%s has no cuDNN with both headers and a library to link"), str_or(only_in, _("this computer")));
    }
    settings->version = release ? release->build.cudnn : settings->version;
    add_cuda(op, survey, selection.cuda.release, settings);
    // They go into the program's run path, or the debugger's PATH.
    return check_no_separator(ctx, build_runtime_folders(ctx, settings), entry_separator(settings->system));
}
