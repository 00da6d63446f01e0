#include "project/switch_shell.h"

#include "core/catalog/releases.h"
#include "core/os/folders.h"
#include "core/os/system.h"
#include "diagnosis/survey/rivals.h"
#include "places/apply.h"

#include <string.h>

enum { LARGEST_MODULE = 64 * 1024 };

// Python on Windows ignores PATH when it loads DLLs, so a module on PYTHONPATH adds the folders. NULL on Linux.
static const char *python_folder(Operation *op) {
    Context *ctx = op->ctx;
    if (!os_windows_folder(ctx)) {
        return NULL;
    }

    const char *folder = path_join(ctx, operation_home(op)->folder, "python");
    const char *module = path_join(ctx, folder, "sitecustomize.py");
    const char *text = data_text("python/sitecustomize.py");
    if (str_equal(read_text(ctx, module, LARGEST_MODULE), text)) {
        return folder;
    }

    if (!make_folders(ctx, folder) || !replace_file(ctx, module, text)) {
        // Another cudnnctl may be writing it at this moment, so the command goes on.
        add_note(op, str_format(ctx, _("Python may not find cuDNN: %s"), ctx_take_error(ctx).message));
    }
    return folder;
}

bool choose_versions(Operation *op, const Variables *variables, Selection *selection) {
    Context *ctx = op->ctx;
    if (!select_versions(op, variables_get(variables, WITH_VARIABLE), HEEDING_LOCK, selection)) {
        return false;
    }

    const Release *cudnn = selection->cudnn.release;
    const Release *cuda = selection->cuda.release;
    if (!cudnn && !cuda) {
        return fail(ctx, ERR_NOTHING_SELECTED,
                    _("add --with VERSION, or pin one for this project: cudnnctl use VERSION"),
                    _("no version of cuDNN or CUDA is chosen here"));
    }
    if (cudnn && !check_fits_variables(ctx, cudnn)) {
        return false;
    }
    if (cuda && !check_fits_variables(ctx, cuda)) {
        return false;
    }

    if (cudnn && cuda &&
        release_fit(ctx, cudnn->build.cudnn, cudnn->build.cuda, version_cut(cuda->build.cuda, 2)) == FIT_NO) {
        add_note(op, str_format(ctx, _("%s does not work with %s (%s)"), release_label(ctx, cudnn),
                                release_label(ctx, cuda), recorded_text(selection->cuda.reason)));
    }
    put_selection(op, selection);
    return true;
}

static StringList command_folders(Machine *machine, const Variables *variables, const Release *cuda, const char *name) {
    Context *ctx = machine->ctx;
    bool windows = machine->windows_folder != NULL;
    bool is_path = strpbrk(name, windows ? "/\\:" : "/") != NULL;
    StringList folders = {0};
    if (windows || is_path) {
        list_add(ctx, &folders, machine->current_folder);
    }
    if (is_path) {
        return folders;
    }

    Variables switched = variables_copy(variables);
    variables_switch(&switched, machine, &(Switch){.cuda = cuda});
    list_add_all(ctx, &folders, machine_split_path(machine, variables_get(&switched, "PATH")));
    return folders;
}

const char *find_command(Machine *machine, const Variables *variables, const Release *cuda, const char *name) {
    Context *ctx = machine->ctx;
    bool windows = machine->windows_folder != NULL;
    StringList extensions = str_list(ctx, "");
    if (windows && !str_match(name, "*.exe|*.com|*.bat|*.cmd")) {
        extensions = str_split(ctx, ".com .exe .bat .cmd", " ");
    }

    EACH (const char, folder, command_folders(machine, variables, cuda, name)) {
        EACH (const char, extension, extensions) {
            const char *path = path_resolve(ctx, folder, str_format(ctx, "%s%s", name, extension));
            FileInfo info = os_stat(ctx, path);
            if (info.kind == FILE_REGULAR && (windows || info.mode & 0111)) {
                return path;
            }
        }
    }

    const char *hint = _("check its spelling, or give its path");
    FileInfo here = os_stat(ctx, path_resolve(ctx, machine->current_folder, name));
    if (here.kind == FILE_REGULAR && !windows && here.mode & 0111) {
        hint = str_format(ctx, _("for the one in this folder, write ./%s"), name);
    } else if (here.kind == FILE_REGULAR) {
        hint = _("that file cannot be started by itself; put what runs it in front, as in: python app.py");
    } else if (!windows && strchr(name, '=')) {
        hint = _("to set a variable for the command, put it before the word cudnnctl");
    } else if (strchr(name, ' ')) {
        hint = _("check its spelling; if that is a program and its arguments, leave out the quotes around them");
    }
    fail(ctx, ERR_NOT_FOUND, hint, _("there is no program \"%s\""), name);
    return NULL;
}

// Notes each copy that `program` finds before the search path. Returns the folder of one that has to stay first on that
// path so that its parts are not mixed with ours, or NULL. That is done only for one program, and only on Linux.
static const char *note_winning_copies(Operation *op, Machine *machine, const Variables *variables,
                                       const Switch *choice, const char *program, SwitchScope scope) {
    Context *ctx = op->ctx;
    const char *cuda_path = variables_get(variables, "CUDA_PATH");
    if (choice->cuda) {
        cuda_path = choice->cuda->folder;
    }

    Version chosen = choice->cudnn->build.cudnn;
    const char *version = version_text(ctx, chosen);
    StringList winners = {0};
    EACH (const char, folder, folders_outranking_path(machine, program, chosen.part[0], cuda_path)) {
        // A program that was built with `flags` has the chosen release itself on its RPATH.
        if (!path_is_inside(folder, choice->cudnn->folder)) {
            list_add(ctx, &winners, folder);
        }
    }
    EACH (const char, folder, winners) {
        if (machine->windows_folder || scope == FOR_ONE_PROGRAM) {
            add_note(op,
                     str_format(ctx, _("the cuDNN in %s will be loaded instead of %s; `cudnnctl why cudnn` tells more"),
                                folder, version));
        } else {
            add_note(op, str_format(ctx,
                                    _("in this shell, Python would mix the cuDNN in %s with %s; start it with "
                                      "`cudnnctl run`, which keeps that copy whole"),
                                    folder, version));
        }
    }

    if (machine->windows_folder || scope == FOR_WHOLE_SHELL) {
        return NULL;
    }
    return list_at(winners, 0);
}

void switch_versions(Operation *op, Machine *machine, Variables *variables, const Selection *selection,
                     const char *program, SwitchScope scope) {
    Context *ctx = op->ctx;
    Switch choice = {.cudnn = selection->cudnn.release, .cuda = selection->cuda.release};
    StringList ids = {0};
    if (choice.cudnn) {
        choice.winning_copy = note_winning_copies(op, machine, variables, &choice, program, scope);
        list_add(ctx, &ids, choice.cudnn->id);
    }
    if (choice.cuda) {
        list_add(ctx, &ids, choice.cuda->id);
    }

    if (option(op, "with")) {
        choice.words = str_join(ctx, ids, " ");
    }
    choice.python_folder = python_folder(op);
    variables_switch(variables, machine, &choice);
}

void put_variables(Operation *op, const Variables *variables) {
    const char *name;
    json_t *value;
    json_t *records = put_array(op->result, "variables");
    json_object_foreach (variables->changed, name, value) {
        json_t *record = append_object(records);
        put_text(record, "name", name);
        put_text(record, "value", json_string_value(value));
    }
}
