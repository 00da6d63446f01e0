// A release for one Python environment: data/python/hook.py, and the libraries beside it.
#include "plan/placements.h"

#include <string.h>

enum { LARGEST_PATH_FILE = 64 * 1024 };

// Dependency order, then any parts that are newer than the tables.
static const char *load_order(Context *ctx, const Release *release) {
    List present = {0};
    EACH (const PackageFile, file, release->files) {
        if (file->role == ROLE_LIBRARY) {
            str_add_once(ctx, &present, part_name_parse(ctx, path_name(file->relative)).part);
        }
    }
    List parts = {0};
    EACH (const Row, row, release_parts(ctx, release->cudnn)) {
        list_add(ctx, &parts, str_in(present, cell(row, "part")) ? cell(row, "part") : NULL);
    }
    EACH (const char, part, present) {
        str_add_once(ctx, &parts, part);
    }
    List names = {0};
    EACH (const char, part, parts) {
        list_add(ctx, &names, part_file_name(ctx, release->platform.system, part, release->cudnn.part[0]));
    }
    return str_format(ctx, "%s\n", str_join(ctx, names, "\n"));
}

static bool plan_import_site(Plan *plan, const Python *python) {
    Context *ctx = plan->ctx;
    Bytes old;
    if (!read_head(ctx, python->path_file, LARGEST_PATH_FILE, &old) || old.size == LARGEST_PATH_FILE ||
        strlen((const char *)old.data) != old.size) {
        return fail(ctx, "bad-target", "save it as UTF-8, with a line that says: import site",
                    "Python cannot read \"%s\"", python->path_file);
    }
    bool ends_line = !old.size || old.data[old.size - 1] == '\n';
    list_add(ctx, &plan->notes,
             str_format(ctx, "%s gets the line \"import site\", without which Python skips .pth files",
                        path_name(python->path_file)));
    return plan_content(
        plan, python->path_file,
        bytes_of(str_format(ctx, "%s%simport site\r\n", (const char *)old.data, ends_line ? "" : "\r\n")));
}

bool check_not_bundled(const Survey *survey, const Release *release) {
    Context *ctx = survey->machine->ctx;
    const Framework *owner = framework_bundling(survey->machine, survey->frameworks, release->cudnn.part[0]);
    const Copy *bundled = owner ? copy_in(survey->machine, owner->own_cudnn, release->cudnn.part[0]) : NULL;
    if (!bundled) {
        return true;
    }
    const char *version = version_text(ctx, bundled->version);
    if (bundled->missing.count) {
        return fail(ctx, "bundled-cudnn",
                    "reinstall that framework, or replace its copy, undoably, with --replace-bundled",
                    "%s loads its own cuDNN %s first, from \"%s\", and that copy is incomplete", owner->label, version,
                    bundled->folder);
    }
    return fail(ctx, "bundled-cudnn", "to replace that copy all the same, undoably, add --replace-bundled",
                "no cuDNN is needed here: %s in this environment has its own cuDNN %s, in \"%s\"", owner->label,
                version, bundled->folder);
}

bool plan_python(Plan *plan, const Survey *survey, const Release *release) {
    Context *ctx = plan->ctx;
    const Python *python = survey->target->python;
    int major = release->cudnn.part[0];
    const char *package = path_join(ctx, python->site, HOOK_PACKAGE);
    const char *folder = path_join(ctx, package, str_format(ctx, "cudnn%d", major));
    const Framework *bundled = framework_bundling(survey->machine, survey->frameworks, major);
    if (!python->version.count && python->platform.system != SYSTEM_WINDOWS) {
        return fail(ctx, "bad-target", "create the environment again", "\"%s\" has no working Python", python->prefix);
    }

    if (bundled && !(plan_exclusive(plan, release, ROLE_LIBRARY, bundled->own_cudnn, false) &&
                     plan_content(plan, path_join(ctx, folder, HOOK_OVERRIDE),
                                  bytes_of("The bundled copy was replaced on request.\n")))) {
        return false;
    }
    EACH (const Framework, framework, bundled ? (List){0} : survey->frameworks) {
        if (framework->own_cudnn) {
            list_add(ctx, &plan->notes,
                     str_format(ctx, "%s keeps its own cuDNN, and needs no other", framework_label(ctx, framework)));
        }
    }
    plan_mark_placed(plan, "python", survey->target, release, folder);
    // The .pth file comes last and is plain ASCII: a Chinese path in it would stop Python from starting.
    return plan_exclusive(plan, release, ROLE_LIBRARY, folder, true) &&
           plan_content(plan, path_join(ctx, folder, HOOK_ORDER), bytes_of(load_order(ctx, release))) &&
           plan_content(plan, path_join(ctx, package, "__init__.py"), bytes_of(data_text("python/hook.py"))) &&
           (python->runs_site || plan_import_site(plan, python)) &&
           plan_content(plan, path_join(ctx, python->site, HOOK_PTH), bytes_of("import " HOOK_PACKAGE "\n"));
}
