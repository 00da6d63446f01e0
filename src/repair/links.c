// Libraries that a Linux target asks for without a version.
#include "catalog/libraries.h"
#include "repair/repairs.h"

static void add_link(Repairs *repairs, const char *path, const char *existing) {
    Context *ctx = repairs->survey->machine->ctx;
    if (existing && path_is_inside(path, repairs->survey->target->folder) && !path_in(repairs->link_paths, path)) {
        list_add(ctx, &repairs->link_paths, path);
        list_add(ctx, &repairs->link_targets, existing);
    }
}

// The versioned file of the major that the framework was built for.
static const char *file_meant(const Survey *survey, const Framework *framework, const char *name) {
    Context *ctx = survey->machine->ctx;
    const char *versioned = cuda_library_name(ctx, cuda_component(name), framework->cuda, SYSTEM_LINUX);
    if (str_equal(name, "libcudnn.so")) {
        versioned = part_file_name(ctx, SYSTEM_LINUX, FRONT_PART, framework->cudnn.part[0]);
    }
    const Load *load = versioned ? predict_lone_load(survey, versioned) : NULL;
    return load && load->outcome == LOAD_DONE ? load->path : NULL;
}

void repairs_add_links(Repairs *repairs, const Diagnosis *diagnosis) {
    const Survey *survey = repairs->survey;
    Context *ctx = survey->machine->ctx;
    const Prediction *run = list_at(diagnosis->runs, 0);
    EACH (const Finding, finding, diagnosis->findings.items) {
        if (str_equal(finding->id, "symlinks-flattened")) {
            path_add_once(ctx, &repairs->flattened, path_parent(ctx, list_at(finding->paths, 0)));
        } else if (str_equal(finding->id, "unversioned-driver-missing")) {
            add_link(repairs, cudnn_driver_link(survey->machine, run), list_at(finding->paths, 0));
        }
    }
    EACH (const Load, load,
          findings_have(&diagnosis->findings, "unversioned-so-missing") ? run->process->loads : (List){0}) {
        const Framework *framework =
            load->outcome == LOAD_NOT_FOUND && str_match(load->name, "lib*.so") ? load_framework(run, load) : NULL;
        EACH (const Place, place, framework ? load->places : (List){0}) {
            if (framework && path_is_inside(place->folder, survey->target->folder) &&
                machine_is_folder(survey->machine, place->folder)) {
                add_link(repairs, path_join(ctx, place->folder, load->name), file_meant(survey, framework, load->name));
                break;
            }
        }
    }
}
