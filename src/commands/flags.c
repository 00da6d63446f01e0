#include "places/apply.h"
#include "project/build_search.h"

typedef struct {
    const char *flag, *file;
    const char *(*write)(Context *, const BuildSettings *);
} BuildSystem;
typedef LIST_OF(BuildSystem) BuildSystemList;

static const BuildSystem build_systems[] = {
    {"cmake", "cudnn-config.cmake", cmake_settings},
    {"pkg-config", "cudnn.pc", pkg_config_settings},
    {"msbuild", "cudnn.props", msbuild_settings},
};

static const BuildSystem *chosen_build_system(Operation *op) {
    BuildSystemList chosen = {0};
    for (size_t i = 0; i < COUNT_OF(build_systems); i++) {
        if (option(op, build_systems[i].flag)) {
            list_add(op->ctx, &chosen, &build_systems[i]);
        }
    }

    if (chosen.count != 1) {
        fail(op->ctx, ERR_USAGE, _("add one of --cmake, --msbuild and --pkg-config"),
             _("say which build system the settings are for"));
        return NULL;
    }
    return list_at(chosen, 0);
}

// NULL without --output.
static const char *output_path(Operation *op, const BuildSystem *system) {
    const char *path = typed_path(op, option(op, "output"));
    if (path && os_stat(op->ctx, path).kind == FILE_FOLDER) {
        return path_join(op->ctx, path, system->file);
    }
    return path;
}

static bool write_settings(Operation *op, const char *path, const char *text) {
    Context *ctx = op->ctx;
    const Home *home = operation_home(op);
    if (!open_home(op, home)) {
        return false;
    }

    Plan plan = {.ctx = ctx, .change.summary = RECORDED(str_format(ctx, _("wrote %s"), path))};
    if (!plan_content(&plan, path, bytes_of(text))) {
        return false;
    }
    return carry_out(op, home, &plan, ASK_FIRST);
}

static bool flags(Operation *op) {
    Context *ctx = op->ctx;
    const BuildSystem *system = chosen_build_system(op);
    BuildSettings settings;
    if (!system || !find_build_settings(op, NULL, &settings)) {
        return false;
    }
    const char *onnxruntime = typed_path(op, option(op, "onnxruntime"));
    if (onnxruntime && !add_onnxruntime(ctx, onnxruntime, &settings)) {
        return false;
    }

    const char *text = system->write(ctx, &settings);
    const char *path = output_path(op, system);
    put_version(ctx, op->result, "cudnn", settings.version);
    put(op->result, "include_folders", json_texts(build_include_folders(ctx, &settings)));
    put_text(op->result, "library", settings.library);
    put(op->result, "runtime_folders", json_texts(build_runtime_folders(ctx, &settings)));
    put_text(op->result, "text", text);
    put_text(op->result, "path", path);

    if (path) {
        return write_settings(op, path, text);
    }
    return true;
}

cudnnctl_result *cudnnctl_flags(const cudnnctl_request *request) {
    return operation_run(request, "flags", flags);
}
