#include "project/variables.h"

#include "core/os/system.h"
#include "places/plan/search_path.h"

#include <stdlib.h>
#include <string.h>

// Holds what the next `env` or `run` has to take back, as JSON in hexadecimal, which every shell can quote. For each
// name it has the old value, or for a list of folders the entries that were "added" and "dropped".
#define UNDO_VARIABLE "CUDNNCTL_UNDO"

const char *variables_get(const Variables *variables, const char *name) {
    const json_t *changed = json_object_get(variables->changed, name);
    if (changed) {
        return json_string_value(changed);
    }
    return os_variable(variables->ctx, name);
}

void variables_set(Variables *variables, const char *name, const char *value) {
    put_text(variables->changed, name, value);
}

Variables variables_copy(const Variables *variables) {
    Variables copy = *variables;
    copy.changed = json_keep(copy.ctx, json_deep_copy(variables->changed));
    copy.undo = json_keep(copy.ctx, json_deep_copy(variables->undo));
    return copy;
}

static StringList entries_of(const Variables *variables, const char *name) {
    return str_fields(variables->ctx, variables_get(variables, name), *entry_separator(variables->system));
}

static void set_entries(Variables *variables, const char *name, StringList entries) {
    put_text(variables->changed, name,
             str_or(str_join(variables->ctx, entries, entry_separator(variables->system)), NULL));
}

// Others may have edited the list since, as activating an environment does; their entries stay.
static void restore_list(Variables *variables, const char *name, const json_t *edit) {
    Context *ctx = variables->ctx;
    StringList entries = entries_of(variables, name);
    size_t start = 0;
    EACH (const char, added, get_texts(ctx, edit, "added")) {
        size_t at = str_index(entries, added);
        if (at < entries.count) {
            start = at;
            entries = list_without(ctx, entries, at);
        }
    }

    EACH (const json_t, dropped, get_items(ctx, edit, "dropped")) {
        entries = list_with(ctx, entries, start + (size_t)get_number(dropped, "at"), get_text(dropped, "entry"));
    }
    set_entries(variables, name, entries);
}

static json_t *read_undo(Context *ctx) {
    const char *hex = str_or(os_variable(ctx, UNDO_VARIABLE), "");
    char *text = ctx_alloc(ctx, strlen(hex) / 2 + 1);
    for (size_t i = 0; hex[2 * i] && hex[2 * i + 1]; i++) {
        text[i] = (char)strtol((char[]){hex[2 * i], hex[2 * i + 1], '\0'}, NULL, 16);
    }
    return json_parse(ctx, text);
}

static void write_undo(Variables *variables) {
    Context *ctx = variables->ctx;
    size_t size = json_dumpb(variables->undo, NULL, 0, JSON_COMPACT);
    char *text = ctx_alloc(ctx, size + 1);
    json_dumpb(variables->undo, text, size, JSON_COMPACT);
    variables_set(variables, UNDO_VARIABLE, bytes_hex(ctx, bytes_of(text)));
}

// The names end up in a shell's script, so only those that a switch could have set are believed.
static bool is_switched_name(const char *name) {
    bool is_plain = !name[strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")];
    return is_plain && str_match(name, "PATH|LD_LIBRARY_PATH|PYTHONPATH|CUD*");
}

Variables variables_before_switching(Context *ctx) {
    Variables variables = {ctx, os_platform().system, json_keep(ctx, json_object()), json_keep(ctx, json_object())};

    json_t *earlier = read_undo(ctx);
    const char *name;
    json_t *record;
    json_object_foreach (earlier, name, record) {
        if (!is_switched_name(name)) {
            continue;
        }
        if (json_is_object(record)) {
            restore_list(&variables, name, record);
        } else {
            variables_set(&variables, name, json_string_value(record));
        }
    }
    if (earlier) {
        variables_set(&variables, UNDO_VARIABLE, NULL);
    }
    return variables;
}

static void assign(Variables *variables, const char *name, const char *value) {
    put_text(variables->undo, name, variables_get(variables, name));
    put_text(variables->changed, name, value);
}

static bool holds_cudnn_alone(Machine *machine, const char *folder) {
    return str_match(folder, "*cudnn*") && machine_find(machine, folder, "cudnn64_#*.dll|libcudnn.so.#*").count &&
           !machine_find(machine, folder, "*.exe|cudart*|libcudart*|cublas*|libcublas*").count;
}

static bool is_toolkit_folder(Machine *machine, const char *folder) {
    Context *ctx = machine->ctx;
    if (!str_match(path_name(folder), "bin|x64|lib|lib64|libnvvp")) {
        return false;
    }

    const char *root = path_parent(ctx, folder);
    if (str_match(path_name(root), "bin")) {
        root = path_parent(ctx, root);
    }
    return str_match(path_name(root), "v#*|cuda*") && toolkit_at(machine, root);
}

// Whether the entry gives only another version of what is being switched. A folder with other things in it stays on the
// path, behind ours.
static bool is_of_other_version(Machine *machine, const Switch *choice, const char *entry) {
    if (!path_is_absolute(entry)) {
        return false;
    }
    const char *folder = path_clean(machine->ctx, entry);
    if (!str_match(folder, "*cud*")) {
        return false;
    }

    if (choice->cuda && is_toolkit_folder(machine, folder)) {
        return true;
    }
    if (!choice->cudnn) {
        return false;
    }
    return holds_cudnn_alone(machine, folder) || str_match(folder, "*\\NVIDIA\\CUDNN\\v#*");
}

static void prepend_folders(Variables *variables, Machine *machine, const Switch *choice, const char *name,
                            StringList folders) {
    if (!folders.count) {
        return;
    }

    json_t *edit = put(variables->undo, name, json_object());
    StringList old = entries_of(variables, name);
    StringList entries = folders;
    put(edit, "added", json_texts(folders));
    for (size_t i = 0; i < old.count; i++) {
        if (is_of_other_version(machine, choice, old.items[i])) {
            json_t *dropped = append_object(put_array(edit, "dropped"));
            put_number(dropped, "at", i);
            put_text(dropped, "entry", old.items[i]);
        } else {
            list_add(variables->ctx, &entries, old.items[i]);
        }
    }
    set_entries(variables, name, entries);
}

bool check_fits_variables(Context *ctx, const Release *release) {
    // glibc splits LD_LIBRARY_PATH at both.
    const char *separators = os_platform().system == SYSTEM_WINDOWS ? ";" : ":;";
    return check_no_separator(ctx, release_path_folders(ctx, release), separators);
}

void variables_switch(Variables *variables, Machine *machine, const Switch *choice) {
    Context *ctx = variables->ctx;
    StringList libraries = {0};
    StringList programs = {0};
    StringList sets = {0};
    if (choice->cudnn) {
        // A copy that wins anyway looks for its parts along the search path. It goes first, so as not to get ours.
        list_add(ctx, &libraries, choice->winning_copy);
        list_add(ctx, &libraries, release_library_folder(ctx, choice->cudnn));
        list_add(ctx, &sets, release_set_name(ctx, choice->cudnn));
        assign(variables, "CUDNN_PATH", choice->cudnn->folder);
        assign(variables, "CUDNN_HOME", choice->cudnn->folder);
    }

    if (choice->cuda) {
        Version cuda = choice->cuda->build.cuda;
        programs = release_path_folders(ctx, choice->cuda);
        list_add(ctx, &libraries, list_last(programs));
        programs = list_without(ctx, programs, programs.count - 1);
        list_add(ctx, &sets, release_set_name(ctx, choice->cuda));
        assign(variables, "CUDA_PATH", choice->cuda->folder);
        assign(variables, "CUDA_HOME", choice->cuda->folder);
        assign(variables, str_format(ctx, "CUDA_PATH_V%d_%d", cuda.part[0], cuda.part[1]), choice->cuda->folder);
    }

    assign(variables, SETS_VARIABLE, str_join(ctx, sets, " "));
    if (choice->words) {
        assign(variables, WITH_VARIABLE, choice->words);
    }

    if (variables->system == SYSTEM_WINDOWS) {
        assign(variables, FOLDERS_VARIABLE, str_join(ctx, libraries, ";"));
        list_add_all(ctx, &libraries, programs);
        prepend_folders(variables, machine, &(Switch){0}, "PYTHONPATH", str_list(ctx, choice->python_folder));
    } else {
        prepend_folders(variables, machine, &(Switch){.cuda = choice->cuda}, "PATH", programs);
    }
    prepend_folders(variables, machine, choice, library_variable(variables->system), libraries);
    write_undo(variables);
}
