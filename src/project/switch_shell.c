#include "project/switch_shell.h"

#include "core/catalog/releases.h"
#include "core/os/folders.h"
#include "core/os/system.h"
#include "diagnosis/survey/rivals.h"
#include "places/apply.h"

enum { LARGEST_MODULE = 64 * 1024 };

static const char *python_folder(Operation *op) {
    Context *ctx = op->ctx;
    const char *folder = os_windows_folder(ctx) ? path_join(ctx, operation_home(op)->folder, "python") : NULL;
    const char *module = path_join(ctx, folder, "sitecustomize.py");
    const char *text = data_text("python/sitecustomize.py");
    if (folder && !str_equal(read_text(ctx, module, LARGEST_MODULE), text) &&
        !(make_folders(ctx, folder) && replace_file(ctx, module, text))) {
        // Another cudnnctl may be writing it at this moment.
        Error error = ctx_take_error(ctx);
        add_note(op, str_format(ctx, _("Python may not find cuDNN: %s"), error.message));
    }
    return folder;
}

bool choose_versions(Operation *op, const Variables *variables, Selection *selection) {
    Context *ctx = op->ctx;
    if (!select_versions(op, variables_get(variables, WITH_VARIABLE), true, selection)) {
        return false;
    }
    const Release *cudnn = selection->cudnn.release;
    const Release *cuda = selection->cuda.release;
    if (!cudnn && !cuda) {
        return fail(ctx, ERR_NOTHING_SELECTED,
                    _("add --with VERSION, or pin one for this project: cudnnctl use VERSION"),
                    _("no version of cuDNN or CUDA is chosen here"));
    }
    if ((cudnn && !check_fits_variables(ctx, cudnn)) || (cuda && !check_fits_variables(ctx, cuda))) {
        return false;
    }
    if (cudnn && cuda &&
        release_fit(ctx, cudnn->build.cudnn, cudnn->build.cuda, version_cut(cuda->build.cuda, 2)) == FIT_NO) {
        add_note(op, str_format(ctx, _("%s does not work with %s (%s)"), release_label(ctx, cudnn),
                                release_label(ctx, cuda), selection->cuda.reason));
    }
    put_selection(op, selection);
    return true;
}

void switch_versions(Operation *op, Machine *machine, Variables *variables, const Selection *selection,
                     const char *program, bool for_it_alone) {
    Context *ctx = op->ctx;
    const Release *cudnn = selection->cudnn.release;
    const Release *cuda = selection->cuda.release;
    const char *cuda_path = cuda ? cuda->folder : variables_get(variables, "CUDA_PATH");
    List rivals = cudnn ? folders_outranking_path(machine, program, cudnn->build.cudnn.part[0], cuda_path) : (List){0};
    EACH (const char, folder, rivals) {
        add_note(op, str_format(ctx,
                                machine->windows_folder || for_it_alone
                                    ? _("the cuDNN in %s will be loaded instead of %s; `cudnnctl why cudnn` tells more")
                                    : _("in this shell, Python would mix the cuDNN in %s with %s; start it with "
                                        "`cudnnctl run`, which keeps that copy whole"),
                                folder, version_text(ctx, cudnn ? cudnn->build.cudnn : (Version){0})));
    }
    List words = list_of(ctx, cudnn ? cudnn->id : NULL);
    list_add(ctx, &words, cuda ? cuda->id : NULL);
    variables_switch(variables, machine,
                     &(Switch){.cudnn = cudnn,
                               .cuda = cuda,
                               .winning_copy = machine->windows_folder || !for_it_alone ? NULL : list_at(rivals, 0),
                               .words = option(op, "with") ? str_join(ctx, words, " ") : NULL,
                               .python_folder = python_folder(op)});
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
