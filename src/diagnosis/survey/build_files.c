#include "diagnosis/survey/build_files.h"

const char *linker_input_near(Machine *machine, const Copy *copy) {
    Context *ctx = machine->ctx;
    if (!machine->windows_folder) {
        return list_at(machine_find(machine, copy->folder, "libcudnn.so"), 0);
    }

    // bin\12.8\x64 goes with lib\12.8\x64.
    const char *bin = copy->folder;
    const char *lib = "lib";
    for (int up = 0; up < 3 && !str_match(path_name(bin), "bin"); up++) {
        if (str_match(path_name(bin), "##.#")) {
            lib = str_format(ctx, "lib/%s", path_name(bin));
        }
        bin = path_parent(ctx, bin);
    }

    const char *root = path_parent(ctx, bin);
    StringList found = machine_find(machine, root, str_format(ctx, "%s/x64/cudnn.lib", lib));
    list_add_all(ctx, &found, machine_find(machine, root, str_format(ctx, "%s/cudnn.lib", lib)));
    return list_at(found, 0);
}

const char *header_elsewhere(Machine *machine) {
    Context *ctx = machine->ctx;
    StringList folders = {0};
    if (!machine->windows_folder) {
        list_add(ctx, &folders, "/usr/include");
    }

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
