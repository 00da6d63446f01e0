#include "diagnosis/survey/build_files.h"

const char *linker_input_near(Machine *machine, const Copy *copy) {
    Context *ctx = machine->ctx;
    if (!machine->windows_folder) {
        return list_at(machine_find(machine, copy->folder, "libcudnn.so"), 0);
    }
    const char *root = copy->folder;
    const char *variant = "lib";
    for (int up = 0; up < 3 && !str_match(path_name(root), "bin"); up++, root = path_parent(ctx, root)) {
        if (str_match(path_name(root), "##.#")) {
            variant = str_format(ctx, "lib/%s", path_name(root));
        }
    }
    List found = machine_find(machine, path_parent(ctx, root), str_format(ctx, "%s/x64/cudnn.lib", variant));
    list_add_all(ctx, &found, machine_find(machine, path_parent(ctx, root), str_format(ctx, "%s/cudnn.lib", variant)));
    return list_at(found, 0);
}

const char *header_elsewhere(Machine *machine) {
    Context *ctx = machine->ctx;
    List folders = list_of(ctx, machine->windows_folder ? NULL : "/usr/include");
    EACH (const char, variable, str_split(ctx, "CUDNN_INCLUDE_DIR CPATH C_INCLUDE_PATH INCLUDE", " ")) {
        list_add_all(ctx, &folders, machine_search_path(machine, variable));
    }
    EACH (const char, folder, folders) {
        if (machine_is_file(machine, path_join(ctx, folder, "cudnn.h"))) {
            return path_join(ctx, folder, "cudnn.h");
        }
    }
    return NULL;
}
