// Where people and installers put NVIDIA's libraries.
#include "diagnosis/survey/copies.h"

static List library_folders_below(Machine *machine, const char *root) {
    static const char *const patterns[] = {"bin|lib|lib64|x64|##.#", "bin|##.#/x64|##.#|bin",
                                           "bin/##.#/x64",           "cuda|cudnn*/bin|lib|lib64",
                                           "cuda|cudnn*/bin/x64",    "cudnn*/cuda|cudnn*/bin|lib|lib64"};
    List folders = {0};
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        list_add_all(machine->ctx, &folders, machine_find(machine, root, patterns[i]));
    }
    return folders;
}

static void add_target_folders(Machine *machine, const Target *target, List *folders) {
    Context *ctx = machine->ctx;
    list_add(ctx, folders, target->folder);
    list_add_all(ctx, folders, library_folders_below(machine, target->folder));
    list_add_all(ctx, folders, machine_find(machine, target->folder, "runtimes/*-x64/native"));
    if (!target->python) {
        return;
    }
    list_add(ctx, folders, target->python->base_prefix);
    list_add_all(ctx, folders, library_folders_below(machine, path_join(ctx, target->python->prefix, "Library")));
    static const char *const packages[] = {(HOOK_PACKAGE "/cudnn#*|cuda#*"), "nvidia/*/bin|lib",
                                           "nvidia/cu#*/bin/x86_64", "torch|paddle|onnxruntime/lib|libs|capi",
                                           "ctranslate2|tensorrt_libs|cv2"};
    for (size_t i = 0; i < COUNT_OF(packages); i++) {
        list_add_all(ctx, folders, python_find_all(machine, target->python, packages[i]));
    }
}

List survey_library_folders(Machine *machine, const Target *target, List toolkits) {
    Context *ctx = machine->ctx;
    List folders = {0};
    add_target_folders(machine, target, &folders);
    List roots = machine_search_path(machine, "CUDNN_PATH");
    EACH (const Toolkit, toolkit, toolkits) {
        list_add(ctx, &folders, toolkit->library_folder);
        list_add(ctx, &roots, toolkit->root);
    }
    EACH (const char, folder, machine_search_path(machine, library_variable(machine->platform.system))) {
        list_add(ctx, str_match(folder, "*cud*|*nvidia*") ? &roots : &folders, folder);
    }
    if (machine->windows_folder) {
        list_add(ctx, &folders, path_join(ctx, machine->windows_folder, "System32"));
        list_add(ctx, &folders, machine->windows_folder);
        list_add_all(ctx, &roots, machine_find(machine, program_files(machine), "NVIDIA/CUDNN/v#*"));
        list_add_all(ctx, &roots, machine_find(machine, path_parent(ctx, machine->windows_folder), "tools/cuda"));
    }
    EACH (const char, root, roots) {
        list_add(ctx, &folders, root);
        list_add_all(ctx, &folders, library_folders_below(machine, root));
    }
    List files = machine_cached_libraries(machine, "libcudnn*", machine->platform.arch);
    list_add_all(ctx, &files, machine_placed_fronts(machine));
    EACH (const char, file, files) {
        path_add_once(ctx, &folders, path_parent(ctx, file));
    }
    list_add_all(ctx, &folders, machine_find(machine, machine_store(machine), "cudnn-#*|cuda-#*/bin|lib|lib64"));
    list_add_all(ctx, &folders, machine_find(machine, machine_store(machine), "cuda-#*/bin/x64|arm64"));
    return folders;
}
