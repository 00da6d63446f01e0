#include "core/catalog/libraries.h"
#include "core/os/system.h"
#include "diagnosis/survey/build_files.h"
#include "places/apply.h"
#include "project/active_versions.h"
#include "project/build_search.h"
#include "project/variables.h"

static bool flags(Operation *op) {
    static const struct {
        const char *flag, *file;
        const char *(*write)(Context *, const BuildSettings *);
    } kinds[] = {{"cmake", "cudnn-config.cmake", cmake_settings},
                 {"pkg-config", "cudnn.pc", pkg_config_settings},
                 {"msbuild", "cudnn.props", msbuild_settings}};
    Context *ctx = op->ctx;
    size_t kind = 0;
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        kind = option(op, kinds[i].flag) ? i : kind;
        count += option(op, kinds[i].flag) != NULL;
    }
    BuildSettings settings;
    if (count != 1) {
        return fail(ctx, ERR_USAGE, _("add one of --cmake, --msbuild and --pkg-config"),
                    _("say which build system the settings are for"));
    }
    if (!find_build_settings(op, NULL, &settings)) {
        return false;
    }
    settings.onnxruntime = typed_path(op, option(op, "onnxruntime"));
    if (settings.onnxruntime &&
        os_stat(ctx, path_join(ctx, settings.onnxruntime, "include/onnxruntime_c_api.h")).kind != FILE_REGULAR) {
        return fail(ctx, ERR_NOT_FOUND, _("name the unpacked folder that has include and lib in it"),
                    _("\"%s\" has no include/onnxruntime_c_api.h"), settings.onnxruntime);
    }
    const char *text = kinds[kind].write(ctx, &settings);
    const char *path = typed_path(op, option(op, "output"));
    path = path && os_stat(ctx, path).kind == FILE_FOLDER ? path_join(ctx, path, kinds[kind].file) : path;
    put_version(ctx, op->result, "cudnn", settings.version);
    put(op->result, "include_folders", json_texts(build_include_folders(ctx, &settings)));
    put_text(op->result, "library", settings.library);
    put(op->result, "runtime_folders", json_texts(build_runtime_folders(ctx, &settings)));
    put_text(op->result, "text", text);
    put_text(op->result, "path", path);
    Plan plan = {.ctx = ctx, .change.summary = RECORDED(str_format(ctx, _("wrote %s"), str_or(path, "")))};
    const Home *home = operation_home(op);
    return !path ||
           (open_home(op, home) && plan_content(&plan, path, bytes_of(text)) && carry_out(op, home, &plan, false));
}

cudnnctl_result *cudnnctl_flags(const cudnnctl_request *request) {
    return operation_run(request, "flags", flags);
}
