#include "diagnosis/survey/rivals.h"

#include "core/catalog/parts.h"
#include "diagnosis/survey/python.h"

static List python_folders(Machine *machine, const Python *python, const char *cuda_path) {
    Context *ctx = machine->ctx;
    const char *kernels = python_find(machine, python, "torch/lib/libtorch_cuda.so");
    List folders = list_of(ctx, python_find(machine, python, "torch/lib"));
    list_add(ctx, &folders,
             kernels && machine_binary(machine, kernels)->rpath ? python_find(machine, python, "nvidia/cudnn/lib")
                                                                : NULL);
    if (machine->windows_folder) {
        list_add(ctx, &folders, python->base_prefix);
        list_add(ctx, &folders, python_find(machine, python, "onnxruntime/capi"));
        list_add(ctx, &folders,
                 python_find(machine, python, "paddle") ? python_find(machine, python, "nvidia/cudnn/bin") : NULL);
        list_add(ctx, &folders, python_find(machine, python, "ctranslate2") ? path_join(ctx, cuda_path, "bin") : NULL);
    }
    return folders;
}

static List program_folders(Machine *machine, const char *program) {
    Context *ctx = machine->ctx;
    const char *folder = path_parent(ctx, machine_real_path(machine, program));
    if (machine->windows_folder) {
        return list_of(ctx, folder);
    }
    const Binary *binary = machine_binary(machine, program);
    const char *run_path = binary->runpath ? NULL : binary->rpath;
    return machine_split_path(
        machine,
        run_path ? str_replace(ctx, str_replace(ctx, run_path, "${ORIGIN}", folder), "$ORIGIN", folder) : NULL);
}

List folders_outranking_path(Machine *machine, const char *program, int major, const char *cuda_path) {
    Context *ctx = machine->ctx;
    const Python *python = program ? python_at(machine, program) : NULL;
    List folders = python ? python_folders(machine, python, cuda_path) : (List){0};
    list_add_all(ctx, &folders, program && !python ? program_folders(machine, program) : (List){0});
    list_add(ctx, &folders, path_join(ctx, machine->windows_folder, "System32"));
    list_add(ctx, &folders, machine->windows_folder);
    list_add(ctx, &folders, machine->windows_folder ? machine->current_folder : NULL);
    const char *front = part_file_name(ctx, machine->platform.system, FRONT_PART, major);
    List holders = {0};
    EACH (const char, folder, folders) {
        path_add_once(ctx, &holders, machine_is_file(machine, path_join(ctx, folder, front)) ? folder : NULL);
    }
    return holders;
}
