#include "diagnosis/survey/toolkits.h"

#include <string.h>

const char *program_files(Machine *machine) {
    const char *folder = str_or(machine_variable(machine, "ProgramW6432"), machine_variable(machine, "ProgramFiles"));
    return str_or(folder, path_join(machine->ctx, path_parent(machine->ctx, machine->windows_folder), "Program Files"));
}

const char *program_on_path(Machine *machine, const char *name) {
    if (machine->windows_folder) {
        name = str_format(machine->ctx, "%s.exe", name);
    }
    EACH (const char, folder, machine_search_path(machine, "PATH")) {
        const char *path = path_join(machine->ctx, folder, name);
        if (machine_is_file(machine, path)) {
            return path;
        }
    }
    return NULL;
}

static Version stated_version(Machine *machine, const char *root) {
    Context *ctx = machine->ctx;
    StringList lines =
        machine_lines(machine, path_join(ctx, root, "version.json"), "*\"cuda\"*|*\"cuda_cudart\"*|*\"version\"*");
    const char *text = str_join(ctx, lines, "");
    const char *entry = str_or(str_after(text, "\"cuda\""), str_after(text, "\"cuda_cudart\""));
    Version version = version_find(str_after(entry, "\"version\""));
    if (!version.count) {
        version =
            version_find(list_at(machine_lines(machine, path_join(ctx, root, "version.txt"), "CUDA*Version*"), 0));
    }
    // The third number is sometimes a date.
    return version_cut(version, version.part[2] < 1000 ? 3 : 2);
}

// cudart64_101.dll is 10.1, but cudart64_110.dll and libcudart.so.11.0 serve all of 11.
static Version runtime_version(const char *path) {
    Version version = version_find(str_or(str_after(path_name(path), "64_"), path_name(path)));
    int number = version.part[0];
    if (number >= 80) {
        version = (Version){2, {number / 10, number % 10}};
    }
    return version_cut(version, version.part[0] < 11 || version.count > 2 ? 2 : 1);
}

static Version derived_version(Machine *machine, const char *root, const char *runtime) {
    StringList lines = {0};
    EACH (const char, header, machine_find(machine, root, "include/cuda.h|cuda_runtime_api.h")) {
        list_add_all(machine->ctx, &lines,
                     machine_lines(machine, header, "?define CUDA_VERSION *#|?define CUDART_VERSION *#"));
    }

    Version version = version_from_cuda_number((uint64_t)version_find(list_at(lines, 0)).part[0]);
    if (version.count) {
        return version;
    }
    if (runtime) {
        version = runtime_version(machine_real_path(machine, runtime));
    }

    const char *name = path_name(machine_real_path(machine, root));
    if (str_match(name, "v#*.#|cuda-#*.#|cuda#*.#")) {
        Version named = version_find(name);
        if (named.count > version.count && !version_conflicts(named, version)) {
            return named;
        }
    }
    return version;
}

static void find_folders(Machine *machine, Toolkit *toolkit) {
    Context *ctx = machine->ctx;
    const char *root = toolkit->root;
    toolkit->include_folder = path_join(ctx, root, "include");
    if (toolkit->platform.system == SYSTEM_WINDOWS) {
        const char *arch = toolkit->platform.arch == ARCH_ARM64 ? "arm64" : "x64";
        toolkit->library_folder = path_join(ctx, root, "bin");
        if (toolkit->version.part[0] >= 13) {
            toolkit->library_folder = path_join(ctx, toolkit->library_folder, arch);
        }
        toolkit->linker_folder = path_join(ctx, root, str_format(ctx, "lib/%s", arch));
        return;
    }

    bool only_lib = !machine_is_folder(machine, path_join(ctx, root, "lib64")) &&
                    machine_is_folder(machine, path_join(ctx, root, "lib"));
    toolkit->library_folder = toolkit->linker_folder = path_join(ctx, root, only_lib ? "lib" : "lib64");
}

const Toolkit *toolkit_at(Machine *machine, const char *root) {
    Context *ctx = machine->ctx;
    if (!machine_is_folder(machine, root)) {
        return NULL;
    }

    StringList files = machine_find(machine, root, "bin/cudart64_*.dll");
    list_add_all(ctx, &files, machine_find(machine, root, "bin/x64|arm64/cudart64_*.dll"));
    list_add_all(ctx, &files, machine_find(machine, root, "lib64|lib/libcudart.so.*"));
    const char *runtime = list_at(files, 0);
    list_add_all(ctx, &files, machine_find(machine, root, "bin/nvcc|nvcc.exe"));
    Toolkit *toolkit = NEW(ctx, Toolkit);
    *toolkit = (Toolkit){.root = root, .version = stated_version(machine, root), .platform = machine->platform};
    if (!toolkit->version.count && !files.count) {
        return NULL;
    }

    if (!toolkit->version.count) {
        toolkit->version = derived_version(machine, root, runtime);
    }
    const Binary *sample = machine_binary(machine, list_at(files, 0));
    if (sample->state == BINARY_WHOLE && sample->platform.arch) {
        toolkit->platform = sample->platform;
    }
    find_folders(machine, toolkit);
    return toolkit;
}

static StringList candidate_roots(Machine *machine) {
    Context *ctx = machine->ctx;
    StringList roots = {0};
    if (machine->windows_folder) {
        roots = machine_find(machine, program_files(machine), "NVIDIA GPU Computing Toolkit/CUDA/v#*");
    } else {
        // The versioned names first, so that they name a toolkit that /usr/local/cuda links to.
        roots = machine_find(machine, "/usr/local", "cuda-#*.#*");
        list_add_all(ctx, &roots, machine_find(machine, "/usr/local", "cuda|cuda-##"));
        list_add_all(ctx, &roots, machine_find(machine, "/opt", "cuda|cuda-#*"));
    }

    EACH (const char, variable, machine_variables(machine, "CUDA_PATH|CUDA_PATH_V#*|CUDA_HOME|CUDA_ROOT")) {
        list_add_all(ctx, &roots, machine_split_path(machine, str_or(str_after(variable, "="), NULL)));
    }
    EACH (const char, folder, machine_search_path(machine, "PATH")) {
        const char *nvcc = path_join(ctx, folder, machine->windows_folder ? "nvcc.exe" : "nvcc");
        if (machine_is_file(machine, nvcc)) {
            list_add(ctx, &roots, path_parent(ctx, path_parent(ctx, machine_real_path(machine, nvcc))));
        }
    }
    return roots;
}

static int by_version(const void *a, const void *b) {
    const Toolkit *first = *(Toolkit *const *)a;
    const Toolkit *second = *(Toolkit *const *)b;
    int order = version_compare(first->version, second->version);
    if (order) {
        return order;
    }
    return strcmp(first->root, second->root);
}

ToolkitList survey_toolkits(Machine *machine) {
    ToolkitList toolkits = {0};
    StringList seen = {0};
    EACH (const char, root, candidate_roots(machine)) {
        const Toolkit *toolkit = toolkit_at(machine, root);
        if (!toolkit) {
            continue;
        }

        // Links lead to one toolkit by several names.
        bool has_libraries = machine_is_folder(machine, toolkit->library_folder);
        const char *identity = machine_real_path(machine, has_libraries ? toolkit->library_folder : root);
        if (!path_in(seen, identity)) {
            list_add(machine->ctx, &toolkits, toolkit);
            list_add(machine->ctx, &seen, identity);
        }
    }
    list_sort(toolkits, by_version);
    return toolkits;
}

const Toolkit *toolkit_holding(Machine *machine, ToolkitList toolkits, const char *path) {
    const char *real = machine_real_path(machine, path);
    EACH (const Toolkit, toolkit, toolkits) {
        // A distribution's toolkit has /usr for its root, which does not make everything there the toolkit's.
        if (!str_equal(toolkit->root, "/usr") && path_is_inside(real, machine_real_path(machine, toolkit->root))) {
            return toolkit;
        }
    }
    return NULL;
}
