// What data/python/hook.py does with its order.txt files.
#include "diagnosis/survey/startup.h"

static bool is_bundled_by_torch(Machine *machine, const Python *python, const char *name) {
    Context *ctx = machine->ctx;
    return python_find(machine, python, str_format(ctx, "torch/lib/%s", name)) ||
           (python_find(machine, python, str_format(ctx, "nvidia/*/lib/%s", name)) &&
            machine_lines(machine, python_find(machine, python, "torch/version.py"), "cuda*=*#.#*").count);
}

static List read_set(Machine *machine, const Python *python, const char *order) {
    Context *ctx = machine->ctx;
    const char *folder = path_parent(ctx, order);
    bool overrides = machine_is_file(machine, path_join(ctx, folder, HOOK_OVERRIDE));
    List lines = machine_lines(machine, order, "?*");
    List paths = {0};
    EACH (const char, line, lines) {
        const char *path = path_resolve(ctx, folder, line);
        list_add(ctx, &paths,
                 overrides || str_starts(line, "..") || !is_bundled_by_torch(machine, python, path_name(path)) ? path
                                                                                                               : NULL);
    }
    return str_starts(path_name(folder), "cudnn") && paths.count < lines.count ? (List){0} : paths;
}

// NULL unless Python imports it at its start.
static const char *hook_package(Machine *machine, const Python *python) {
    if (!python->runs_site || !python_find(machine, python, HOOK_PTH)) {
        return NULL;
    }
    return python_find(machine, python, HOOK_PACKAGE);
}

bool hook_has_set(Machine *machine, const Python *python, const char *folder) {
    Context *ctx = machine->ctx;
    return path_equal(hook_package(machine, python), path_parent(ctx, folder)) &&
           read_set(machine, python, path_join(ctx, folder, HOOK_ORDER)).count;
}

List hook_sets(Machine *machine, const Python *python) {
    Context *ctx = machine->ctx;
    List sets = {0};
    const char *package = hook_package(machine, python);
    EACH (const char, order, machine_find(machine, package, "cud*/" HOOK_ORDER)) {
        if (!str_in(str_split(ctx, machine_variable(machine, SETS_VARIABLE), " "),
                    path_name(path_parent(ctx, order)))) {
            List *paths = NEW(ctx, List);
            *paths = read_set(machine, python, order);
            list_add(ctx, &sets, paths);
        }
    }
    return sets;
}

List hook_folders(Machine *machine, const Python *python) {
    List folders = {0};
    EACH (const List, paths, hook_sets(machine, python)) {
        EACH (const char, path, *paths) {
            path_add_once(machine->ctx, &folders, path_parent(machine->ctx, path));
        }
    }
    return folders;
}
