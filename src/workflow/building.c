#include "workflow/building.h"

#include "catalog/libraries.h"
#include "os/system.h"
#include "project/variables.h"
#include "survey/build_files.h"
#include "workflow/places.h"
#include "workflow/selection.h"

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
        add_note(
            op,
            str_format(
                ctx,
                "cudnn.h includes CUDA's headers, and none were found; get them with: cudnnctl install cuda@%s --dev",
                str_or(version_text(ctx, settings->variant), "VERSION")));
    }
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
    EACH (const Copy, copy, release ? copies_in(machine, release_library_folder(ctx, release)) : survey->copies) {
        if (!settings->library && (!only_in || path_is_inside(copy->folder, only_in))) {
            settings_of_copy(machine, copy, settings);
        }
    }
    if (!settings->library) {
        return fail(ctx, "build-cannot-find-cudnn",
                    "install NVIDIA's whole archive, not a wheel: cudnnctl install VERSION; then add --with VERSION",
                    "%s has no cuDNN with both headers and a library to link", str_or(only_in, "this computer"));
    }
    settings->version = release ? release->cudnn : settings->version;
    add_cuda(op, survey, selection.cuda.release, settings);
    return true;
}
